"""What each command does to one shard, wherever that shard is processed."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, NamedTuple, TypeVar

from skillqg.corpus.documents import PASSAGE_COLUMNS
from skillqg.corpus.tables import TableRow, find_column
from skillqg.discourse.relations import Relation
from skillqg.errors import SkillQGError
from skillqg.knowledge.stored import knowledge_rows
from skillqg.models.folder import KnowledgeSettings, ModelFolder, Task, open_model
from skillqg.models.generator import AnswerRequest
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import Passage, Question, Row
from skillqg.skills import UNLABELLED_SKILLS, Skill, parse_skill
from skillqg.stages.pipeline import Pipeline
from skillqg.stages.toolkit import folder_for
from skillqg.tally import Tally

Item = TypeVar("Item")
Result = TypeVar("Result")


class Job(ABC, Generic[Item, Result]):
    tasks: ClassVar[tuple[Task, ...]]
    # Items in a shard on a CPU: enough to fill the engine's batches.
    shard_size: ClassVar[int]

    def check(self, options: ModelOptions) -> ModelFolder:
        """Refuse a model that cannot do this job, without loading it."""
        folder = open_model(options.model, "generator")
        folder.require(*self.tasks)
        return folder

    @abstractmethod
    def run(self, pipeline: Pipeline, shard: Sequence[Item]) -> tuple[list[Result], Tally]: ...


@dataclass(frozen=True)
class GenerateJob(Job[Passage, Question]):
    options: GenerateOptions
    tasks = ()
    shard_size = 16

    def check(self, options: ModelOptions) -> ModelFolder:
        folder = super().check(options)
        if "ask" in folder.info.tasks or not folder.asks_freely:
            folder.require("ask")
            open_model(options.skill_model, "skill-extractor")
            folder_for(options, "answer")
        elif UNLABELLED_SKILLS.isdisjoint(self.options.skills):
            raise SkillQGError(f"{options.model}: asks only remember and analyze questions")
        else:
            folder_for(options, "ask").require("answer")
        return folder

    def run(self, pipeline: Pipeline, shard: Sequence[Passage]) -> tuple[list[Question], Tally]:
        return pipeline.generate(shard, self.options)


@dataclass(frozen=True)
class OvergenerateJob(Job[Passage, Row]):
    answers_per_passage: int
    tasks = ("ask",)
    shard_size = 16

    def run(self, pipeline: Pipeline, shard: Sequence[Passage]) -> tuple[list[Row], Tally]:
        pairs = pipeline.overgenerate(shard, self.answers_per_passage)
        rows = [request._asdict() | {"question": question} for request, question in pairs]
        return rows, Tally(processed=len(shard))


class FreeAskJob(Job[str, Row]):
    """Passages to the questions of a model that is given no answer. Nothing is checked."""

    tasks = ()
    shard_size = 64

    def check(self, options: ModelOptions) -> ModelFolder:
        folder = super().check(options)
        if not folder.asks_freely:
            folder.require("ask-one", "ask-all")
        return folder

    def run(self, pipeline: Pipeline, shard: Sequence[str]) -> tuple[list[Row], Tally]:
        found = pipeline.generator.ask_freely(shard, pipeline.options.beams)
        rows = [
            {"passage": passage, "question": question.text}
            for passage, questions in zip(shard, found, strict=True)
            for question in questions
        ]
        return rows, Tally(processed=len(shard))


class WhyJob(Job[Relation | Passage, Question]):
    tasks = ()
    shard_size = 128

    def run(
        self, pipeline: Pipeline, shard: Sequence[Relation | Passage]
    ) -> tuple[list[Question], Tally]:
        # Its inflection tables take a second to import.
        from skillqg.discourse.why import why_questions

        return why_questions(shard)


class ElicitRequest(NamedTuple):
    passage: Passage
    skills: tuple[Skill, ...]


@dataclass(frozen=True)
class ElicitJob(Job[ElicitRequest, Row]):
    settings: KnowledgeSettings
    tasks = ()
    shard_size = 16

    def run(self, pipeline: Pipeline, shard: Sequence[ElicitRequest]) -> tuple[list[Row], Tally]:
        topics = [(passage, skill) for passage, skills in shard for skill in skills]
        found = pipeline.knowledge(self.settings).find([(p.text, skill) for p, skill in topics])
        rows = [
            row
            for topic, pieces in zip(topics, found, strict=True)
            for row in knowledge_rows(*topic, pieces)
        ]
        return rows, Tally(processed=len(shard), kept=Counter(row["skill"] for row in rows))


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
