"""`evaluate`: gather every system's predictions, score them, report."""

import sys
from collections.abc import Sequence
from pathlib import Path

from skillqg.batch.placement import Where
from skillqg.cli.display import print_tables, progress_bar
from skillqg.engine.hardware import choose_device
from skillqg.engine.memory import keep_freed_memory
from skillqg.evaluation.catalogue import choose_metrics
from skillqg.evaluation.predictions import job_for, predict, predictions_in, requests_for
from skillqg.evaluation.references import References
from skillqg.evaluation.report import Report, make_report
from skillqg.evaluation.saving import ReportFiles
from skillqg.evaluation.tables import LEGEND, metric_table, question_word_tables
from skillqg.options import ModelOptions
from skillqg.reports import system_names


def print_report(report: Report) -> None:
    scores = [metric_table(report, metric) for metric in report.metrics]
    print_tables([*scores, *question_word_tables(report)], LEGEND)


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
    task, names = references.task, system_names([*models, *map(str, files)])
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
