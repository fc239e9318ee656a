"""Exporting a run: read it, filter it, split it and write it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from skillqg.corpus.contents import GZIP_SUFFIX
from skillqg.errors import SkillQGError
from skillqg.export.catalogue import DEFAULT_TITLE, choose_format
from skillqg.export.destination import Destination
from skillqg.export.reading import SHARD_SUFFIX, Records, is_run_folder
from skillqg.export.selection import Selection
from skillqg.export.splits import Splitter, parse_shares
from skillqg.records import Question
from skillqg.storage.locations import Location, locate
from skillqg.storage.s3 import S3Path
from skillqg.text.readability import reading_grade


@dataclass(frozen=True)
class ExportOptions:
    format: str | None = None
    split: str | None = None
    seed: int = 0
    max_grade: float | None = None
    title: str | None = None
    with_passages: bool = True
    overwrite: bool = False


class Export:
    """Construction checks the options and both paths, and reads no record."""

    def __init__(self, run: str, output: str, options: ExportOptions) -> None:
        self._run, self._options = run, options
        self.format = choose_format(options.format, locate(output).name)
        shares = None if options.split is None else parse_shares(options.split)
        self._splitter = Splitter(shares, options.seed) if shares else None
        self.records = Records(run)
        self.destination = Destination(output, self.format, list(shares or ()), options.overwrite)
        self._protect_runs(self.destination.locations)
        # Questions by split, which is `None` without splits, and those left out by reason.
        self.written: Counter[str | None] = Counter(dict.fromkeys(shares or [None], 0))
        self.left_out: Counter[str] = Counter()

    def _protect_runs(self, outputs: list[Location]) -> None:
        sources = (file.source for file in self.records.files)
        inputs = {each.resolve() for each in sources if isinstance(each, Path | S3Path)}
        for output in outputs:
            if output.resolve() in inputs:
                raise SkillQGError(f"{output}: is being exported; name another output")
            if output.suffix == SHARD_SUFFIX and is_run_folder(output.parent):
                raise SkillQGError(
                    f"{output}: would be taken for a shard of that run; name another folder"
                )

    def _wanted(self) -> Iterator[Question]:
        max_grade = self._options.max_grade
        for question in self.records:
            if max_grade is not None and reading_grade(question.question) > max_grade:
                self.left_out[f"the reading grade is above {max_grade:g}"] += 1
                continue
            if self._splitter:
                self._splitter.note(question.doc_id)
            yield question

    def _title(self) -> str:
        stem = PurePosixPath(self._run.removesuffix(GZIP_SUFFIX)).stem
        # "." and "*.parquet" name nothing.
        usual = stem if any(map(str.isalnum, stem)) else DEFAULT_TITLE
        return (self._options.title or "").strip() or usual

    def _nothing_to_export(self) -> SkillQGError:
        if self.left_out:
            count = self.left_out.total()
            return SkillQGError(f"all {count:,} question(s) are above --max-grade; raise it")
        cause = next(iter(self.records.tally.problems), f"{self._run}: holds no rows")
        return SkillQGError(f"no question to export: {cause}")

    def write(self) -> None:
        with self.format.gathered(self._wanted()) as batches:
            if not batches:
                raise self._nothing_to_export()
            selection = Selection(
                batches, self._title(), self._options.with_passages, self._splitter
            )
            if self._splitter:
                self._splitter.fill()
            self.destination.write(selection)
            for split, questions in selection.by_document():
                self.written[split] += sum(1 for _ in questions)
        for (split, reason), count in selection.left_out.items():
            self.written[split] -= count
            self.left_out[reason] += count
