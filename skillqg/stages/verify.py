"""The round trip: the model answers its own question, without having seen the answer."""

import math
from collections.abc import Sequence

from skillqg.models.generator import AnswerRequest, Generator
from skillqg.models.tokenizer import Text
from skillqg.stages.answers import is_same_answer
from skillqg.stages.candidate import Candidate, Order
from skillqg.stages.checks import is_usable_answer, question_fault
from skillqg.stages.evidence import find_evidence, support
from skillqg.text.locate import as_written
from skillqg.text.readability import reading_grade
from skillqg.text.words import content_stems, overlap_f1

_AGREES = 0.6


def verify(generator: Generator, candidates: Sequence[Candidate]) -> None:
    requests = [AnswerRequest(each.passage.text, each.question) for each in candidates]
    for candidate, (reply,) in zip(candidates, generator.answer(requests, beams=1), strict=True):
        agreement = overlap_f1(content_stems(candidate.answer), content_stems(reply.text))
        if agreement < _AGREES:
            candidate.dropped = "round-trip answer differs"
            continue
        _prefer_reply(candidate, reply.text)
        grade(candidate, reply, agreement)


def grade(candidate: Candidate, reply: Text, agreement: float) -> None:
    """Give a pair that passed its round trip its evidence and its score."""
    passage, question, answer = candidate.passage.text, candidate.question, candidate.answer
    candidate.evidence = find_evidence(passage, question, answer)
    supported = support(candidate.evidence.of(passage), question, answer)
    candidate.score = _score(reply, agreement, candidate.confidence, supported)


def hold_to(order: Order, verified: Sequence[Candidate]) -> None:
    options = order.options
    for candidate in verified:
        # The round trip may have replaced the answer.
        if any(is_same_answer(candidate.answer, each) for each in order.avoid):
            candidate.dropped = "repeat"
        elif candidate.score < options.min_score:
            candidate.dropped = "score below the minimum"
        elif (
            options.max_grade is not None and reading_grade(candidate.question) > options.max_grade
        ):
            candidate.dropped = "reading grade above the maximum"


def _prefer_reply(candidate: Candidate, reply: str) -> None:
    """The proposal came before the question, so the reply more often starts and ends to fit it."""
    passage, question = candidate.passage.text, candidate.question
    quoted = as_written(reply, passage)
    if (
        quoted
        and is_usable_answer(quoted)
        and not question_fault(question, quoted, candidate.skill, passage)
    ):
        candidate.answer = quoted


def _score(reply: Text, agreement: float, confidence: float, supported: float) -> float:
    # A mean over tokens would flatter long copied answers, and a sum would punish them.
    certainty = math.exp(reply.log_prob / math.sqrt(reply.tokens))
    return certainty * math.sqrt(agreement * confidence) * (1 + supported) / 2
