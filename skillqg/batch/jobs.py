"""What each command does to one shard, wherever that shard is processed."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, NamedTuple, TypeVar

from skillqg.discourse.relations import Relation
from skillqg.errors import SkillQGError
from skillqg.knowledge.stored import knowledge_rows
from skillqg.models.folder import KnowledgeSettings, ModelFolder, Task, open_model
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import Passage, Question, Row
from skillqg.skills import UNLABELLED_SKILLS, Skill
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

    def large_models(self, options: ModelOptions) -> int:
        """How many a worker holds at once, which bounds the workers that fit in memory."""
        info = open_model(options.model, "generator").info
        return 1 + bool(info.knowledge) + (not {"ask", "answer"} <= set(info.tasks))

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
    shard_size = 8

    def large_models(self, options: ModelOptions) -> int:
        # GPT-2's cache is twice a generator's.
        return 2

    def run(self, pipeline: Pipeline, shard: Sequence[ElicitRequest]) -> tuple[list[Row], Tally]:
        topics = [(passage, skill) for passage, skills in shard for skill in skills]
        found = pipeline.knowledge(self.settings).find([(p.text, skill) for p, skill in topics])
        rows = [
            row
            for topic, pieces in zip(topics, found, strict=True)
            for row in knowledge_rows(*topic, pieces)
        ]
        return rows, Tally(processed=len(shard), kept=Counter(row["skill"] for row in rows))
