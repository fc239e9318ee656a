"""A report as one web page with charts, which loads nothing from outside."""

import math
from pathlib import Path
from typing import NamedTuple

import jinja2

from skillqg.evaluation.report import Report
from skillqg.evaluation.tables import LEGEND, metric_table, question_word_tables

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c8c", "#c9bb1e")
_TICKS = 5
# The part of a group's width that its bars fill.
_FILLED = 0.8


class Bar(NamedTuple):
    """Positions are shares of the plot: x from the left, and the others from the top."""

    title: str
    colour: str
    x: float
    width: float
    top: float
    bottom: float
    low: float
    high: float


class Chart(NamedTuple):
    bars: list[Bar]
    ticks: list[tuple[str, float]]


def _chart(report: Report, metric: str) -> Chart:
    estimates = [each for system in report.systems for each in system.scores[metric].values()]
    least, most = min(0, *(e.low for e in estimates)), max(0, *(e.high for e in estimates))
    rough = (most - least or 1) / _TICKS
    unit = 10 ** math.floor(math.log10(rough))
    step = unit * next(factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    lowest = math.floor(least / step)
    highest = max(math.ceil(most / step), lowest + 1)

    def y(value: float) -> float:
        return float((highest - value / step) / (highest - lowest))

    width = _FILLED / len(report.rows) / len(report.systems)
    bars = [
        Bar(
            f"{system.name}, {group}: {each.value:.3f}",
            _COLOURS[rank % len(_COLOURS)],
            (place + (1 - _FILLED) / 2) / len(report.rows) + rank * width,
            width,
            *(y(max(each.value, 0)), y(min(each.value, 0)), y(each.low), y(each.high)),
        )
        for rank, system in enumerate(report.systems)
        for place, (group, each) in enumerate(system.scores[metric].items())
    ]
    return Chart(bars, [(f"{n * step:g}", y(n * step)) for n in range(lowest, highest + 1)])


def render_page(report: Report) -> str:
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    sections = [(metric_table(report, each), _chart(report, each)) for each in report.metrics]
    return template.render(
        report=report,
        colours=_COLOURS,
        legend=LEGEND,
        sections=[*sections, *((table, None) for table in question_word_tables(report))],
    )
