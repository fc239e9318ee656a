"""For generators that ask without being given an answer: another model supplies it."""

from collections.abc import Sequence

from skillqg.models.generator import AnswerRequest, AskRequest, Generator
from skillqg.options import ModelOptions
from skillqg.skills import skill_of_unlabelled
from skillqg.stages.candidate import Candidate, Order, alive
from skillqg.stages.checks import is_usable_answer, question_fault
from skillqg.text.locate import as_written
from skillqg.text.words import content_stems, overlap_f1

# Two good questions for one answer share fewer words than two good answers to one question.
_AGREES = 0.4


def ask_unprompted(
    generator: Generator, orders: Sequence[Order], how: ModelOptions
) -> list[list[Candidate]]:
    # Beams mostly reword one question, so samples add the variety.
    samples = max(order.options.per_passage for order in orders)
    passages = [order.passage for order in orders]
    found = generator.ask_freely(
        [each.text for each in passages], how.search_beams, samples, how.seed
    )
    tried = [
        [
            Candidate(passage, skill_of_unlabelled(each.text), question=each.text)
            for each in questions
        ]
        for passage, questions in zip(passages, found, strict=True)
    ]
    for order, own in zip(orders, tried, strict=True):
        for candidate in (each for each in own if each.skill not in order.options.skills):
            candidate.dropped = "question of another skill"
    return tried


def supply_answers(helper: Generator, candidates: Sequence[Candidate]) -> None:
    """The round trip runs the other way: the answer must lead `helper` back to the question."""
    requests = [AnswerRequest(each.passage.text, each.question) for each in candidates]
    for candidate, (reply,) in zip(candidates, helper.answer(requests, beams=1), strict=True):
        passage = candidate.passage.text
        candidate.answer = as_written(reply.text, passage) or ""
        if not candidate.answer:
            candidate.dropped = "answer not in the passage"
        elif not is_usable_answer(candidate.answer):
            candidate.dropped = "answer cannot stand alone"
        else:
            candidate.dropped = question_fault(
                candidate.question, candidate.answer, candidate.skill, passage
            )
    answered = alive(candidates)
    back = helper.ask([AskRequest(c.passage.text, c.answer, c.skill) for c in answered], beams=1)
    for candidate, (question,) in zip(answered, back, strict=True):
        agreement = overlap_f1(content_stems(candidate.question), content_stems(question.text))
        if agreement < _AGREES:
            candidate.dropped = "round-trip question differs"
