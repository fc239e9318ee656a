"""A question-answer pair on its way through the stages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from skillqg.options import GenerateOptions
from skillqg.records import Passage
from skillqg.skills import Skill
from skillqg.text.sentences import Span

_NOWHERE = Span(0, 0)


class Order(NamedTuple):
    """What is wanted of one passage."""

    passage: Passage
    options: GenerateOptions
    # The skills to try and their probabilities; `None` leaves them to the extractor.
    mix: Mapping[Skill, float] | None = None
    # Answers that already have a question.
    avoid: tuple[str, ...] = ()


@dataclass(eq=False)
class Candidate:
    passage: Passage
    skill: Skill
    answer: str = ""
    question: str = ""
    knowledge: str = ""
    # The answer as it was proposed, which the round trip may replace.
    proposal: str = ""
    # Answers that this one must not repeat.
    taken: tuple[str, ...] = ()
    # The generator's probability of the question, as a geometric mean over its tokens.
    confidence: float = 0.0
    evidence: Span = _NOWHERE
    score: float = 0.0
    choices: tuple[str, ...] | None = None
    # Why it was dropped. Later stages pass over a dropped candidate.
    dropped: str | None = None


def alive(candidates: Iterable[Candidate]) -> list[Candidate]:
    return [candidate for candidate in candidates if not candidate.dropped]
