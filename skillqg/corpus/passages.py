"""Documents to passages that fit the model."""

from collections.abc import Iterable, Iterator

from skillqg.corpus.documents import Document
from skillqg.records import Passage, stable_id
from skillqg.tally import Tally
from skillqg.text.cutting import CountTokens, cut
from skillqg.text.words import FUNCTION_WORDS, words

_FEWEST_WORDS = 3
# About half of the words of English prose are function words; of an index, almost none.
_FEWEST_FUNCTION_WORDS = 0.1
_WORDS_TO_JUDGE_BY = 40


def cut_passages(
    documents: Iterable[Document], count: CountTokens, limit: int, tally: Tally
) -> Iterator[Passage]:
    """A document that fits stays exactly as it is."""
    seen: set[str] = set()
    for document in documents:
        # No token is anywhere near this long, and counting a whole book first would be wasted.
        fits = len(document.text) < 20 * limit and count([document.text])[0] <= limit
        texts = (
            [document.text]
            if fits
            else [span.of(document.text) for span in cut(document.text, count, limit)]
        )
        for text in texts or [""]:
            passage_id = stable_id(document.id, text)
            if reason := _reason_to_skip(text) or (passage_id in seen and "repeated passage"):
                tally.skipped[reason] += 1
                continue
            seen.add(passage_id)
            yield Passage(passage_id, document.id, text, document.location, document.metadata)


def _reason_to_skip(text: str) -> str | None:
    found = words(text)
    if len(found) < _FEWEST_WORDS:
        return "too short" if found else "empty"
    function_words = sum(word in FUNCTION_WORDS for word in found)
    if len(found) >= _WORDS_TO_JUDGE_BY and function_words < _FEWEST_FUNCTION_WORDS * len(found):
        return "not English prose"
    return None
