"""The arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

from skillqg.defaults import BEAMS, CANDIDATE_BEAMS

Inputs = Annotated[
    list[str],
    Argument(help="Documents or tables: files, folders, patterns, s3:// or hf:// addresses, or -."),
]
TextColumn = Annotated[str | None, Option(help="A table's text column. Default: text.")]
IdColumn = Annotated[str | None, Option(help="A table's id column. Default: id.")]
Skills = Annotated[
    list[str] | None,
    Option(help="Any of remember,understand,analyze,create,evaluate. Default: all."),
]
_OUTPUT = "A .jsonl, .csv or .parquet file, or a folder for a run that resumes; s3:// too."
OutputOrPrint = Annotated[str | None, Option("--output", "-o", help=f"{_OUTPUT} Default: print.")]
Output = Annotated[str, Option("--output", "-o", help=_OUTPUT)]
Rows = Annotated[list[str], Argument(help="Tables: files, folders, patterns or s3:// addresses.")]
KeepDuplicates = Annotated[
    bool, Option("--keep-duplicates", help="Keep passages that repeat another, wholly or nearly.")
]
ShardSize = Annotated[
    int | None, Option(min=1, help="Passages or rows in a shard. Default: by the device.")
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Count the input and estimate the time; write nothing.")
]
GpusPerWorker = Annotated[float, Option(help="A fraction lets several workers share a GPU.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output file if it exists.")]
Model = Annotated[str, Option(help="A bundled model's name, a model folder or its s3:// prefix.")]
SkillModel = Annotated[str, Option(help="The skill extractor, named as --model is.")]
AnswerModel = Annotated[str, Option(help="Does the tasks that --model was not trained for.")]
Verifier = Annotated[str, Option(help="The model that scores each pair.")]
Beams = Annotated[
    int | None,
    Option(help=f"1 is greedy search. Default: {BEAMS}, or {CANDIDATE_BEAMS} for verified pairs."),
]
Seed = Annotated[int, Option(help="Another seed draws other samples.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
Precision = Annotated[str, Option(help="auto, int8, bf16 or fp32.")]
Host = Annotated[str, Option(help="Any but a loopback address needs a key in SKILLQG_API_KEY.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")]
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
