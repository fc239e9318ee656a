"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skillqg import defaults
from skillqg.cli.parameters import (
    Address,
    Beams,
    Device,
    Overwrite,
    Precision,
    Seed,
    Workers,
    listed,
)
from skillqg.errors import require_package


def evaluate(
    data: Annotated[
        Path, Argument(help="References: a table, a SQuAD file, or FairytaleQA's folder.")
    ],
    task: Annotated[
        str, Option(help="ask, answer, or questions: asking without an answer.")
    ] = "ask",
    model: Annotated[
        list[str] | None, Option(help="A model to score; repeat it to compare.")
    ] = None,
    predictions: Annotated[
        list[Path] | None, Option(help="A file of any system's predictions; may be repeated.")
    ] = None,
    metrics: Annotated[
        list[str] | None, Option(help="Names, separated by commas. Default: all of the task's.")
    ] = None,
    sample: Annotated[
        int | None, Option(min=1, help="Score a fixed random sample of this many passages.")
    ] = None,
    split: Annotated[str, Option(help="Of a data set that has splits.")] = "test",
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .json or .html file, or a folder for both."),
    ] = None,
    overwrite: Overwrite = False,
    beams: Beams = None,
    seed: Seed = 0,
    device: Device = "auto",
    precision: Precision = "auto",
    workers: Workers = None,
    address: Address = None,
) -> None:
    """Score models or predictions, overall and by skill, and compare them."""
    require_package("sacrebleu", extra="evaluate")
    from skillqg.batch.placement import Where
    from skillqg.cli.scoring import run_evaluate
    from skillqg.datasets.sources import Source
    from skillqg.evaluation.catalogue import EvaluationTask
    from skillqg.evaluation.references import References
    from skillqg.evaluation.saving import ReportFiles
    from skillqg.options import ModelOptions
    from skillqg.settings import one_of

    options = ModelOptions.checked(dict(beams=beams, seed=seed, device=device, precision=precision))
    chosen = EvaluationTask(one_of("task", task, list(EvaluationTask)))
    usual = "discourse" if chosen is EvaluationTask.QUESTIONS else defaults.MODEL
    run_evaluate(
        options,
        Where(workers, address),
        References(Source.at(data, split), chosen, sample),
        model or ([] if predictions else [usual]),
        predictions or [],
        listed(metrics),
        ReportFiles(output, overwrite) if output else None,
    )
