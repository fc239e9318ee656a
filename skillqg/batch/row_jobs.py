"""The jobs that add a column to users' rows: `ask` and `answer`."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from skillqg.batch.jobs import Job
from skillqg.corpus.rows import PASSAGE_COLUMNS, TableRow, find_column
from skillqg.export.parquet import infer_schema
from skillqg.models.generator import AnswerRequest
from skillqg.options import ModelOptions
from skillqg.records import Row
from skillqg.skills import Skill, parse_skill
from skillqg.spool import batched
from skillqg.stages.pipeline import Pipeline
from skillqg.tally import Tally


class RowRequest(NamedTuple):
    row: TableRow
    passage: str
    # The answer to ask about, or the question to answer.
    given: str
    skill: Skill | None = None
    # Why it is set aside, if it is.
    fault: str | None = None


class RowJob(Job[RowRequest, Row]):
    """Adds a column to every row. It is null where the row's passage or given text is empty."""

    given_column: ClassVar[str]
    new_column: ClassVar[str]
    shard_size = 256
    model_roles = ("model", "answer_model")

    def request(self, row: TableRow) -> RowRequest:
        return RowRequest(row, row.text(PASSAGE_COLUMNS), row.text([self.given_column]))

    @abstractmethod
    def complete(self, pipeline: Pipeline, requests: Sequence[RowRequest]) -> list[str]: ...

    def settings(self, options: ModelOptions) -> dict[str, Any]:
        return super().settings(options) | {"beams": options.search_beams}

    def schema(self, shards: Iterable[Sequence[RowRequest]]) -> pa.Schema:
        rows = (self._with(each.row.values, "") for shard in shards for each in shard)
        return infer_schema(batched(rows, 8192))

    def key(self, item: RowRequest) -> object:
        return item.passage, item.given, item.skill

    def run(self, pipeline: Pipeline, shard: Sequence[RowRequest]) -> tuple[list[Row], Tally]:
        tally, usable = Tally(), {}
        for index, each in enumerate(shard):
            if each.passage.strip() and each.given.strip() and not each.fault:
                usable[index] = each
            else:
                fault = each.fault or f"the passage or the {self.given_column} is empty"
                tally.reject(f"{each.row.place}: no {self.new_column}: {fault}")
        texts = dict(zip(usable, self.complete(pipeline, list(usable.values())), strict=True))
        tally.processed = len(usable)
        return [self._with(each.row.values, texts.get(n)) for n, each in enumerate(shard)], tally

    def run_without(
        self, pipeline: Pipeline, shard: Sequence[RowRequest], faults: Mapping[int, str]
    ) -> tuple[list[Row], Tally]:
        return self.run(
            pipeline, [each._replace(fault=faults.get(n)) for n, each in enumerate(shard)]
        )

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
        given = [(each.passage, each.given, each.skill) for each in requests]
        return pipeline.ask(pipeline.with_skills(given))


class AnswerJob(RowJob):
    tasks = ("answer",)
    given_column, new_column = "question", "answer"

    def complete(self, pipeline: Pipeline, requests: Sequence[RowRequest]) -> list[str]:
        return pipeline.answer([AnswerRequest(each.passage, each.given) for each in requests])
