"""Choosing a passage's questions: the best, without repeats, spread over skills and text."""

from collections.abc import Sequence

from skillqg.stages.candidate import Candidate
from skillqg.text.words import content_stems, coverage, overlap_f1

_SAME_QUESTION = 0.8
_SAME_ANSWER = 0.7
# What a candidate's score loses for each chosen one that shares its skill, or its evidence.
_SKILL_PENALTY = 0.15
_EVIDENCE_PENALTY = 0.15


def select(verified: Sequence[Candidate], count: int) -> tuple[list[Candidate], list[Candidate]]:
    """Up to `count` of one passage's candidates in reading order, and the repeats of those."""
    waiting, chosen, repeats = list(verified), list[Candidate](), list[Candidate]()
    while waiting and len(chosen) < count:
        best = max(waiting, key=lambda each: each.score - _crowding(each, chosen))
        chosen.append(best)
        waiting.remove(best)
        repeats += [each for each in waiting if _is_repeat(each, best)]
        waiting = [each for each in waiting if each not in repeats]
    return sorted(chosen, key=lambda each: each.evidence), repeats


def _crowding(candidate: Candidate, chosen: Sequence[Candidate]) -> float:
    start, end = candidate.evidence
    return sum(
        _SKILL_PENALTY * (other.skill is candidate.skill)
        + _EVIDENCE_PENALTY * (start < other.evidence.end and other.evidence.start < end)
        for other in chosen
    )


def _is_repeat(first: Candidate, second: Candidate) -> bool:
    questions = content_stems(first.question), content_stems(second.question)
    shorter, longer = sorted((content_stems(first.answer), content_stems(second.answer)), key=len)
    return (
        first.question == second.question
        or overlap_f1(*questions) >= _SAME_QUESTION
        or overlap_f1(shorter, longer) >= _SAME_ANSWER
        or (coverage(shorter, longer) == 1 and overlap_f1(*questions) >= _SAME_QUESTION / 2)
    )
