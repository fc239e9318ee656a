"""Asking for a given answer."""

import math
from collections.abc import Sequence
from itertools import chain

from skillqg.models.generator import AskRequest, Generator
from skillqg.models.tokenizer import Text
from skillqg.stages.candidate import Candidate
from skillqg.stages.checks import question_fault
from skillqg.stages.knowledge import Inform
from skillqg.text.words import stems, subsequence_f1

# How sharply the consensus favours likely beams, in nats a token.
_TEMPERATURE = 0.2
_SUREST_SHARE = 0.6


def by_consensus(beams: Sequence[Text]) -> list[Text]:
    """The beams, starting with the one that is most like the others, weighted by likelihood."""
    tokens = [stems(beam.text) for beam in beams]
    best = max(beam.mean_log_prob for beam in beams)
    weights = [math.exp((beam.mean_log_prob - best) / _TEMPERATURE) for beam in beams]
    support = [
        sum(
            weight * subsequence_f1(own, other)
            for weight, other in zip(weights, tokens, strict=True)
        )
        for own in tokens
    ]
    return [beams[index] for index in sorted(range(len(beams)), key=lambda index: -support[index])]


def best_questions(
    askers: Sequence[Generator], requests: Sequence[AskRequest], beams: int
) -> list[tuple[Text, str | None]]:
    """Each request's best beam without a fault; failing that, its best beam and the fault."""
    chosen = []
    for request, *found in zip(requests, *(a.ask(requests, beams) for a in askers), strict=True):
        judged = [
            (beam, question_fault(beam.text, request.answer, request.skill, request.passage))
            for beam in by_consensus(list(chain.from_iterable(found)))
        ]
        chosen.append(next((each for each in judged if each[1] is None), judged[0]))
    return chosen


def ask_questions(
    askers: Sequence[Generator], inform: Inform, candidates: Sequence[Candidate], beams: int
) -> None:
    requests = inform([AskRequest(c.passage.text, c.answer, c.skill) for c in candidates])
    for candidate, request in zip(candidates, requests, strict=True):
        candidate.knowledge = request.knowledge
    for candidate, (question, fault) in zip(
        candidates, best_questions(askers, requests, beams), strict=True
    ):
        candidate.question, candidate.dropped = question.text, fault
        candidate.confidence = math.exp(question.mean_log_prob)


def keep_surest(candidates: Sequence[Candidate]) -> None:
    """Of one passage's questions. Few of the others are good, so checking them is wasted work."""
    ranked = sorted(candidates, key=lambda each: -each.confidence)
    for candidate in ranked[math.ceil(_SUREST_SHARE * len(ranked)) :]:
        candidate.dropped = "question less likely than the others"
