"""`evaluate`: gather every system's predictions, score them, report."""

import sys
from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Column, Table

from skillqg.batch.placement import Where
from skillqg.cli.display import printable, progress_bar
from skillqg.engine.hardware import choose_device
from skillqg.engine.memory import keep_freed_memory
from skillqg.errors import SkillQGError
from skillqg.evaluation.catalogue import choose_metrics
from skillqg.evaluation.predictions import job_for, predict, predictions_in, requests_for
from skillqg.evaluation.references import References
from skillqg.evaluation.report import Report, make_report
from skillqg.evaluation.saving import ReportFiles
from skillqg.evaluation.tables import LEGEND, metric_table, question_word_tables
from skillqg.options import ModelOptions


def print_report(report: Report) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000
    for each in (*(metric_table(report, m) for m in report.metrics), *question_word_tables(report)):
        # A narrow terminal wraps a figure; cutting it short would hide digits.
        columns = (Column(name, overflow="fold") for name in (each.title, *each.header[1:]))
        table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for row in each.rows:
            table.add_row(*map(printable, row))
        console.print(table, "")
    console.print(LEGEND)


def _names(given: Sequence[str]) -> list[str]:
    """Short names where they differ, and otherwise the systems as they were given."""
    for names in ([Path(each).stem for each in given], list(given)):
        if len(set(names)) == len(names):
            return names
    raise SkillQGError("a model or predictions file is named twice")


def run_evaluate(
    shared: ModelOptions,
    where: Where,
    references: References,
    models: Sequence[str],
    files: Sequence[Path],
    metric_names: Sequence[str],
    reports: ReportFiles | None,
) -> None:
    keep_freed_memory()
    task, names = references.task, _names([*models, *map(str, files)])
    metrics = choose_metrics(task, metric_names, choose_device(shared.device))
    given = [references.read(file) for file in files]
    options = [shared.model_copy(update={"model": model}) for model in models]
    for each in options:
        job_for(task).check(each)
    kept = [reports.predictions_file(*each) if reports else None for each in enumerate(models, 1)]
    requests, made = requests_for(task, references.examples), []
    for each, file in zip(options, kept, strict=True):
        with progress_bar("rows", len(requests)) as advance:
            rows = predict(task, requests, each, where.workers, where.address, advance)
        if file:
            file.write([rows])
        made.append(predictions_in(rows, task))
    report = make_report(
        task,
        references.title,
        references.examples,
        dict(zip(names, made + given, strict=True)),
        metrics,
        lambda label: print(f"scoring {label}", file=sys.stderr),
    )
    if reports:
        reports.write(report)
    print_report(report)
