"""The questions to export, as every format receives them."""

import math
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path

from skillqg.export.splits import Splitter
from skillqg.records import Question, Row
from skillqg.spool import Spool
from skillqg.text.sentences import Span

# Between two letters or digits, or at the point or comma of a number.
_INSIDE_A_WORD = re.compile(r"(?<=[^\W_])(?=[^\W_])|(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)")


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


def cuts_a_word(text: str, span: Span) -> bool:
    return any(_INSIDE_A_WORD.match(text, edge) for edge in span)


class Occurrences:
    """Counts keys in a temporary database, since a run has too many to hold in memory."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE seen (key TEXT PRIMARY KEY, count) WITHOUT ROWID")

    def add(self, key: str) -> int:
        """How often `key` has now been added."""
        if self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, 1)", [key]).rowcount:
            return 1
        self._database.execute("UPDATE seen SET count = count + 1 WHERE key = ?", [key])
        return self._database.execute("SELECT count FROM seen WHERE key = ?", [key]).fetchone()[0]

    def close(self) -> None:
        self._database.close()
