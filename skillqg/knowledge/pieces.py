"""Pieces of knowledge: ranking them, and choosing those that go with an answer."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from skillqg.skills import Skill
from skillqg.text.words import content_stems, coverage, overlap_f1

_SAME_KNOWLEDGE = 0.8
_ECHO = 0.5

# A passage, and the skill that its knowledge should serve.
Topic = tuple[str, Skill]


class Piece(NamedTuple):
    template: str
    focus: str
    knowledge: str
    # What the generator reads: both templates, filled in.
    statement: str
    # From 0 to 1: the geometric mean of the tokens' probabilities, or a cosine.
    score: float


class KnowledgeSource(Protocol):
    def find(self, topics: Sequence[Topic]) -> list[list[Piece]]:
        """Each topic's pieces, best first."""


def ranked(pieces: Iterable[Piece]) -> list[Piece]:
    """Best first, without repeats. Nor echoes of the prompt, which likelihood would favour."""
    kept: dict[Piece, list[str]] = {}
    for piece in sorted(pieces, key=lambda each: -each.score):
        said = content_stems(piece.knowledge)
        prompt = content_stems(piece.statement.removesuffix(f"{piece.knowledge}."))
        is_new = said and coverage(said, prompt) <= _ECHO
        if is_new and all(overlap_f1(said, other) < _SAME_KNOWLEDGE for other in kept.values()):
            kept[piece] = said
    return list(kept)


def knowledge_for(answer: str, pieces: Sequence[Piece], count: int) -> str:
    """The statements that share the most with the answer and, among equals, the best ranked."""
    wanted = content_stems(answer)
    closest = sorted(pieces, key=lambda each: -coverage(wanted, content_stems(each.statement)))
    return " ".join(piece.statement for piece in closest[:count])
