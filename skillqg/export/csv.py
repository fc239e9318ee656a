"""CSV that a spreadsheet opens as text."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from skillqg.export.jsonl import to_text
from skillqg.records import Row
from skillqg.spool import spooled

_FORMULA = re.compile(r"\s*(?![+-]?[\d.,]+(?:[eE][+-]?\d+)?\Z)[=+\-@]")


def _cell(value: object) -> str:
    text = to_text(value) or ""
    return f"'{text}" if _FORMULA.match(text) else text


def _cells(row: Row, columns: Sequence[str]) -> list[str]:
    if _FORMULA.match(str(row.get("passage"))):
        # The evidence still slices from the cell, which has gained a character.
        offsets = ("evidence_start", "evidence_end")
        row = row | {name: row[name] + 1 for name in offsets if isinstance(row.get(name), int)}
    return [_cell(row.get(column)) for column in columns]


def write_csv(path: Path, batches: Iterable[Sequence[Row]]) -> None:
    # A late row may bring a new column, so the header needs a pass of its own.
    with spooled(batches) as stored, path.open("w", encoding="utf-8", newline="") as file:
        columns = list({column: None for batch in stored for row in batch for column in row})
        writer = csv.writer(file)
        writer.writerow(map(_cell, columns))
        writer.writerows(_cells(row, columns) for batch in stored for row in batch)
