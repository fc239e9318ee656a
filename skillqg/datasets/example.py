"""One labelled question."""

from collections.abc import Iterable
from typing import NamedTuple

from skillqg.skills import Skill


class Example(NamedTuple):
    passage: str
    question: str
    # Empty when the passage does not answer the question.
    answer: str
    skill: Skill
    # Other annotators' answers, for scoring.
    other_answers: tuple[str, ...] = ()
    knowledge: str = ""
    # False for a bad pair, which teaches only a verifier.
    sound: bool = True


def passages_of(examples: Iterable[Example]) -> list[str]:
    """Each once, in order."""
    return list(dict.fromkeys(example.passage for example in examples))
