"""Joining a paragraph's lines, and the words that were broken between them."""

import re
from collections.abc import Sequence
from functools import cached_property

_BROKEN_END = re.compile(r"([^\W\d_]+)[-\u2010\u00ad]\Z")
_OPENING = re.compile(r"[^\W\d_]+")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
# As in "pre- and post-war".
_AFTER_HANGING_HYPHEN = ("and", "or", "to")


class Unwrapper:
    """How the document spells a word elsewhere decides whether its hyphen stays."""

    def __init__(self, document: str) -> None:
        self._document = document

    @cached_property
    def _spellings(self) -> set[str]:
        return {word[0].lower() for word in _WORD.finditer(self._document)}

    def joined(self, lines: Sequence[str]) -> str:
        pieces = list(lines[:1])
        for line in lines[1:]:
            last = pieces[-1]
            first, second = _BROKEN_END.search(last[-40:]), _OPENING.match(line)
            if first and second and second[0] not in _AFTER_HANGING_HYPHEN:
                if last.endswith("\u00ad") or self._is_one_word(first[1], second[0]):
                    pieces[-1] = last[:-1]
            elif not re.search(r"\w(?:—|--|/)\Z|\d[-–]\Z", last[-3:]):
                pieces.append(" ")
            pieces.append(line)
        return "".join(pieces)

    def _is_one_word(self, first: str, second: str) -> bool:
        whole = (first + second).lower()
        if second[0].isupper() != first.isupper() or f"{first}-{second}".lower() in self._spellings:
            return False
        if whole in self._spellings:
            return True
        # Its tables take a second to import.
        from lemminflect import getAllLemmas

        halves_are_words = getAllLemmas(first.lower()) and getAllLemmas(second.lower())
        return bool(getAllLemmas(whole)) or not halves_are_words
