"""A list that lives in a temporary file, so that memory does not grow with a run."""

import pickle
import tempfile
import threading
from array import array
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Spool(Generic[Item]):
    """Each entry costs eight bytes of memory, so store batches. Threads may share one."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()
        self._ends = array("Q", [0])
        self._lock = threading.Lock()

    def extend(self, items: Iterable[Item]) -> "Spool[Item]":
        for item in items:
            content = pickle.dumps(item)
            with self._lock:
                self._file.seek(self._ends[-1])
                self._ends.append(self._ends[-1] + self._file.write(content))
        return self

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, index: int) -> Item:
        with self._lock:
            self._file.seek(self._ends[index])
            content = self._file.read(self._ends[index + 1] - self._ends[index])
        return pickle.loads(content)

    def __iter__(self) -> Iterator[Item]:
        return map(self.__getitem__, range(len(self)))

    def close(self) -> None:
        # On a full disk closing fails too, which would hide the first error.
        with suppress(OSError):
            self._file.close()


def spooled(items: Iterable[Item]) -> closing[Spool[Item]]:
    return closing(Spool[Item]().extend(items))


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
