"""Documents to passages that fit the model."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from skillqg.corpus.documents import Document
from skillqg.corpus.language import reason_to_skip
from skillqg.records import Passage, stable_id
from skillqg.tally import Tally
from skillqg.text.cutting import CountTokens, cut
from skillqg.text.sentences import Span


def cut_passages(
    documents: Iterable[Document], count: CountTokens, limit: int, tally: Tally
) -> Iterator[Passage]:
    """A document that fits stays exactly as it is."""
    seen: set[str] = set()
    for document in documents:
        whole = document.text
        # A token has at least one byte, and nowhere near twenty; counting a book would be wasted.
        fits = len(whole) < 20 * limit and (
            len(whole.encode()) < limit or count([whole])[0] <= limit
        )
        for span in [Span(0, len(whole))] if fits else cut(whole, count, limit) or [Span(0, 0)]:
            text, location = span.of(whole), _location(document, span)
            passage_id = stable_id(document.id, text)
            if reason := reason_to_skip(text) or (passage_id in seen and "repeated passage"):
                tally.skip(reason, doc_id=document.id, location=location, opening=text[:80])
                continue
            seen.add(passage_id)
            yield Passage(passage_id, document.id, text, location, document.metadata)


def _location(document: Document, span: Span) -> str | None:
    if not document.pages:
        return document.location
    first, last = (
        document.pages[bisect_right(document.pages, offset, key=lambda each: each[0]) - 1][1]
        for offset in (span.start, span.end - 1)
    )
    return f"page {first}" if first == last else f"pages {first}-{last}"
