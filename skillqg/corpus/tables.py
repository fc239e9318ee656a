"""Rows of JSON Lines, CSV and Parquet files."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from skillqg.corpus.files import MAX_DECODED_BYTES, TABLE_SUFFIXES, read_text, require_suffix
from skillqg.errors import SkillQGError
from skillqg.records import Row

# A column's acceptable names, best first.
Names = Sequence[str]

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 30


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
            raise SkillQGError(f"{self.place}: {_no_column(names, self.values)}")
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


def _no_column(names: Names, columns: Iterable[str]) -> str:
    return f"no column {names[0]!r}; found {', '.join(map(repr, columns)):.200}"


def read_table(path: Path, key_column: Names) -> Iterator[TableRow]:
    """Every row, blank lines aside. A CSV file's header is the line that has `key_column`."""
    suffix = require_suffix(path, TABLE_SUFFIXES)
    try:
        if suffix == ".csv":
            rows = _csv_rows(path, key_column)
        else:
            rows = _parquet_rows(path) if suffix == ".parquet" else _json_rows(path)
        for number, (place, row) in enumerate(rows, 1):
            values, fault = ({}, row) if isinstance(row, str) else (row, None)
            yield TableRow(f"{path}, {place}", number, values, fault)
    except (OSError, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
        raise SkillQGError(f"{path}: cannot be read: {cause}") from None


# A row's place in its file, and the row or its fault.
_Rows = Iterator[tuple[str, Row | str]]


def _json_rows(path: Path) -> _Rows:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if line.removeprefix(b"\xef\xbb\xbf").strip():
                yield f"line {number}", _parse_json(line)


def _parse_json(line: bytes) -> Row | str:
    try:
        row: Any = json.loads(line.decode("utf-8-sig"))
        # An escape can spell half a character, which no output could then hold.
        if b"\\ud" in line.lower():
            json.dumps(row, ensure_ascii=False).encode()
    except UnicodeError:
        return "not valid UTF-8; save the file as UTF-8"
    except (ValueError, RecursionError) as error:
        return f"not valid JSON ({getattr(error, 'msg', error)}); each line must hold one object"
    return row if isinstance(row, dict) else "not a JSON object; each line must hold one"


def _parquet_rows(path: Path) -> _Rows:
    with pq.ParquetFile(path) as file:
        rows = (row for batch in file.iter_batches(1024) for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            yield f"row {number}", row


def _csv_records(text: str, delimiter: str) -> Iterator[tuple[int, list[str] | str]]:
    """Each record's first line, and its cells or its fault."""
    csv.field_size_limit(MAX_DECODED_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield line, f"a quotation mark is out of place ({error}; up to line {reader.line_num})"


def _find_header(path: Path, text: str, key_column: Names) -> tuple[str, int, list[str]]:
    """The delimiter, line and cells of the early record that names the key column."""
    early = [
        (delimiter, line, [cell.strip() for cell in cells])
        for delimiter in _DELIMITERS
        for line, cells in islice(_csv_records(text[:1_000_000], delimiter), _LINES_ABOVE_HEADER)
        if isinstance(cells, list)
    ]
    headers = [record for record in early if find_column(record[2], key_column)]
    if not headers:
        first = max((cells for _, line, cells in early if line == 1), key=len, default=[])
        raise SkillQGError(f"{path}: {_no_column(key_column, first) if first else 'no header'}")
    return min(headers, key=lambda record: (_doubt_as_header(record[2]), record[1]))


def _doubt_as_header(cells: Sequence[str]) -> int:
    """A lone "Text" may be a title; "We study form, content, and style." is surely a row."""
    if any(cell.endswith((".", "!", "?")) or len(cell.split()) > 5 for cell in cells):
        return 2
    return 1 if sum(map(bool, cells)) == 1 else 0


def _csv_rows(path: Path, key_column: Names) -> _Rows:
    text = read_text(path)
    delimiter, header_line, header = _find_header(path, text, key_column)
    if len(header) == 1:
        # A lone column shows no delimiter, so whatever its cells hold is text.
        delimiter = "\x1f"
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise SkillQGError(f"{path}: two columns are named {repeated[0]!r}; rename one")
    for line, cells in _csv_records(text, delimiter):
        if line <= header_line or not cells or [cell.strip() for cell in cells] == header:
            continue
        place = f"line {line}"
        if isinstance(cells, str):
            yield place, cells
        elif any(cells[len(header) :]):
            yield (
                place,
                f"{len(cells)} cells, {len(header)} columns; quote text that holds {delimiter!r}",
            )
        else:
            cells += [""] * (len(header) - len(cells))
            named = enumerate(zip(header, cells, strict=False), 1)
            yield place, {name or f"column {n}": cell for n, (name, cell) in named if name or cell}


def read_column(path: Path, column: str) -> list[str]:
    return [row.text([column]) for row in read_table(path, [column])]
