"""Choosing answers that are worth a question.

Every proposal is a quotation. Left free, a small model often invents them.
"""

from collections.abc import Callable, Sequence

from skillqg.models.generator import Generator
from skillqg.records import Passage
from skillqg.skills import Skill
from skillqg.stages.candidate import Candidate
from skillqg.stages.checks import is_usable_answer
from skillqg.stages.extraction import extract_answers
from skillqg.text.locate import as_written
from skillqg.text.words import content_stems, overlap_f1

_SAME_ANSWER = 0.8

# Gives each candidate an answer, or drops it. The number is a seed for this round of attempts.
AnswerSource = Callable[[Sequence[Candidate], int], None]


def answer_source(generator: Generator, passages: Sequence[Passage], seed: int) -> AnswerSource:
    """The generator's own proposals or, if it makes none, the rules'."""

    def propose(candidates: Sequence[Candidate], round_seed: int) -> None:
        requests = [(each.passage.text, each.skill) for each in candidates]
        for each, proposal in zip(candidates, generator.propose(requests, round_seed), strict=True):
            each.answer = as_written(proposal.text, each.passage.text) or ""
            if not (proposal.complete and is_usable_answer(each.answer)):
                each.dropped = "answer cannot stand alone"

    if "propose" in generator.folder.info.tasks:
        return propose
    extracted = extract_answers([passage.text for passage in passages], seed)
    untried = {
        (passage.id, skill): iter(answers)
        for passage, by_skill in zip(passages, extracted, strict=True)
        for skill, answers in by_skill.items()
    }

    def take_next(candidates: Sequence[Candidate], _: int) -> None:
        for each in candidates:
            each.answer = next(untried[each.passage.id, each.skill], "")
            if not each.answer:
                each.dropped = "no answer left to extract"

    return take_next


def drop_repeated_answers(
    candidates: Sequence[Candidate], earlier: Sequence[Candidate], avoid: Sequence[str] = ()
) -> None:
    """Among the candidates of one passage."""
    asked = [candidate for candidate in earlier if candidate.question]
    # Higher skills have fewer answers to choose from, so they have the first pick.
    order = list(reversed(Skill))
    for candidate in sorted(candidates, key=lambda each: order.index(each.skill)):
        # An answer that failed under one skill may still serve another.
        taken = [each.answer for each in asked if not each.dropped or each.skill is candidate.skill]
        if any(is_same_answer(candidate.answer, answer) for answer in (*taken, *avoid)):
            candidate.dropped = "repeat"
        else:
            asked.append(candidate)


def is_same_answer(first: str, second: str) -> bool:
    return overlap_f1(content_stems(first), content_stems(second)) >= _SAME_ANSWER
