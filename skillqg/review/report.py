"""A study's figures."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from skillqg.review.items import Origin
from skillqg.review.statistics import Agreement, Share, Unit, agreement, share, sign_test
from skillqg.review.store import Plan, Store
from skillqg.review.tasks import FORMS, GRADE_OF, NO_SKILL, SIDES, TIE, YES, Grade, Task
from skillqg.review.verdicts import Verdict, verdicts
from skillqg.skills import Skill
from skillqg.text.words import overlap_f1, question_word

# A system's verdicts on one aspect, each with the system's part in the item.
Credited = Sequence[tuple[Verdict, Origin]]


class Progress(BaseModel):
    items: int
    # Items with any answer, and the items that each rater has finished.
    judged: int
    finished: dict[str, int]
    # Items on which raters differ, and those of them that are not settled in full.
    disputed: int
    unsettled: int


class Comparison(BaseModel):
    """Of a system with the baseline."""

    wins: Share
    ties: Share
    losses: Share
    p_value: float


class Quality(BaseModel):
    grades: dict[Grade, Share]
    categories: dict[str, Share]
    good_by_question_word: dict[str, Share]


class Skills(BaseModel):
    # Of the questions that had an intended skill: overall, and by that skill.
    accuracy: Share | None
    accuracy_by_skill: dict[Skill, Share]
    chosen: dict[str, Share]
    # Means over items: the sentences that a rater marked, and their F1 with the system's.
    evidence_sentences: float | None
    evidence_f1: float | None


class Report(BaseModel):
    """Results are by system, and leave out what nobody has judged yet."""

    format_version: Literal[1] = 1
    plan: Plan
    progress: dict[Task, Progress] = {}
    compare: dict[str, dict[str, Comparison]] = {}
    quality: dict[str, Quality] = {}
    skill: dict[str, Skills] = {}
    knowledge: dict[str, dict[str, Share]] = {}
    agreement: dict[str, Agreement] = {}


def make_report(store: Store) -> Report:
    report, found = Report(plan=store.plan), list(verdicts(store))
    for task in store.plan.tasks:
        of_task = [each for each in found if each.item.task is task]
        report.progress[task] = _progress(store, task, of_task)
        for aspect in FORMS[task].aspects:
            of_aspect = [each for each in of_task if each.aspect == aspect.name]
            for label, units in _units(task, aspect.name, of_aspect):
                report.agreement[label] = agreement(units)
            _add_results(report, task, aspect.name, of_aspect)
    return report


def _add_results(report: Report, task: Task, aspect: str, found: Sequence[Verdict]) -> None:
    for position, system in enumerate(each.name for each in report.plan.systems):
        credited = [
            (v, origin) for v in found for origin in v.item.origins if origin.system == system
        ]
        if not credited:
            continue
        if task is Task.QUALITY:
            report.quality[system] = _quality(credited)
        elif task is Task.SKILL:
            report.skill[system] = _skills(credited)
        elif task is Task.KNOWLEDGE:
            report.knowledge.setdefault(system, {})[aspect] = _share_of(credited, YES)
        elif position > 0:
            report.compare.setdefault(system, {})[aspect] = _comparison(credited)


def _progress(store: Store, task: Task, found: Sequence[Verdict]) -> Progress:
    finished: Counter[str] = Counter()
    for number, by_rater in store.judgements().items():
        if store.items[number].task is task:
            finished.update({r: int(not FORMS[task].missing(each)) for r, each in by_rater.items()})
    return Progress(
        items=store.item_counts()[task],
        judged=len({each.number for each in found}),
        finished=dict(sorted(finished.items())),
        disputed=len({each.number for each in found if each.is_disputed}),
        unsettled=len({each.number for each in found if each.is_disputed and not each.settled}),
    )


def _units(task: Task, aspect: str, found: Sequence[Verdict]) -> Iterator[tuple[str, list[Unit]]]:
    """The labellings on which agreement is measured, from the raters' own answers."""
    yield aspect, [each.votes for each in found]
    if task is Task.QUALITY:
        grades = [{rater: GRADE_OF[vote] for rater, vote in each.votes.items()} for each in found]
        yield "grade", list(grades)
        yield "good_or_not", [{r: g is Grade.GOOD for r, g in each.items()} for each in grades]
    if task is Task.SKILL:
        sentences: list[Unit] = [
            {rater: sentence in marked for rater, marked in each.evidence.items()}
            for each in found
            for sentence in range(len(each.item.shown.sentences))
        ]
        yield "evidence_sentences", sentences


def _share_of(credited: Credited, *values: str) -> Share:
    return share([verdict.credit(*values) for verdict, _ in credited])


def _comparison(credited: Credited) -> Comparison:
    sides = [(verdict, verdict.item.origins.index(origin)) for verdict, origin in credited]
    wins = [verdict.credit(SIDES[side]) for verdict, side in sides]
    losses = [verdict.credit(SIDES[1 - side]) for verdict, side in sides]
    margins = [won - lost for won, lost in zip(wins, losses, strict=True)]
    return Comparison(
        wins=share(wins),
        ties=_share_of(credited, TIE),
        losses=share(losses),
        p_value=sign_test(sum(each > 0 for each in margins), sum(each < 0 for each in margins)),
    )


def _quality(credited: Credited) -> Quality:
    members = {grade: [name for name, of in GRADE_OF.items() if of is grade] for grade in Grade}
    by_word = defaultdict(list)
    for verdict, _ in credited:
        word = question_word(verdict.item.shown.sides[0].question)
        by_word[word].append(verdict.credit(*members[Grade.GOOD]))
    return Quality(
        grades={grade: _share_of(credited, *names) for grade, names in members.items()},
        categories={name: _share_of(credited, name) for name in GRADE_OF},
        good_by_question_word={word: share(each) for word, each in sorted(by_word.items())},
    )


def _skills(credited: Credited) -> Skills:
    hits = {s: [v.credit(s) for v, origin in credited if origin.skill is s] for s in Skill}
    all_hits = [hit for each in hits.values() for hit in each]
    marked = [(v.evidence.values(), origin.evidence) for v, origin in credited if v.evidence]
    lengths = [fmean(map(len, by_raters)) for by_raters, _ in marked]
    overlaps = [
        fmean(overlap_f1(list(map(str, each)), list(map(str, given))) for each in by_raters)
        for by_raters, given in marked
        if given
    ]
    return Skills(
        accuracy=share(all_hits) if all_hits else None,
        accuracy_by_skill={skill: share(each) for skill, each in hits.items() if each},
        chosen={str(name): _share_of(credited, name) for name in (*Skill, NO_SKILL)},
        evidence_sentences=fmean(lengths) if lengths else None,
        evidence_f1=fmean(overlaps) if overlaps else None,
    )
