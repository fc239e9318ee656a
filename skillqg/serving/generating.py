"""The routes for questions, answers and skills."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import aclosing

from fastapi import APIRouter
from starlette.exceptions import HTTPException
from starlette.responses import StreamingResponse

from skillqg.models.generator import AnswerRequest
from skillqg.serving import schemas
from skillqg.serving.graph import Graph
from skillqg.serving.monitoring import Monitor
from skillqg.serving.replicas import AskOrder
from skillqg.skills import Skill
from skillqg.stages.skills import skill_mix
from skillqg.tally import Tally
from skillqg.text.evidence import find_evidence
from skillqg.text.readability import reading_grade

_JSON_LINES = "application/x-ndjson"


async def _pair(passage: str, question: str, answer: str) -> schemas.Pair:
    start, end = await asyncio.to_thread(find_evidence, passage, question, answer)
    return schemas.Pair(
        question=question,
        answer=answer,
        evidence_start=start,
        evidence_end=end,
        grade=reading_grade(question),
    )


async def _lines(
    results: AsyncIterator[schemas.PassageQuestions], tally: Tally
) -> AsyncIterator[str]:
    """The status has been sent by now, so the last line says how it ended."""
    try:
        async for result in results:
            yield result.model_dump_json() + "\n"
        yield json.dumps({"summary": schemas.Summary.of(tally).model_dump()}) + "\n"
    except HTTPException as fault:
        yield json.dumps({"detail": fault.detail}) + "\n"


def generating_routes(graph: Graph, monitor: Monitor) -> APIRouter:
    router = APIRouter(tags=["Questions"])

    @router.post(
        "/questions",
        response_model=schemas.Questions,
        responses={200: {"content": {_JSON_LINES: {}}}},
    )
    async def questions(request: schemas.QuestionsRequest) -> schemas.Questions | StreamingResponse:
        """Verified question-answer pairs for a text.

        With `stream`, each passage gets a line of `passage_id`, `passage` and `questions`, in
        order. The last line holds `summary` or, after a failure, `detail`.
        """
        tally = Tally()
        passages = await graph.cut([request.document()], tally)
        fulfilled = graph.questions(passages, request.options(), request.avoid)

        async def results() -> AsyncIterator[schemas.PassageQuestions]:
            async with aclosing(fulfilled):
                async for passage, (found, counts) in fulfilled:
                    tally.add(counts)
                    monitor.count(counts)
                    yield schemas.PassageQuestions.model_construct(
                        passage_id=passage.id,
                        passage=passage.text,
                        questions=list(map(schemas.Record.of, found)),
                    )

        if request.stream:
            return StreamingResponse(_lines(results(), tally), media_type=_JSON_LINES)
        records = [record async for result in results() for record in result.questions]
        return schemas.Questions.model_construct(
            questions=records, summary=schemas.Summary.of(tally)
        )

    @router.post("/ask")
    async def ask(request: schemas.AskRequest) -> schemas.Asked:
        """A question that has this answer."""
        question, skill = await graph.ask(AskOrder(request.passage, request.answer, request.skill))
        pair = await _pair(request.passage, question, request.answer)
        return schemas.Asked(**pair.model_dump(), skill=skill)

    @router.post("/answer")
    async def answer(request: schemas.AnswerRequest) -> schemas.Pair:
        """The answer to a question. It is empty if the model finds none in the passage."""
        found = await graph.answer(AnswerRequest(request.passage, request.question))
        return await _pair(request.passage, request.question, found)

    @router.post("/annotate")
    async def annotate(request: schemas.AnnotateRequest) -> schemas.Pair:
        """The evidence and reading grade of a pair that a person has written or edited."""
        return await _pair(request.passage, request.question, request.answer)

    @router.post("/skills")
    async def skills(request: schemas.TextRequest) -> schemas.Skills:
        """The skills that each passage of a text can bear a question of."""
        passages = await graph.cut([request.document()], Tally())
        rated = [
            schemas.PassageSkills(
                passage_id=passage.id,
                passage=passage.text,
                skills=list(skill_mix(*found, list(Skill))),
                probabilities=found.probabilities,
            )
            async for passage, found in graph.skills(passages)
        ]
        return schemas.Skills(passages=rated)

    return router
