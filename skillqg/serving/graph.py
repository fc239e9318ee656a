"""The ingress's side of the graph: passages go to the skill extractor, then to the generator."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from ray.exceptions import RayActorError, RayError
from ray.serve.exceptions import RayServeException
from ray.serve.handle import DeploymentHandle
from starlette.exceptions import HTTPException

from skillqg.batch.jobs import GenerateJob
from skillqg.corpus.documents import Document
from skillqg.corpus.passages import cut_passages
from skillqg.errors import SkillQGError
from skillqg.models.folder import Task, open_model
from skillqg.models.generator import AnswerRequest
from skillqg.models.tokenizer import Tokenizer
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import Passage, Question
from skillqg.serving.batching import Failure, Ticket
from skillqg.serving.faults import log_fault, try_later
from skillqg.serving.load import Load
from skillqg.serving.replicas import AskOrder, Suitability
from skillqg.skills import Skill
from skillqg.stages.pipeline import Order
from skillqg.stages.skills import skill_mix
from skillqg.tally import Tally

Result = TypeVar("Result")

_CHARACTERS_PER_TOKEN = 4
# What one sequence's beams decode. A kept question takes about four such sequences.
_SEQUENCE_TOKENS = 40
_QUESTION_TOKENS = 4 * _SEQUENCE_TOKENS
_TRIES = 3
# Long enough for a cluster to start a node for a deployment that had scaled to zero.
_PATIENCE_SECONDS = 600


class Handles(NamedTuple):
    skills: DeploymentHandle[Any]
    generator: DeploymentHandle[Any]


class Graph:
    def __init__(self, handles: Handles, models: ModelOptions, load: Load) -> None:
        self._handles, self._models, self._load = handles, models, load
        folder = open_model(models.model, "generator")
        self._info, self._tokenizer = folder.info, Tokenizer(folder.weights)
        # A request's passages in progress: enough to fill the batches, and to leave others room.
        self._window = max(16, load.limit // 8)

    async def cut(self, documents: Iterable[Document], tally: Tally) -> list[Passage]:
        """Refuses text that gives no passage."""
        limit = self._info.max_passage_tokens
        found = await asyncio.to_thread(
            lambda: list(cut_passages(documents, self._tokenizer.count, limit, tally))
        )
        if not found:
            reasons = ", ".join([*tally.problems[:1], *tally.skipped]) or "empty"
            raise SkillQGError(f"there is no usable text: {reasons}")
        return found

    def questions(
        self, passages: Sequence[Passage], options: GenerateOptions, avoid: tuple[str, ...]
    ) -> AsyncGenerator[tuple[Passage, tuple[list[Question], Tally]]]:
        """Each passage's questions, in order. A model that cannot write them is refused at once."""
        if "ask" not in self._info.tasks:
            GenerateJob(options).check(self._models)

        async def fulfil(passage: Passage) -> tuple[list[Question], Tally]:
            # One skill leaves nothing to choose, and a model that asks freely takes no skills.
            mix = {options.skills[0]: 1.0}
            if len(options.skills) > 1 and "ask" in self._info.tasks:
                mix = dict(skill_mix(*await self._suitability(passage), options.skills))
            tokens = self._tokens(passage.text) + options.per_passage * _QUESTION_TOKENS
            order = Order(passage, options, mix, avoid)
            return await self._call(self._handles.generator, Ticket(order, tokens))

        return self._in_order(fulfil, passages)

    def skills(self, passages: Sequence[Passage]) -> AsyncGenerator[tuple[Passage, Suitability]]:
        return self._in_order(self._suitability, passages)

    async def ask(self, order: AskOrder) -> tuple[str, Skill]:
        return await self._complete("ask", order)

    async def answer(self, request: AnswerRequest) -> str:
        return await self._complete("answer", request)

    async def _complete(self, task: Task, work: AskOrder | AnswerRequest) -> Any:
        if task not in self._info.tasks:
            raise SkillQGError(f"this service's model was not trained to {task}")
        tokens = self._tokens(work.passage) + _SEQUENCE_TOKENS
        return await self._call(self._handles.generator, Ticket(work, tokens))

    async def _suitability(self, passage: Passage) -> Suitability:
        ticket = Ticket(passage.text, self._tokens(passage.text))
        return await self._call(self._handles.skills, ticket)

    def _tokens(self, text: str) -> int:
        return min(len(text) // _CHARACTERS_PER_TOKEN + 1, self._info.max_passage_tokens)

    async def _in_order(
        self, work: Callable[[Passage], Coroutine[Any, Any, Result]], passages: Sequence[Passage]
    ) -> AsyncGenerator[tuple[Passage, Result]]:
        """Closing it, as a client that leaves does, takes the remaining work off the queues."""
        started: deque[asyncio.Task[Result]] = deque()
        try:
            for index, passage in enumerate(passages):
                ahead = passages[index + len(started) : index + self._window]
                started.extend(asyncio.create_task(work(each)) for each in ahead)
                yield passage, await started.popleft()
        finally:
            for task in started:
                task.cancel()
            await asyncio.gather(*started, return_exceptions=True)

    async def _call(self, handle: DeploymentHandle[Any], ticket: Ticket) -> Any:
        with self._load.one_more():
            for _ in range(_TRIES):
                response: Any = handle.remote(ticket)
                try:
                    async with asyncio.timeout(_PATIENCE_SECONDS):
                        result = await response
                except RayActorError:
                    # Its batch may hold what killed the replica, so each goes alone from now on.
                    ticket = ticket._replace(solo=True)
                    continue
                except asyncio.CancelledError:
                    response.cancel()
                    raise
                except (TimeoutError, RayError, RayServeException) as error:
                    response.cancel()
                    log_fault(error)
                    break
                if isinstance(result, Failure):
                    raise HTTPException(500, f"the model failed on this input ({result.kind})")
                return result
        raise try_later(503, f"the {handle.deployment_name} deployment is not answering")
