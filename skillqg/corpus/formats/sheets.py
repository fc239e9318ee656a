"""CSV, TSV and XLSX: a header somewhere near the top, and rows of cells under it."""

import csv
import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from skillqg.corpus.contents import MAX_DECODED_BYTES, Readable, read_archive, read_text, suffix_of
from skillqg.corpus.rows import Names, PlacedRows, find_column, no_column
from skillqg.errors import SkillQGError

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 30
# A record's first line, and its cells or its fault.
_Record = tuple[int, Sequence[Any] | str]


class _Header(NamedTuple):
    line: int
    names: list[str]
    delimiter: str = ""


def _names(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def _possible_headers(records: Iterable[_Record], delimiter: str = "") -> list[_Header]:
    early = islice(records, _LINES_ABOVE_HEADER)
    return [
        _Header(n, _names(cells), delimiter) for n, cells in early if not isinstance(cells, str)
    ]


def _best_header(possible: Sequence[_Header], key_column: Names) -> _Header | None:
    headers = [each for each in possible if find_column(each.names, key_column)]
    return min(headers, key=lambda each: (_doubt_as_header(each.names), each.line), default=None)


def _doubt_as_header(cells: Sequence[str]) -> int:
    """A lone "Text" may be a title; "We study form, content, and style." is surely a row."""
    if any(cell.endswith((".", "!", "?")) or len(cell.split()) > 5 for cell in cells):
        return 2
    return 1 if sum(map(bool, cells)) == 1 else 0


def _no_header(file: Readable, possible: Sequence[_Header], key_column: Names) -> SkillQGError:
    filled = [each for each in possible if any(each.names)]
    first = min(filled, key=lambda each: (each.line, -len(each.names)), default=None)
    return SkillQGError(f"{file}: {no_column(key_column, first.names) if first else 'no header'}")


def _rows(file: Readable, header: _Header, records: Iterable[_Record], unit: str) -> PlacedRows:
    names = header.names
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise SkillQGError(f"{file}: two columns are named {repeated[0]!r}; rename one")
    for line, cells in records:
        if line <= header.line or not cells or _names(cells) == names:
            continue
        place = f"{unit} {line}"
        if isinstance(cells, str):
            yield place, cells
        elif header.delimiter and any(cells[len(names) :]):
            advice = f"quote text that holds {header.delimiter!r}"
            yield place, f"{len(cells)} cells, {len(names)} columns; {advice}"
        else:
            padded = [*cells, *["" if header.delimiter else None] * (len(names) - len(cells))]
            named = enumerate(zip(chain(names, [""] * len(cells)), padded, strict=False), 1)
            yield place, {name or f"column {n}": cell for n, (name, cell) in named if name or cell}


def _csv_records(text: str, delimiter: str, quoted: bool = True) -> Iterator[_Record]:
    csv.field_size_limit(MAX_DECODED_BYTES)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True, quoting=quoting
    )
    while True:
        line = reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield line, f"a quotation mark is out of place ({error}; up to line {reader.line_num})"


def csv_rows(file: Readable, key_column: Names) -> PlacedRows:
    text = read_text(file)
    possible = [
        header
        for delimiter in _DELIMITERS
        for header in _possible_headers(_csv_records(text[:1_000_000], delimiter), delimiter)
    ]
    if (header := _best_header(possible, key_column)) is None:
        raise _no_header(file, possible, key_column)
    # A lone column shows no delimiter, so whatever its cells hold is text.
    delimiter = "\x1f" if len(header.names) == 1 else header.delimiter
    # Spreadsheets quote a TSV file's cells, but most programs leave quotation marks as they are.
    bare = suffix_of(file.name) == ".tsv" and any(
        isinstance(cells, str) for _, cells in _csv_records(text, delimiter)
    )
    yield from _rows(file, header, _csv_records(text, delimiter, quoted=not bare), "line")


def xlsx_rows(file: Readable, key_column: Names) -> PlacedRows:
    """Those of every visible sheet that has the key column."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(read_archive(file), read_only=True, data_only=True)
    unused: list[_Header] | None = []
    for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
        # Some programs state a sheet's size wrongly, which would cut it short.
        sheet.reset_dimensions()
        possible = _possible_headers(_sheet_records(sheet))
        if header := _best_header(possible, key_column):
            unused = None
            yield from _rows(file, header, _sheet_records(sheet), f"sheet {sheet.title!r}, row")
        elif unused is not None:
            unused += possible
    if unused is not None:
        raise _no_header(file, unused, key_column)


def _sheet_records(sheet: Any) -> Iterator[_Record]:
    from openpyxl.utils.escape import unescape

    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(cell is not None for cell in cells):
            yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
