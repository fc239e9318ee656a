"""The model deployments. Each wraps stages of the pipeline, and loads only its own models."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from ray.exceptions import RayActorError
from ray.serve.handle import DeploymentHandle

from skillqg.knowledge.pieces import KnowledgeSource, Piece, Topic
from skillqg.models.folder import KnowledgeSettings
from skillqg.models.generator import AnswerRequest
from skillqg.options import ModelOptions
from skillqg.serving.batching import BATCH_TOKENS, BatchingReplica, Failure, Ticket
from skillqg.skills import Skill
from skillqg.stages.pipeline import Order, Pipeline
from skillqg.stages.toolkit import Toolkit

# A topic's samples take as long as a passage's questions.
_TOPIC_TOKENS = BATCH_TOKENS // 8
_WARM_UP = AnswerRequest("The dam burst because nobody had cleared its spillway.", "What burst?")


class Suitability(NamedTuple):
    probabilities: dict[Skill, float]
    thresholds: dict[Skill, float]


class AskOrder(NamedTuple):
    passage: str
    answer: str
    skill: Skill | None


class SkillsReplica(BatchingReplica):
    """A passage's text to its `Suitability`."""

    def __init__(self, options: ModelOptions, threads: int) -> None:
        toolkit = Toolkit(options)
        super().__init__(toolkit, threads)
        self._extractor = toolkit.extractor
        self.process([_WARM_UP.passage])

    def process(self, works: Sequence[str]) -> list[Suitability]:
        found = self._extractor.probabilities(works)
        return [Suitability(each, self._extractor.thresholds) for each in found]


class KnowledgeReplica(BatchingReplica):
    """A topic to its pieces of knowledge."""

    def __init__(self, options: ModelOptions, threads: int, settings: KnowledgeSettings) -> None:
        toolkit = Toolkit(options)
        super().__init__(toolkit, threads)
        self._source = toolkit.knowledge(settings)

    def process(self, works: Sequence[Topic]) -> list[list[Piece]]:
        return self._source.find(works)


class _ServedPipeline(Pipeline):
    """Its knowledge comes from that deployment."""

    def __init__(self, options: ModelOptions, knowledge: DeploymentHandle[Any] | None) -> None:
        super().__init__(options)
        self._knowledge = knowledge

    def knowledge(self, settings: KnowledgeSettings) -> KnowledgeSource:
        return self

    def find(self, topics: Sequence[Topic]) -> list[list[Piece]]:
        try:
            return self._fetch(topics)
        except RayActorError:
            # Another replica takes over from one that has died.
            return self._fetch(topics)

    def _fetch(self, topics: Sequence[Topic]) -> list[list[Piece]]:
        assert self._knowledge is not None
        sent: list[Any] = [self._knowledge.remote(Ticket(each, _TOPIC_TOKENS)) for each in topics]
        found = [response.result() for response in sent]
        if any(isinstance(each, Failure) for each in found):
            raise RuntimeError("the knowledge deployment failed")
        return found


class GeneratorReplica(BatchingReplica):
    """One queue takes three kinds of work, since they share the model and the cores.

    An `Order` gives its questions and tally, an `AskOrder` a question and its skill, and an
    `AnswerRequest` an answer.
    """

    def __init__(
        self, options: ModelOptions, threads: int, knowledge: DeploymentHandle[Any] | None
    ) -> None:
        self._pipeline = _ServedPipeline(options, knowledge)
        super().__init__(self._pipeline, threads)
        self._methods: dict[type, Any] = {
            Order: self._pipeline.fulfil,
            AskOrder: self._ask,
            AnswerRequest: self._pipeline.answer,
        }
        # The replica is ready only once its models are loaded.
        _ = self._pipeline.generator, self._pipeline.verifier
        self._pipeline.able_to("answer").answer([_WARM_UP], options.search_beams)

    def process(self, works: Sequence[Order | AskOrder | AnswerRequest]) -> list[Any]:
        by_kind = defaultdict(list)
        for work in works:
            by_kind[type(work)].append(work)
        results = {kind: iter(self._methods[kind](own)) for kind, own in by_kind.items()}
        return [next(results[type(work)]) for work in works]

    def _ask(self, orders: Sequence[AskOrder]) -> list[tuple[str, Skill]]:
        labelled = self._pipeline.with_skills(orders)
        questions = self._pipeline.ask(labelled)
        return [(question, each.skill) for question, each in zip(questions, labelled, strict=True)]
