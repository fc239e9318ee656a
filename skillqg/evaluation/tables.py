"""A report as tables of text, which the terminal and the web page both show."""

from collections.abc import Iterator

from skillqg.evaluation.bootstrap import Difference, Estimate
from skillqg.evaluation.catalogue import SKILL_ACCURACY
from skillqg.evaluation.report import Report
from skillqg.reports import Table

LEGEND = (
    "Brackets hold 95% intervals, from resampling passages. * marks a difference with p < 0.05."
)
_SIGNIFICANT = 0.05


def _figure(estimate: Estimate) -> str:
    sign = "+" if isinstance(estimate, Difference) else ""
    value, low, high = (f"{n:{sign}.3f}" for n in (estimate.value, estimate.low, estimate.high))
    significant = isinstance(estimate, Difference) and estimate.p_value < _SIGNIFICANT
    return f"{value} [{low}, {high}]{' *' * significant}"


def metric_table(report: Report, metric: str) -> Table:
    first, *others = report.systems
    lines: list[tuple[str, dict[str, Estimate] | dict[str, Difference]]] = []
    lines += [(system.name, system.scores[metric]) for system in report.systems]
    lines += [(f"{each.name} − {first.name}", each.differences[metric]) for each in others]
    if metric == SKILL_ACCURACY:
        lines.append(("the classifier, on the references", report.classifier_accuracy))
    header = ["", *(f"{group} ({count:,})" for group, count in report.rows.items())]
    return Table(metric, header, [[name, *map(_figure, row.values())] for name, row in lines])


def question_word_tables(report: Report) -> Iterator[Table]:
    """One table, or none where the predictions are not questions."""
    found = list(dict.fromkeys(word for each in report.systems for word in each.question_words))
    rows = []
    for each in report.systems:
        counts = [each.predictions, each.scored, *(each.question_words.get(w, 0) for w in found)]
        rows.append([each.name, *(f"{count:,}" for count in counts)])
    if found:
        yield Table("Questions", ["", "all", "scored", *found], rows)
