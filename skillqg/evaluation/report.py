"""Every metric for every system, overall and by skill."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from skillqg.datasets.example import Example, passages_of
from skillqg.evaluation.bootstrap import Difference, Estimate, Resampled, resample
from skillqg.evaluation.catalogue import SKILL_ACCURACY, EvaluationTask
from skillqg.evaluation.items import Prediction, pair_up
from skillqg.evaluation.metric import Array, Item, Metric
from skillqg.skills import Skill
from skillqg.text.words import question_word

OVERALL = "all"


class SystemReport(BaseModel):
    name: str
    # They differ where questions are matched: those left over are not scored.
    predictions: int = 0
    scored: int = 0
    # By metric, and then by skill or "all".
    scores: dict[str, dict[str, Estimate]] = {}
    # Paired differences from the first system.
    differences: dict[str, dict[str, Difference]] = {}
    question_words: dict[str, int] = {}


class Report(BaseModel):
    format_version: Literal[1] = 1
    task: EvaluationTask
    data: str
    # Reference rows, by skill or "all".
    rows: dict[str, int]
    systems: list[SystemReport]
    # How often the classifier behind skill accuracy is right about the reference questions.
    classifier_accuracy: dict[str, Estimate] = {}

    @property
    def metrics(self) -> list[str]:
        return list(self.systems[0].scores)


def _resampled(
    metric: Metric,
    items: Sequence[Item],
    statistics: Array,
    groups: Mapping[str, Sequence[Example]],
) -> dict[str, Resampled]:
    found = {}
    for group, examples in groups.items():
        place = {passage: n for n, passage in enumerate(passages_of(examples))}
        by_passage = np.zeros((len(place), statistics.shape[1]))
        for item, row in zip(items, statistics, strict=True):
            if group in (OVERALL, item.skill):
                by_passage[place[item.passage]] += row
        found[group] = resample(metric, by_passage)
    return found


def make_report(
    task: EvaluationTask,
    data: str,
    examples: Sequence[Example],
    predictions: Mapping[str, Sequence[Prediction]],
    metrics: Sequence[Metric],
    announce: Callable[[str], None] = lambda _: None,
) -> Report:
    groups: dict[str, Sequence[Example]] = {OVERALL: examples}
    groups |= {str(s): own for s in Skill if (own := [e for e in examples if e.skill is s])}
    items = [pair_up(task, examples, own) for own in predictions.values()]
    systems = [SystemReport(name=name) for name in predictions]
    rows = {group: len(own) for group, own in groups.items()}
    report = Report(task=task, data=data, rows=rows, systems=systems)
    for metric in metrics:
        announce(metric.label)
        scored = list(items)
        if metric.label == SKILL_ACCURACY:
            scored.append(
                pair_up(task, examples, [Prediction(e.passage, e.question) for e in examples])
            )
        statistics = metric.statistics([item for own in scored for item in own])
        parts = np.split(statistics, np.cumsum([len(own) for own in scored[:-1]], dtype=int))
        results = [_resampled(metric, *each, groups) for each in zip(scored, parts, strict=True)]
        if metric.label == SKILL_ACCURACY:
            report.classifier_accuracy = {g: each.estimate() for g, each in results.pop().items()}
        for system, result in zip(report.systems, results, strict=True):
            system.scores[metric.label] = {g: each.estimate() for g, each in result.items()}
            if result is not results[0]:
                system.differences[metric.label] = {
                    g: result[g].minus(results[0][g]) for g in groups
                }
    for system, written, paired in zip(report.systems, predictions.values(), items, strict=True):
        system.predictions, system.scored = len(written), len(paired)
        if task is not EvaluationTask.ANSWER:
            counts = Counter(question_word(each.text) for each in written)
            system.question_words = dict(counts.most_common())
    return report
