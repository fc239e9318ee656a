"""Each command's inputs, and how they become its job's items."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import Any, ClassVar, Generic

from skillqg.batch.feeds import Feed
from skillqg.batch.gathering import Gatherer, Intakes
from skillqg.batch.jobs import Annotated, ElicitRequest, Item
from skillqg.batch.row_jobs import RowJob, RowRequest
from skillqg.batch.totals import Share, shares
from skillqg.corpus.contents import suffix_of
from skillqg.corpus.documents import INPUT_SUFFIXES, Columns
from skillqg.corpus.files import Input, InputFile, find_files
from skillqg.corpus.rows import PASSAGE_COLUMNS
from skillqg.corpus.tables import SHEET_SUFFIXES, TABLE_SUFFIXES, read_table
from skillqg.discourse.relations import Relation, Signal
from skillqg.discourse.treebanks import Treebank
from skillqg.errors import SkillQGError
from skillqg.records import Passage
from skillqg.skills import Skill
from skillqg.storage.locations import Location
from skillqg.tally import Tally


@dataclass
class Source(ABC, Generic[Item]):
    inputs: Sequence[Input]
    unit: ClassVar[str] = "passage(s)"
    # Whether a run can take up files that are added later.
    grows: ClassVar[bool] = True

    @abstractmethod
    def files(self, tally: Tally, output: Location | None) -> list[InputFile]: ...

    def settings(self) -> dict[str, Any]:
        """Every field but the inputs."""
        return {each.name: getattr(self, each.name) for each in fields(self)[1:]}

    @abstractmethod
    def _fill(self, feed: Feed[Any], intakes: Intakes, gatherer: Gatherer) -> None: ...

    def read(self, intakes: Intakes, passed_over: Tally, gatherer: Gatherer) -> Feed[Item]:
        """Having no items is an error."""
        feed = gatherer.placement.enter_context(Feed[Item]())
        feed.account(passed_over)
        self._fill(feed, intakes, gatherer)
        if not feed:
            reasons = ", ".join(+feed.tally.skipped)
            lack = f"no text to ask about ({reasons})" if reasons else "holds no rows"
            nothing = f"{', '.join(map(str, self.inputs[:3]))}: {lack}"
            raise SkillQGError(feed.tally.problems[0] if feed.tally.problems else nothing)
        return feed


@dataclass
class CorpusSource(Source[Item]):
    text_column: str | None
    id_column: str | None
    keep_duplicates: bool

    def files(self, tally: Tally, output: Location | None) -> list[InputFile]:
        return find_files(self.inputs, tally, INPUT_SUFFIXES, output)

    def _fill(self, feed: Feed[Any], intakes: Intakes, gatherer: Gatherer) -> None:
        columns = Columns(self.text_column, self.id_column)
        gatherer.fill(feed, intakes, columns, near=not self.keep_duplicates)


@dataclass
class TotalSource(CorpusSource[Share]):
    total: int
    grows = False

    def _fill(self, feed: Feed[Any], intakes: Intakes, gatherer: Gatherer) -> None:
        super()._fill(feed, intakes, gatherer)
        feed.convert(lambda passages, count, tally: shares(passages, count, self.total, tally))


@dataclass
class ElicitSource(CorpusSource[ElicitRequest]):
    skills: tuple[Skill, ...]

    def _fill(self, feed: Feed[Any], intakes: Intakes, gatherer: Gatherer) -> None:
        super()._fill(feed, intakes, gatherer)
        feed.convert(lambda passages, *_: (ElicitRequest(each, self.skills) for each in passages))


@dataclass
class WhySource(CorpusSource[Annotated | Passage]):
    """Treebanks' relations, and then the other inputs' passages."""

    relations: Collection[Signal]
    unit = "relation(s) or passage(s)"
    grows = False

    @cached_property
    def _treebanks(self) -> dict[Input, Treebank]:
        found = {given: Treebank(Path(str(given))) for given in self.inputs}
        return {given: treebank for given, treebank in found.items() if treebank}

    def _plain_files(self, tally: Tally, output: Location | None = None) -> list[InputFile]:
        plain = [given for given in self.inputs if given not in self._treebanks]
        if plain and Signal.EXPLICIT not in self.relations:
            tally.reject(
                f"{plain[0]}: not a treebank, and only explicit relations show in plain text"
            )
            return []
        return find_files(plain, tally, INPUT_SUFFIXES, output)

    def files(self, tally: Tally, output: Location | None) -> list[InputFile]:
        annotations = (path for each in self._treebanks.values() for path in each.files)
        own = [InputFile(path, str(path), path.stat().st_size) for path in annotations]
        return own + self._plain_files(tally, output)

    def _fill(self, feed: Feed[Any], intakes: Intakes, gatherer: Gatherer) -> None:
        annotations = {path for each in self._treebanks.values() for path in each.files}
        super()._fill(feed, [[f for f in intakes[0] if f.source not in annotations]], gatherer)
        feed.convert(lambda passages, _, tally: chain(self._annotated(tally), passages))

    def _annotated(self, tally: Tally) -> Iterator[Annotated]:
        relations = (each for bank in self._treebanks.values() for each in bank.relations(tally))
        for _, own in groupby(relations, lambda relation: relation.passage.doc_id):
            by_passage: dict[Passage, list[Relation]] = {}
            for relation in own:
                if relation.signal in self.relations:
                    by_passage.setdefault(relation.passage, []).append(relation)
                else:
                    tally.skip(f"{relation.signal} relation", doc_id=relation.passage.doc_id)
            yield from (Annotated(*each) for each in by_passage.items())


@dataclass
class RowSource(Source[RowRequest]):
    job: RowJob
    unit = "row(s)"

    def files(self, tally: Tally, output: Location | None) -> list[InputFile]:
        return find_files(self.inputs, tally, TABLE_SUFFIXES, output)

    def settings(self) -> dict[str, Any]:
        return {}

    def _fill(self, feed: Feed[Any], intakes: Intakes, gatherer: Gatherer) -> None:
        for files in intakes:
            rows = (
                row
                for file in files
                for row in read_table(file.source, PASSAGE_COLUMNS)
                if not (suffix_of(file.source.name) in SHEET_SUFFIXES and row.is_blank())
            )
            feed.add_intake(map(self.job.request, rows), Tally())
