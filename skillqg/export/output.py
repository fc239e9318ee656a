"""An output file, which appears whole or not at all."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from skillqg.corpus.files import TABLE_SUFFIXES, require_suffix
from skillqg.errors import SkillQGError
from skillqg.export.csv import write_csv
from skillqg.export.jsonl import write_jsonl
from skillqg.export.parquet import write_parquet
from skillqg.records import Row


class WholeFile:
    """Construct it before any work, so that a bad path costs nothing."""

    def __init__(self, path: Path, overwrite: bool = False) -> None:
        if path.parts and path.parts[0].endswith(":") and not path.drive:
            raise SkillQGError(f"{path}: the output must be a local file")
        if path.is_dir():
            raise SkillQGError(f"{path}: is a folder; name a file")
        if path.exists() and not overwrite:
            raise SkillQGError(f"{path}: already exists; name another file, or add --overwrite")
        self.path, self._overwrite = path, overwrite

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A path to write to. It becomes the file when the block ends without an error."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.path.parent, prefix=".skillqg-") as scratch:
            draft = Path(scratch, "draft")
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if self.path.exists() and not self._overwrite:
                spare = draft.replace(self.path.with_stem(f"{self.path.stem}-{os.getpid()}"))
                raise SkillQGError(
                    f"{self.path}: appeared during the run; the output is in {spare}"
                )
            draft.replace(self.path)


class OutputFile(WholeFile):
    """A table."""

    def __init__(self, path: Path, overwrite: bool = False) -> None:
        super().__init__(path, overwrite)
        self._suffix = require_suffix(path, TABLE_SUFFIXES)

    def write(self, batches: Iterable[Sequence[Row]], schema: pa.Schema | None = None) -> None:
        """`schema` types a Parquet file's columns; without it, their values do."""
        with self.draft() as draft:
            if self._suffix == ".parquet":
                write_parquet(draft, batches, schema)
            else:
                (write_csv if self._suffix == ".csv" else write_jsonl)(draft, batches)
