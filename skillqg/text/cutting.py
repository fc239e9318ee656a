"""Cutting text to a token budget, at sentence ends wherever there are any."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from skillqg.text.locate import best_piece
from skillqg.text.sentences import Span, sentence_spans, trim

# Counts are taken to add up over texts that are joined by white space.
CountTokens = Callable[[Sequence[str]], list[int]]

_FINER_BREAKS = (re.compile(r"[;:]\s|\n"), re.compile(r",\s"), re.compile(r"\s"))
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
# A passage this full ends at a paragraph break rather than in the next paragraph.
_ENOUGH = 0.5


class _Piece(NamedTuple):
    span: Span
    tokens: int


def _pieces(text: str, spans: Sequence[Span], count: CountTokens, limit: int) -> Iterator[_Piece]:
    """`spans`, with any that is over the limit halved until its parts are not."""
    for span, tokens in zip(spans, count([span.of(text) for span in spans]), strict=True):
        if tokens <= limit or span.end - span.start == 1:
            yield _Piece(span, tokens)
        else:
            yield from _pieces(text, _divide(text, span, math.ceil(tokens / limit)), count, limit)


def _divide(text: str, span: Span, parts: int) -> list[Span]:
    step = (span.end - span.start) / parts
    cuts = [span.start]
    for part in range(1, parts):
        target = span.start + max(1, round(part * step))
        nearby = (each.search(text, target, int(target + step / 4)) for each in _FINER_BREAKS)
        cuts.append(next((match.end() for match in nearby if match), target))
    spans = (trim(text, Span(*ends)) for ends in zip(cuts, [*cuts[1:], span.end], strict=True))
    return [part for part in spans if part.start < part.end]


def cut(text: str, count: CountTokens, limit: int) -> list[Span]:
    """Divide `text` into consecutive spans of at most `limit` tokens that leave out only space."""
    groups: list[list[_Piece]] = []
    for paragraph in _paragraphs(text, list(_pieces(text, sentence_spans(text), count, limit))):
        if groups and _tokens(groups[-1]) + _tokens(paragraph) <= limit:
            groups[-1] += paragraph
        elif groups and _tokens(groups[-1]) < limit * _ENOUGH:
            groups += _even_groups(groups.pop() + paragraph, limit)
        else:
            groups += _even_groups(paragraph, limit)
    if len(groups) > 1 and _tokens(groups[-1]) < limit * _ENOUGH / 2:
        groups[-2:] = _even_groups(groups[-2] + groups[-1], limit)
    return [Span(group[0].span.start, group[-1].span.end) for group in groups]


def _tokens(pieces: Sequence[_Piece]) -> int:
    return sum(piece.tokens for piece in pieces)


def _paragraphs(text: str, pieces: Sequence[_Piece]) -> list[list[_Piece]]:
    paragraphs: list[list[_Piece]] = []
    for piece in pieces:
        if not paragraphs or _PARAGRAPH_BREAK.search(
            text, paragraphs[-1][-1].span.end, piece.span.start
        ):
            paragraphs.append([])
        paragraphs[-1].append(piece)
    return paragraphs


def _even_groups(pieces: Sequence[_Piece], limit: int) -> list[list[_Piece]]:
    """Groups of like size, so that no scrap is left over at the end."""
    groups: list[list[_Piece]] = []
    left, size, target = _tokens(pieces), 0, 0.0
    for piece in pieces:
        fits = size + piece.tokens <= limit and size + piece.tokens / 2 <= target
        if not (groups and fits):
            groups.append([])
            size, target = 0, left / max(1, math.ceil(left / limit))
        groups[-1].append(piece)
        size += piece.tokens
        left -= piece.tokens
    return groups


def window(text: str, focus: str, count: CountTokens, limit: int) -> Span:
    """The most of `text` that fits in `limit` tokens around the sentence that holds `focus`."""
    # Small pieces keep the focus near the middle even in text without sentence ends.
    pieces = list(_pieces(text, sentence_spans(text), count, max(1, limit // 4)))
    first = last = best_piece(text, [piece.span for piece in pieces], focus)
    room, before, after = limit - pieces[first].tokens, 0, 0
    while True:
        back = first > 0 and pieces[first - 1].tokens <= room
        ahead = last + 1 < len(pieces) and pieces[last + 1].tokens <= room
        if back and (before < after or not ahead):
            first -= 1
            before += pieces[first].tokens
            room -= pieces[first].tokens
        elif ahead:
            last += 1
            after += pieces[last].tokens
            room -= pieces[last].tokens
        else:
            return Span(pieces[first].span.start, pieces[last].span.end)
