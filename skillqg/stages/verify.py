"""Checking a pair: the generator answers its own question, and then another model judges both."""

from collections.abc import Sequence

from skillqg.models.generator import AnswerRequest, Generator
from skillqg.models.verifier import Claim, Verifier
from skillqg.stages.answers import is_same_answer
from skillqg.stages.candidate import Candidate, Order
from skillqg.stages.checks import is_usable_answer, question_fault
from skillqg.text.evidence import find_evidence
from skillqg.text.locate import as_written
from skillqg.text.readability import reading_grade
from skillqg.text.words import content_stems, overlap_f1

_AGREES = 0.6


def round_trip(generator: Generator, candidates: Sequence[Candidate]) -> None:
    """The proposal came before the question, so a reply that can stand fits that more often."""
    requests = [AnswerRequest(each.passage.text, each.question) for each in candidates]
    for each, (reply,) in zip(candidates, generator.answer(requests, beams=1), strict=True):
        passage = each.passage.text
        quoted = as_written(reply.text, passage) or ""
        fault = question_fault(each.question, quoted, each.skill, passage)
        if is_usable_answer(quoted) and not fault:
            each.answer = quoted
        elif overlap_f1(content_stems(each.answer), content_stems(reply.text)) < _AGREES:
            each.dropped = "round-trip answer differs"


def score_pairs(verifier: Verifier, candidates: Sequence[Candidate]) -> None:
    claims = [Claim(c.passage.text, c.question, c.answer, c.skill) for c in candidates]
    for candidate, claim, score in zip(candidates, claims, verifier.scores(claims), strict=True):
        if score is None:
            candidate.dropped = "answer not in the passage"
        else:
            candidate.evidence = find_evidence(claim.passage, claim.question, claim.answer)
            candidate.score = score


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
