"""Rows of a table in any format."""

from collections.abc import Callable, Iterator

import pyarrow.parquet as pq

from skillqg.corpus.contents import Readable, opened, reading, require_suffix
from skillqg.corpus.formats.json_rows import json_lines_rows, json_rows
from skillqg.corpus.formats.sheets import csv_rows, xlsx_rows
from skillqg.corpus.huggingface import DataSet
from skillqg.corpus.rows import Names, PlacedRows, TableRow


def _parquet_rows(file: Readable, key_column: Names) -> PlacedRows:
    with opened(file) as stream, pq.ParquetFile(stream, buffer_size=1 << 20) as table:
        batches = table.iter_batches(1024, use_threads=False)
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield f"row {number}", row


_READERS: dict[str, Callable[[Readable, Names], PlacedRows]] = {
    ".jsonl": json_lines_rows,
    ".ndjson": json_lines_rows,
    ".json": json_rows,
    ".csv": csv_rows,
    ".tsv": csv_rows,
    ".xlsx": xlsx_rows,
    ".parquet": _parquet_rows,
}
TABLE_SUFFIXES = tuple(_READERS)
# A spreadsheet saves its unused lines as rows of empty cells.
SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")


def read_table(file: Readable | DataSet, key_column: Names) -> Iterator[TableRow]:
    """Every row, blank lines aside. A sheet's header is the line that has `key_column`."""
    with reading(file):
        if isinstance(file, DataSet):
            yield from file.rows()
            return
        rows = _READERS[require_suffix(file, TABLE_SUFFIXES)](file, key_column)
        for number, (place, row) in enumerate(rows, 1):
            values, fault = ({}, row) if isinstance(row, str) else (row, None)
            yield TableRow(f"{file}, {place}", number, values, fault)


def read_column(file: Readable, column: str) -> list[str]:
    return [row.text([column]) for row in read_table(file, [column])]
