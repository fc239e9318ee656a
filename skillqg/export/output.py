"""An output file, which appears whole or not at all."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from skillqg.errors import SkillQGError
from skillqg.export.csv import write_csv
from skillqg.export.jsonl import write_jsonl
from skillqg.export.parquet import write_parquet
from skillqg.records import Row
from skillqg.storage.locations import Location, draft_for, publish

OUTPUT_SUFFIXES = (".jsonl", ".csv", ".parquet")


class WholeFile:
    """Construct it before any work, so that a bad path costs nothing."""

    def __init__(self, path: Location, overwrite: bool = False) -> None:
        if isinstance(path, Path) and path.parts and path.parts[0].endswith(":") and not path.drive:
            raise SkillQGError(f"{path}: this output must be a local file")
        if isinstance(path, Path) and path.is_dir():
            raise SkillQGError(f"{path}: is a folder; name a file")
        if path.exists() and not overwrite:
            raise SkillQGError(f"{path}: already exists; name another file, or add --overwrite")
        if not isinstance(path, Path):
            path.require_writable()
        self.path, self._overwrite = path, overwrite

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A path to write to. It becomes the file when the block ends without an error."""
        path = self.path
        with draft_for(path) as draft:
            yield draft
            if path.exists() and not self._overwrite:
                stem = path.name.removesuffix(path.suffix)
                publish(draft, spare := path.parent / f"{stem}-{os.getpid()}{path.suffix}")
                raise SkillQGError(f"{path}: appeared during the run; the output is in {spare}")
            publish(draft, path)


class OutputFile(WholeFile):
    """A table."""

    def __init__(self, path: Location, overwrite: bool = False) -> None:
        self._suffix = path.suffix.lower()
        if self._suffix not in OUTPUT_SUFFIXES:
            raise SkillQGError(
                f"{path}: the file's name must end in one of {', '.join(OUTPUT_SUFFIXES)}, "
                "or in / for a run's folder; `skillqg export` writes other formats"
            )
        super().__init__(path, overwrite)

    def write(self, batches: Iterable[Sequence[Row]], schema: pa.Schema | None = None) -> None:
        """`schema` types a Parquet file's columns; without it, their values do."""
        with self.draft() as draft:
            if self._suffix == ".parquet":
                write_parquet(draft, batches, schema)
            else:
                (write_csv if self._suffix == ".csv" else write_jsonl)(draft, batches)
