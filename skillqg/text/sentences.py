"""Finding sentence ends by rule."""

import re
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


_BOUNDARY = re.compile(r"""(?P<stop>[.!?…])["'”’»)\]_*]{0,4}(?P<gap>\s+)|\n[^\S\n]*+\n\s*""")
_OPENING_MARKS = "\"'“‘«([_*"
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mrs?|Ms|Messrs|Mme|Mlle|Dr|Prof|Rev|Hon|St|Mt|Ft|Gen|Col|Capt|Lt|Sgt|Gov|Sen|Rep"
    r"|Fig|Vol|vs?|cf|ca?|pp?|e\.g|i\.e|al)|(?<![\w'’])[A-HJ-Z]|\.[A-Z])\Z"
)
_LONGEST_ABBREVIATION = 8


def sentence_spans(text: str) -> list[Span]:
    """The sentences of `text`, without the space around them. A blank line always ends one."""
    spans, start = [], 0
    for boundary in _BOUNDARY.finditer(text):
        if _ends_sentence(text, boundary):
            spans.append(trim(text, Span(start, boundary.end())))
            start = boundary.end()
    spans.append(trim(text, Span(start, len(text))))
    return [span for span in spans if span.start < span.end]


def _ends_sentence(text: str, boundary: re.Match[str]) -> bool:
    if not boundary["stop"] or boundary["gap"].count("\n") > 1:
        return True
    following = text[boundary.end() : boundary.end() + 4].lstrip(_OPENING_MARKS)
    if following[:1].islower():
        return False
    stop = boundary.start()
    abbreviation = _ABBREVIATION.search(text, max(0, stop - _LONGEST_ABBREVIATION), stop)
    return not (boundary["stop"] == "." and abbreviation)


def trim(text: str, span: Span) -> Span:
    piece = span.of(text)
    start = span.start + len(piece) - len(piece.lstrip())
    return Span(start, start + len(piece.strip()))
