"""A report as tables of text, which the terminal and the page both show."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from skillqg.reports import Table
from skillqg.review.report import Report
from skillqg.review.statistics import Share
from skillqg.review.tasks import FORMS, GRADE_OF, NO_SKILL, Grade, Task
from skillqg.skills import Skill

LEGEND = (
    "Brackets hold 95% intervals, and parentheses the number of items. An unsettled item is split"
    " between its raters' answers. Agreement is from the raters' own answers, before settling."
)
_NOTHING = "–"


def _interval(share: Share | None) -> str:
    return (
        f"{share.value:.1%} [{100 * share.low:.0f}, {100 * share.high:.0f}]" if share else _NOTHING
    )


def _counted(share: Share | None) -> str:
    return f"{share.value:.1%} ({share.items:,})" if share else _NOTHING


def _number(value: float | None, form: str = ".3f") -> str:
    return _NOTHING if value is None else format(value, form)


def _label(name: str) -> str:
    return name.replace("_", " ")


def _by_system(title: str, columns: Iterable[str], rows: Mapping[str, Iterable[str]]) -> Table:
    return Table(title, ["system", *map(_label, columns)], [[n, *row] for n, row in rows.items()])


def _percents(shares: Mapping[Any, Share]) -> list[str]:
    return [f"{each.value:.1%}" for each in shares.values()]


def _systems(report: Report) -> Iterator[Table]:
    baseline, *others = report.plan.systems
    columns = ["different_pairs", "identical_pairs"] if Task.COMPARE in report.plan.tasks else []
    rows = {baseline.name: [f"{baseline.rows:,}", *(_NOTHING for _ in columns)]}
    rows |= {each.name: [f"{getattr(each, n):,}" for n in ("rows", *columns)] for each in others}
    yield _by_system("Systems", ["rows", *columns], rows)


def _progress(report: Report) -> Iterator[Table]:
    tasks = report.progress
    counts = ["items", "judged", "disputed", "unsettled"]
    rows = [[task, *(f"{getattr(each, n):,}" for n in counts)] for task, each in tasks.items()]
    yield Table("Progress", ["task", *counts], rows)
    raters = sorted({rater for each in tasks.values() for rater in each.finished})
    rows = [[r, *(f"{each.finished.get(r, 0):,}" for each in tasks.values())] for r in raters]
    yield Table("Items finished", ["rater", *tasks], rows)


def _compare(report: Report) -> Iterator[Table]:
    baseline, *others = report.plan.systems
    for system in others:
        title = f"{system.name} against {baseline.name}"
        rows = [
            [
                aspect,
                f"{each.wins.items:,}",
                *map(_interval, (each.wins, each.ties, each.losses)),
                "<0.001" if each.p_value < 0.001 else _number(each.p_value),
            ]
            for aspect, each in report.compare.get(system.name, {}).items()
        ]
        yield Table(title, ["aspect", "pairs", "wins", "ties", "losses", "sign test p"], rows)


def _quality(report: Report) -> Iterator[Table]:
    systems = report.quality.items()
    grades = {
        name: [f"{each.grades[Grade.GOOD].items:,}", *map(_interval, each.grades.values())]
        for name, each in systems
    }
    yield _by_system("Quality", ["questions", *Grade], grades)
    yield _by_system("Categories", GRADE_OF, {n: _percents(each.categories) for n, each in systems})
    found = sorted({word for _, each in systems for word in each.good_by_question_word})
    good = {n: [_counted(each.good_by_question_word.get(w)) for w in found] for n, each in systems}
    yield _by_system("Good questions, by question word", found, good)


def _skill(report: Report) -> Iterator[Table]:
    systems = report.skill.items()
    accuracy = {
        name: [_interval(each.accuracy), *(_counted(each.accuracy_by_skill.get(s)) for s in Skill)]
        for name, each in systems
        if each.accuracy
    }
    yield _by_system("Skill accuracy, by intended skill", ["all", *Skill], accuracy)
    chosen = {name: _percents(each.chosen) for name, each in systems}
    yield _by_system("Skills that raters chose", [*Skill, NO_SKILL], chosen)
    evidence = {
        name: [_number(each.evidence_sentences, ".1f"), _number(each.evidence_f1)]
        for name, each in systems
    }
    yield _by_system("Evidence", ["sentences marked", "F1 with the system's"], evidence)


def _knowledge(report: Report) -> Iterator[Table]:
    aspects = [aspect.name for aspect in FORMS[Task.KNOWLEDGE].aspects]
    rows = {
        name: [
            f"{max(share.items for share in each.values()):,}",
            *(_interval(each.get(aspect)) for aspect in aspects),
        ]
        for name, each in report.knowledge.items()
    }
    yield _by_system("Knowledge", ["items", *aspects], rows)


def _agreement(report: Report) -> Iterator[Table]:
    rows = [
        [
            _label(name),
            f"{each.units:,}",
            _number(each.observed, ".1%"),
            *map(_number, (each.alpha, each.kappa)),
        ]
        for name, each in report.agreement.items()
        if each.units
    ]
    yield Table("Agreement", ["on", "units", "observed", "Krippendorff's α", "Cohen's κ"], rows)


def report_tables(report: Report) -> list[Table]:
    parts = (_systems, _progress, _compare, _quality, _skill, _knowledge, _agreement)
    return [table for part in parts for table in part(report) if table.rows]
