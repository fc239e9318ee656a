"""A list that lives in a temporary file, so that memory does not grow with a run."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Generic, TypeVar

Item = TypeVar("Item")


class Spool(Generic[Item]):
    """Can be read any number of times, by one reader at a time."""

    def __init__(self, file: IO[bytes], items: Iterable[Item]) -> None:
        self._file, self._count = file, 0
        for item in items:
            pickle.dump(item, file)
            self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Item]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))


@contextmanager
def spooled(items: Iterable[Item]) -> Iterator[Spool[Item]]:
    with tempfile.TemporaryFile() as file:
        yield Spool(file, items)
