"""What each command does to one shard, wherever that shard is processed."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

import pyarrow as pa

from skillqg.defaults import MODEL_ROLES
from skillqg.discourse.relations import Relation
from skillqg.errors import SkillQGError
from skillqg.knowledge.stored import KNOWLEDGE_SCHEMA, knowledge_rows
from skillqg.models.folder import Kind, KnowledgeSettings, ModelFolder, Task, open_model
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import QUESTION_SCHEMA, Passage, Question, Row
from skillqg.skills import UNLABELLED_SKILLS, Skill
from skillqg.stages.pipeline import Pipeline
from skillqg.stages.toolkit import folder_for
from skillqg.tally import Tally

Item = TypeVar("Item")
Result = TypeVar("Result")


class Job(ABC, Generic[Item, Result]):
    tasks: ClassVar[tuple[Task, ...]] = ()
    # Items in a shard on a CPU: enough to fill the engine's batches.
    shard_size: ClassVar[int]
    # Starting Ray takes about as long as one shard; from here on that is a few percent of a run.
    shards_worth_ray: ClassVar[int] = 64
    # Whether a small input may be spread over smaller shards.
    divisible: ClassVar[bool] = True
    # Whether it runs a neural model, and so belongs on a GPU where there is one.
    neural: ClassVar[bool] = True
    # What its results are called, unless it only completes rows.
    product: ClassVar[str | None] = None
    # `None` where the columns are the user's.
    fixed_schema: ClassVar[pa.Schema | None] = None
    # The options that name the models that it uses.
    model_roles: ClassVar[tuple[str, ...]] = ()

    def check(self, options: ModelOptions) -> ModelFolder:
        """Refuse a model that cannot do this job, without loading it."""
        folder = open_model(options.model, "generator")
        folder.require(*self.tasks)
        return folder

    def large_models(self, options: ModelOptions) -> int:
        """How many a worker holds at once, which bounds the workers that fit in memory."""
        info = open_model(options.model, "generator").info
        return self.neural * (1 + bool(info.knowledge) + (not {"ask", "answer"} <= set(info.tasks)))

    def settings(self, options: ModelOptions) -> dict[str, Any]:
        """All that its results depend on, beside the items and the precision."""
        return {
            role: open_model(getattr(options, role), cast(Kind, MODEL_ROLES[role])).digest()
            for role in self.model_roles
        }

    def schema(self, shards: Iterable[Sequence[Item]]) -> pa.Schema:
        return self.fixed_schema

    def key(self, item: Any) -> object:
        """Differs whenever the item's text does."""
        return getattr(item, "passage", item).id

    def for_another_machine(self, shard: Sequence[Item]) -> Sequence[Item]:
        return shard

    @abstractmethod
    def run(self, pipeline: Pipeline, shard: Sequence[Item]) -> tuple[list[Result], Tally]: ...

    def describe(self, item: Item) -> str:
        passage = getattr(item, "passage", item)
        return (
            f"{passage.doc_id}, passage {passage.id}"
            if isinstance(passage, Passage)
            else f"{item!r:.80}"
        )

    def run_without(
        self, pipeline: Pipeline, shard: Sequence[Item], faults: Mapping[int, str]
    ) -> tuple[list[Result], Tally]:
        """Set aside the items at the indexes of `faults`."""
        rest = [item for index, item in enumerate(shard) if index not in faults]
        results, tally = self.run(pipeline, rest) if rest else ([], Tally())
        for index, fault in faults.items():
            tally.reject(f"{self.describe(shard[index])}: {fault}")
        return results, tally


def as_rows(results: Iterable[Question | Row]) -> list[Row]:
    return [each.to_row() if isinstance(each, Question) else each for each in results]


@dataclass(frozen=True)
class QuestionJob(Job[Item, Question]):
    options: GenerateOptions
    shard_size = 16
    product, fixed_schema = "question(s)", QUESTION_SCHEMA
    model_roles = tuple(MODEL_ROLES)

    def check(self, options: ModelOptions) -> ModelFolder:
        folder = super().check(options)
        open_model(options.verifier, "verifier")
        if "ask" in folder.info.tasks or not folder.asks_freely:
            folder.require("ask")
            open_model(options.skill_model, "skill-extractor")
            folder_for(options, "answer")
        elif UNLABELLED_SKILLS.isdisjoint(self.options.skills):
            raise SkillQGError(f"{options.model}: asks only remember and analyze questions")
        else:
            folder_for(options, "ask").require("answer")
        return folder

    def settings(self, options: ModelOptions) -> dict[str, Any]:
        own = self.options.model_dump(mode="json")
        return super().settings(options) | options.model_dump(include={"beams", "seed"}) | own


class GenerateJob(QuestionJob[Passage]):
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

    shard_size = 64

    def check(self, options: ModelOptions) -> ModelFolder:
        folder = super().check(options)
        if not folder.asks_freely:
            folder.require("ask-one", "ask-all")
        return folder

    def run(self, pipeline: Pipeline, shard: Sequence[str]) -> tuple[list[Row], Tally]:
        found = pipeline.generator.ask_freely(shard, pipeline.options.search_beams)
        rows = [
            {"passage": passage, "question": question.text}
            for passage, questions in zip(shard, found, strict=True)
            for question in questions
        ]
        return rows, Tally(processed=len(shard))


class Annotated(NamedTuple):
    """A treebank's passage with all its relations, so that one shard sees any repeats."""

    passage: Passage
    relations: list[Relation]


class WhyJob(Job[Annotated | Passage, Question]):
    shard_size = 128
    # In one process, the parser can use only one core.
    shards_worth_ray = 8
    neural = False
    product, fixed_schema = "question(s)", QUESTION_SCHEMA

    def run(
        self, pipeline: Pipeline, shard: Sequence[Annotated | Passage]
    ) -> tuple[list[Question], Tally]:
        # Its inflection tables take a second to import.
        from skillqg.discourse.why import why_questions

        items: list[Relation | Passage] = []
        for item in shard:
            items += item.relations if isinstance(item, Annotated) else [item]
        return why_questions(items)


class ElicitRequest(NamedTuple):
    passage: Passage
    skills: tuple[Skill, ...]


@dataclass(frozen=True)
class ElicitJob(Job[ElicitRequest, Row]):
    knowledge: KnowledgeSettings
    shard_size = 8
    product, fixed_schema = "piece(s)", KNOWLEDGE_SCHEMA

    def large_models(self, options: ModelOptions) -> int:
        # GPT-2's cache is twice a generator's.
        return 2

    def settings(self, options: ModelOptions) -> dict[str, Any]:
        return self.knowledge.model_dump(mode="json") | {"seed": options.seed}

    def run(self, pipeline: Pipeline, shard: Sequence[ElicitRequest]) -> tuple[list[Row], Tally]:
        topics = [(passage, skill) for passage, skills in shard for skill in skills]
        found = pipeline.knowledge(self.knowledge).find([(p.text, skill) for p, skill in topics])
        rows = [
            row
            for topic, pieces in zip(topics, found, strict=True)
            for row in knowledge_rows(*topic, pieces)
        ]
        return rows, Tally(processed=len(shard), kept=Counter(row["skill"] for row in rows))
