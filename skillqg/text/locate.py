"""Finding the place in a passage that a question or an answer speaks of."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from skillqg.text.sentences import Span
from skillqg.text.words import WORD, content_stems

_PUNCTUATION = " .,;:!?\"'_"
# Between two letters or digits, or at the point or comma of a number.
_INSIDE_A_WORD = re.compile(r"(?<=[^\W_])(?=[^\W_])|(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)")


def cuts_a_word(text: str, span: Span) -> bool:
    return any(_INSIDE_A_WORD.match(text, edge) for edge in span)


def find_phrase(text: str, phrase: str) -> list[Span]:
    """Every place where the words of `phrase` occur in order, whatever the case and spacing."""
    wanted = [word.lower() for word in WORD.findall(phrase)]
    found = list(WORD.finditer(text))
    lowered = [match[0].lower() for match in found]
    return [
        Span(found[first].start(), found[first + len(wanted) - 1].end())
        for first, word in enumerate(lowered)
        if wanted and word == wanted[0] and lowered[first : first + len(wanted)] == wanted
    ]


def as_written(phrase: str, text: str) -> str | None:
    """`phrase` in the characters that `text` has for it, without punctuation around it."""
    places = find_phrase(text, phrase)
    if not places:
        return None
    exact = (place for place in places if place.of(text) in phrase)
    start, end = next(exact, places[0])
    # Signs at the ends are part of the phrase, as in "$5", "12%" and "C++".
    first, *_, last = WORD.split(phrase.strip(_PUNCTUATION))
    start -= len(first) if text.endswith(first, 0, start) else 0
    end += len(last) if text.startswith(last, end) else 0
    return text[start:end]


def relevance(text: str, pieces: Sequence[Span], query: str) -> list[float]:
    """How much of `query` each piece of `text` holds, from 0 to 1. Rare words count for more."""
    wanted = set(content_stems(query))
    held = [wanted.intersection(content_stems(piece.of(text))) for piece in pieces]
    counts = Counter(word for piece in held for word in piece)
    weights = {word: math.log(1 + len(pieces) / max(counts[word], 1)) for word in wanted}
    total = math.fsum(weights.values()) or 1.0
    return [math.fsum(weights[word] for word in piece) / total for piece in held]


def best_piece(text: str, pieces: Sequence[Span], query: str) -> int:
    """The index of the piece where `query` is quoted or, failing that, best paraphrased."""
    if quoted := find_phrase(text, query):
        return next(index for index, piece in enumerate(pieces) if piece.end > quoted[0].start)
    scores = relevance(text, pieces, query)
    return scores.index(max(scores))
