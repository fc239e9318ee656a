"""Choosing answers that are worth a question.

Every proposal is a quotation. Left free, a small model often invents them.
"""

from collections.abc import Callable, Sequence
from functools import partial

from skillqg.models.generator import Generator, ProposeRequest
from skillqg.records import Passage
from skillqg.skills import Skill
from skillqg.stages.candidate import Candidate
from skillqg.stages.checks import is_usable_answer
from skillqg.stages.extraction import extract_answers
from skillqg.stages.toolkit import Toolkit
from skillqg.text.locate import as_written
from skillqg.text.words import content_stems, overlap_f1

_SAME_ANSWER = 0.8

# Gives each candidate an answer, or drops it. The number is a seed for this round of attempts.
AnswerSource = Callable[[Sequence[Candidate], int], None]


def answer_source(toolkit: Toolkit, passages: Sequence[Passage]) -> AnswerSource:
    """A model's proposals or, for a generator that only asks and works alone, the rules'."""
    info = toolkit.generator.folder.info
    if "propose" in info.tasks or info.ensemble:
        return partial(_propose, toolkit.able_to("propose"))
    extracted = extract_answers([passage.text for passage in passages], toolkit.options.seed)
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


def _propose(generator: Generator, candidates: Sequence[Candidate], seed: int) -> None:
    requests = [ProposeRequest(each.passage.text, each.skill, each.taken) for each in candidates]
    for each, proposal in zip(candidates, generator.propose(requests, seed), strict=True):
        each.answer = each.proposal = as_written(proposal.text, each.passage.text) or ""
        if not (proposal.complete and is_usable_answer(each.answer)):
            each.dropped = "answer cannot stand alone"


def taken_answers(skill: Skill, earlier: Sequence[Candidate]) -> tuple[str, ...]:
    """Of one passage. An answer that failed under one skill may still serve another."""
    kept = [each.answer for each in earlier if not each.dropped]
    return *kept, *(each.proposal for each in earlier if each.skill is skill)


def drop_repeated_answers(candidates: Sequence[Candidate]) -> None:
    """Among one round's candidates for one passage."""
    # Higher skills have fewer answers to choose from, so they have the first pick.
    order, picked = list(reversed(Skill)), list[str]()
    for candidate in sorted(candidates, key=lambda each: order.index(each.skill)):
        if any(is_same_answer(candidate.answer, each) for each in (*candidate.taken, *picked)):
            candidate.dropped = "repeat"
        else:
            picked.append(candidate.answer)


def is_same_answer(first: str, second: str) -> bool:
    return overlap_f1(content_stems(first), content_stems(second)) >= _SAME_ANSWER
