"""A causal relation in its passage."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from skillqg.errors import SkillQGError
from skillqg.records import Passage, stable_id
from skillqg.text.detokenizing import Detokenized
from skillqg.text.sentences import Span, sentence_spans, trim

# A stretch of text that may be broken into pieces.
Spans = tuple[Span, ...]

_SENTENCES_BEFORE = 2


class Signal(StrEnum):
    """How the text marks a relation: by a connective, not at all, or in other words."""

    EXPLICIT = "explicit"
    IMPLICIT = "implicit"
    ALTLEX = "altlex"


class Relation(NamedTuple):
    passage: Passage
    effect: Spans
    cause: Spans
    connective: Spans
    signal: Signal


def text_of(spans: Iterable[Span], text: str) -> str:
    return " ".join(" ".join(span.of(text) for span in spans).split())


class AnnotatedText:
    """A treebank's document, to which its relations point by offset."""

    def __init__(self, doc_id: str, raw: str) -> None:
        self._doc_id, self._length, self._clean = doc_id, len(raw), Detokenized(raw)
        self._sentences = sentence_spans(self._clean.text)

    def relation(self, effect: Spans, cause: Spans, connective: Spans, signal: Signal) -> Relation:
        """Its passage is the sentences that it touches, and a few before them."""
        if not (effect and cause):
            raise SkillQGError("an argument is empty")
        if any(not 0 <= start <= end <= self._length for start, end in effect + cause + connective):
            raise SkillQGError(f"its offsets lie outside the text of {self._doc_id}")
        text = self._clean.text
        parts = [
            [trim(text, self._clean.span(span)) for span in spans]
            for spans in (effect, cause, connective)
        ]
        window = self._window([span for spans in parts for span in spans])
        passage = Passage(stable_id(self._doc_id, window.of(text)), self._doc_id, window.of(text))
        effect, cause, connective = (
            tuple(Span(start - window.start, end - window.start) for start, end in spans)
            for spans in parts
        )
        return Relation(passage, effect, cause, connective, signal)

    def _window(self, spans: Sequence[Span]) -> Span:
        start, end = min(span.start for span in spans), max(span.end for span in spans)
        starts = [each.start for each in self._sentences if each.start <= start]
        ends = (each.end for each in self._sentences if each.end >= end)
        return Span(min(starts[-1 - _SENTENCES_BEFORE :], default=start), next(ends, end))
