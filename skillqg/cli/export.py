"""The `export` command."""

from typing import Annotated

from typer import Argument, Option, echo

from skillqg.cli.parameters import Overwrite


def export(
    run: Annotated[
        str, Argument(help="An output file of generate, why or ask, or a run's folder; also s3://.")
    ],
    output: Annotated[
        str, Option("--output", "-o", help="A file, a folder or a .zip; also s3://.")
    ],
    format: Annotated[
        str | None,
        Option(
            help="For ML: squad, chat, hf, beir, ragas, jsonl, parquet. For teaching: csv, xlsx, "
            "qti, gift, anki, worksheet. Default: by the output's ending."
        ),
    ] = None,
    split: Annotated[
        str | None, Option(help="Shares of train, validation and test, by document: 80,10,10.")
    ] = None,
    seed: Annotated[int, Option(help="Another seed gives another split.")] = 0,
    max_grade: Annotated[
        float | None, Option(min=0, help="Leave out questions above this reading grade.")
    ] = None,
    title: Annotated[
        str | None, Option(help="Of the quiz, deck or dataset. Default: RUN's name.")
    ] = None,
    passages: Annotated[
        bool, Option(help="Show the passage with its questions in quizzes and chat prompts.")
    ] = True,
    overwrite: Overwrite = False,
) -> None:
    """Write a run or an output file as a training set, a test set or a quiz."""
    from skillqg.cli.display import printable, summary_lines
    from skillqg.export.run import Export, ExportOptions

    options = ExportOptions(format, split, seed, max_grade, title, passages, overwrite)
    job = Export(run, output, options)
    if job.records.unfinished:
        warning = f"warning: {run} has not finished; exporting the questions that it has so far"
        echo(printable(warning), err=True)
    job.write()
    files = ", ".join(map(str, job.destination.locations))
    total = job.written.total()
    lines = [printable(f"{total:,} question(s) as {job.format.label}, written to {files}")]
    if split:
        sizes = ", ".join(f"{name} {count:,}" for name, count in job.written.items())
        lines.append(f"  split by document: {sizes}")
    lines += [f"  left out {count:,}: {reason}" for reason, count in job.left_out.items()]
    echo("\n".join(summary_lines(job.records.tally, "\n".join(lines))), err=True)
