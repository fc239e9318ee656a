"""Parquet."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from skillqg.export.jsonl import to_text
from skillqg.records import Row
from skillqg.spool import spooled

_ROWS_PER_GROUP = 8192


def _groups(batches: Iterable[Sequence[Row]]) -> Iterator[list[Row]]:
    group: list[Row] = []
    for batch in batches:
        group += batch
        if len(group) >= _ROWS_PER_GROUP:
            yield group
            group = []
    if group:
        yield group


def _widened(known: pa.DataType, values: Sequence[object]) -> pa.DataType | None:
    """The type that holds both `known` and `values`, if there is one."""
    try:
        schemas = [pa.schema({"column": kind}) for kind in (known, pa.array(values).type)]
        unified = pa.unify_schemas(schemas, promote_options="permissive")
        # Arrow has types that Parquet lacks, such as that of an empty object.
        pq.write_table(unified.empty_table(), pa.BufferOutputStream())
        return unified.field(0).type
    except (pa.ArrowException, OverflowError):
        return None


def infer_schema(groups: Iterable[Sequence[Row]]) -> pa.Schema:
    """One type for each column over all rows. A column of mixed kinds becomes text."""
    types: dict[str, pa.DataType | None] = {}
    for group in groups:
        for column in {column: None for row in group for column in row}:
            if (known := types.get(column, pa.null())) is not None:
                types[column] = _widened(known, [row.get(column) for row in group])
    return pa.schema(
        {column: pa.string() if kind is None else kind for column, kind in types.items()}
    )


def as_table(rows: Sequence[Row], schema: pa.Schema) -> pa.Table:
    columns = {name: [row.get(name) for row in rows] for name in schema.names}
    for field in schema:
        if field.type == pa.string():
            columns[field.name] = list(map(to_text, columns[field.name]))
    return pa.table(columns, schema)


def write_parquet(path: Path, batches: Iterable[Sequence[Row]], schema: pa.Schema | None) -> None:
    with spooled(_groups(batches)) as groups:
        schema = schema or infer_schema(groups)
        with pq.ParquetWriter(path, schema) as writer:
            for group in groups:
                writer.write_table(as_table(group, schema))
