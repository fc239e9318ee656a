"""Undoing a treebank's spaces around punctuation, while keeping track of offsets."""

import re
from bisect import bisect_left

from skillqg.text.sentences import Span

_SPACED_MARK = re.compile(r"\w [,.] ")
_ATTACHED_MARK = re.compile(r"\w[,.] ")
_STRAY_SPACE = re.compile(
    r"""[ ](?=[,.;:!?%)\]}”…](?!\w))
      | [ ](?=(?:n['’]t|['’](?:s|m|d|re|ve|ll))\b)
      | (?<=[(\[{“‘$£€])[ ]
      | (?<=\w)[ ](?=[-/][ ]\w|’[ ]) | (?<=\w[ ][-/])[ ](?=\w)
      | (?<=\d)[ ](?=–[ ]\d) | (?<=\d[ ]–)[ ](?=\d)
      | (?<=\bcan)[ ](?=not\b) | (?<=\b(?:gon|wan))[ ](?=na\b) | (?<=\bgot)[ ](?=ta\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_LONE_QUOTE = re.compile(r"""(?<!\S)["'](?!\S)""")
# A quotation mark that is still open after this many characters never had a partner.
_LONGEST_QUOTATION = 600


def _spaces_at_quotes(text: str) -> set[int]:
    """Straight quotes open and close by turns, but an apostrophe after an s is a possessive."""
    spaces: set[int] = set()
    opened: dict[str, int] = {}
    for quote in _LONE_QUOTE.finditer(text):
        mark, place = quote[0], quote.start()
        closes = place - opened.pop(mark, -_LONGEST_QUOTATION) < _LONGEST_QUOTATION
        if closes or (mark == "'" and text.endswith("s ", 0, place)):
            spaces.add(place - 1)
        else:
            opened[mark] = place
            spaces.add(place + 1)
    return {place for place in spaces if text[place : place + 1] == " "}


class Detokenized:
    """Text that was never tokenised stays as it is, but for a byte-order mark."""

    def __init__(self, raw: str) -> None:
        removed = {0} if raw.startswith("\ufeff") else set()
        if len(_SPACED_MARK.findall(raw + " ")) > len(_ATTACHED_MARK.findall(raw + " ")):
            removed |= {space.start() for space in _STRAY_SPACE.finditer(raw)}
            removed |= _spaces_at_quotes(raw)
        self.text = "".join(each for place, each in enumerate(raw) if place not in removed)
        self._removed = sorted(removed)

    def span(self, raw: Span) -> Span:
        return Span(*(place - bisect_left(self._removed, place) for place in raw))
