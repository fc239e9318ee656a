"""One row of a user's table, and finding its columns."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from skillqg.errors import SkillQGError
from skillqg.records import Row

# A column's acceptable names, best first.
Names = Sequence[str]
# What a format's reader gives: each row's place in its file, and the row or its fault.
PlacedRows = Iterator[tuple[str, Row | str]]

TEXT_COLUMNS = ("text", "passage", "context", "content")
PASSAGE_COLUMNS = ("passage", "context", "text", "content")


class TableRow(NamedTuple):
    # Where the row is, for messages: "notes.csv, line 7".
    place: str
    # The row's number among the rows, from 1.
    number: int
    values: Row
    # Why the row cannot be read, if it cannot.
    fault: str | None = None

    def readable(self) -> Row:
        if self.fault:
            raise SkillQGError(f"{self.place}: {self.fault}")
        return self.values

    def is_blank(self) -> bool:
        return not any(
            str(value).strip() for value in self.readable().values() if value is not None
        )

    def text(self, names: Names) -> str:
        """The cell of a column that the row must have. A null is empty text."""
        column = find_column(self.readable(), names)
        if column is None:
            raise SkillQGError(f"{self.place}: {no_column(names, self.values)}")
        value = self.values[column]
        if isinstance(value, list | dict | bytes):
            raise SkillQGError(f"{self.place}: {column!r} holds {type(value).__name__}, not text")
        return "" if value is None or value != value else str(value)

    def optional_text(self, names: Names) -> str:
        return "" if find_column(self.readable(), names) is None else self.text(names)


def find_column(columns: Iterable[str], names: Names) -> str | None:
    """The column with one of `names`, whatever its case. An exact match wins."""
    columns = list(columns)
    for name in names:
        if name in columns:
            return name
        for column in columns:
            if column.strip().casefold() == name.casefold():
                return column
    return None


def no_column(names: Names, columns: Iterable[str]) -> str:
    return f"no column {names[0]!r}; found {', '.join(map(repr, columns)):.200}"
