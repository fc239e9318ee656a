"""The questions to export, as every format receives them."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path

from skillqg.export.splits import Splitter
from skillqg.records import Question, Row
from skillqg.spool import Spool


@dataclass(frozen=True)
class Selection:
    """It can be read any number of times, and holds one batch in memory."""

    batches: Spool[list[Question]]
    title: str
    # Whether a quiz or a prompt shows the passage beside its questions.
    with_passages: bool = True
    splitter: Splitter | None = None
    # Narrows the questions to one of the splitter's splits.
    split: str | None = None
    # Questions that the format cannot hold, by split and reason. Its writer counts them.
    left_out: Counter[tuple[str | None, str]] = field(default_factory=Counter)

    def __iter__(self) -> Iterator[Question]:
        for split, questions in self.by_document():
            if self.split in (None, split):
                yield from questions

    def by_document(self) -> Iterator[tuple[str | None, Iterator[Question]]]:
        """Each run of questions from one document, in all splits, with its split."""
        for doc_id, questions in groupby(chain.from_iterable(self.batches), attrgetter("doc_id")):
            yield self.splitter.split_of(doc_id) if self.splitter else None, questions


Writer = Callable[[Path, Selection], None]


def record_row(question: Question) -> Row:
    """A question from `ask` has no score."""
    return question.to_row() | ({"score": None} if math.isnan(question.score) else {})
