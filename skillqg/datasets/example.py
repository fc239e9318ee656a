"""One labelled question."""

from typing import NamedTuple

from skillqg.skills import Skill
from skillqg.text.words import words


class Example(NamedTuple):
    passage: str
    question: str
    # Empty when the passage does not answer the question.
    answer: str
    skill: Skill
    # Other annotators' answers, for scoring.
    other_answers: tuple[str, ...] = ()
    knowledge: str = ""


def skill_of_unlabelled(question: str) -> Skill:
    """Sets without skill labels are nearly all factoids, but for their why-questions."""
    return Skill.ANALYZE if "why" in words(question) else Skill.REMEMBER
