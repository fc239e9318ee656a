"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Inputs = Annotated[list[Path], Argument(help=".txt, .jsonl, .csv or .parquet files, or folders.")]
TextColumn = Annotated[str | None, Option(help="A table's text column. Default: text.")]
IdColumn = Annotated[str | None, Option(help="A table's id column. Default: id.")]
Skills = Annotated[
    list[str] | None,
    Option(help="Any of remember,understand,analyze,create,evaluate. Default: all."),
]
OutputOrPrint = Annotated[
    Path | None, Option("--output", "-o", help="A .jsonl, .csv or .parquet file. Default: print.")
]
Rows = Annotated[Path, Argument(help="A .jsonl, .csv or .parquet file.")]
Output = Annotated[Path, Option("--output", "-o", help="A .jsonl, .csv or .parquet file.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output file if it exists.")]
Model = Annotated[str, Option(help="A bundled model's name, or a model folder.")]
Beams = Annotated[int, Option(help="Beam width; 1 is greedy search.")]
Seed = Annotated[int, Option(help="Another seed draws other samples.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
Precision = Annotated[str, Option(help="auto, int8, bf16 or fp32.")]
Address = Annotated[
    str | None, Option(help="A Ray head's HOST:PORT, or auto. Default: a private Ray.")
]
Workers = Annotated[
    int | None,
    Option(min=0, help="Ray workers; 0 stays in this process. Default: by the input's size."),
]


def listed(values: list[str] | None) -> list[str]:
    """The values of an option that may be repeated, or hold several between commas."""
    return [each.strip() for value in values or () for each in value.split(",") if each.strip()]
