"""CSV that a spreadsheet opens as text."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from skillqg.export.jsonl import to_text
from skillqg.records import Row
from skillqg.spool import spooled

_GUARD = "'"
# Text that has guards of its own gains one too, so that taking one off always gives it back.
_FORMULA = re.compile(r"'*\s*(?![+-]?[\d.,]+(?:[eE][+-]?\d+)?\Z)[=+\-@]")
_OFFSETS = ("evidence_start", "evidence_end")


def _cell(value: object) -> str:
    text = to_text(value) or ""
    return _GUARD + text if _FORMULA.match(text) else text


def _cells(row: Row, columns: Sequence[str]) -> list[str]:
    if _FORMULA.match(str(row.get("passage"))):
        # The evidence still slices from the cell, which has gained a character.
        row = row | {name: row[name] + 1 for name in _OFFSETS if isinstance(row.get(name), int)}
    return [_cell(row.get(column)) for column in columns]


def _unguarded(cell: str) -> str:
    return cell.removeprefix(_GUARD) if _FORMULA.match(cell) else cell


def without_guards(cells: dict[str, str]) -> Row:
    """The text that a row of `write_csv` was written from."""
    row = {_unguarded(column): _unguarded(cell) for column, cell in cells.items()}
    if row.get("passage") != cells.get("passage"):
        row |= {name: str(int(row[name]) - 1) for name in _OFFSETS if row.get(name, "").isdecimal()}
    return row


def write_csv(path: Path, batches: Iterable[Sequence[Row]], encoding: str = "utf-8") -> None:
    # A late row may bring a new column, so the header needs a pass of its own.
    with spooled(batches) as stored, path.open("w", encoding=encoding, newline="") as file:
        columns = list({column: None for batch in stored for row in batch for column in row})
        # Quotes keep a cell's opening spaces, and keep it whole where ";" divides cells too.
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(map(_cell, columns))
        writer.writerows(_cells(row, columns) for batch in stored for row in batch)
