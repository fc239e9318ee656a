"""The jobs that add a column to users' rows: `ask` and `answer`."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from skillqg.batch.jobs import Job
from skillqg.corpus.documents import PASSAGE_COLUMNS
from skillqg.corpus.tables import TableRow, find_column
from skillqg.models.generator import AnswerRequest
from skillqg.records import Row
from skillqg.skills import Skill, parse_skill
from skillqg.stages.pipeline import Pipeline
from skillqg.tally import Tally


class RowRequest(NamedTuple):
    row: TableRow
    passage: str
    # The answer to ask about, or the question to answer.
    given: str
    skill: Skill | None = None


class RowJob(Job[RowRequest, Row]):
    """Adds a column to every row. It is null where the row's passage or given text is empty."""

    given_column: ClassVar[str]
    new_column: ClassVar[str]
    shard_size = 256

    def request(self, row: TableRow) -> RowRequest:
        return RowRequest(row, row.text(PASSAGE_COLUMNS), row.text([self.given_column]))

    @abstractmethod
    def complete(self, pipeline: Pipeline, requests: Sequence[RowRequest]) -> list[str]: ...

    def run(self, pipeline: Pipeline, shard: Sequence[RowRequest]) -> tuple[list[Row], Tally]:
        tally = Tally(processed=len(shard))
        usable = {
            n: each for n, each in enumerate(shard) if each.passage.strip() and each.given.strip()
        }
        texts = dict(zip(usable, self.complete(pipeline, list(usable.values())), strict=True))
        for index, request in enumerate(shard):
            if index not in usable:
                fault = f"no {self.new_column}: the passage or the {self.given_column} is empty"
                tally.reject(f"{request.row.place}: {fault}")
        return [self._with(each.row.values, texts.get(n)) for n, each in enumerate(shard)], tally

    def _with(self, row: Row, text: str | None) -> Row:
        """A column that the new one would replace is kept under another name."""
        row = dict(row)
        if (existing := find_column(row, [self.new_column])) is not None:
            name = f"original_{existing}"
            while name in row:
                name = f"original_{name}"
            row[name] = row.pop(existing)
        return row | {self.new_column: text}


class AskJob(RowJob):
    tasks = ("ask",)
    given_column, new_column = "answer", "question"

    def request(self, row: TableRow) -> RowRequest:
        label = row.optional_text(["skill"]).strip()
        return super().request(row)._replace(skill=parse_skill(label, row.place) if label else None)

    def complete(self, pipeline: Pipeline, requests: Sequence[RowRequest]) -> list[str]:
        return pipeline.ask([(each.passage, each.given, each.skill) for each in requests])


class AnswerJob(RowJob):
    tasks = ("answer",)
    given_column, new_column = "question", "answer"

    def complete(self, pipeline: Pipeline, requests: Sequence[RowRequest]) -> list[str]:
        return pipeline.answer([AnswerRequest(each.passage, each.given) for each in requests])
