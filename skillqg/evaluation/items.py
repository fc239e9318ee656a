"""Pairing predictions with their references."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from scipy.optimize import linear_sum_assignment

from skillqg.datasets.example import Example
from skillqg.evaluation.catalogue import EvaluationTask
from skillqg.evaluation.metric import Item
from skillqg.evaluation.overlap import rouge_l


class Prediction(NamedTuple):
    passage: str
    text: str


def pair_up(
    task: EvaluationTask, examples: Sequence[Example], predictions: Sequence[Prediction]
) -> list[Item]:
    """The task `questions` has any number of predictions a passage, and the others one a row."""
    if task is EvaluationTask.QUESTIONS:
        return _matched(examples, predictions)
    return [
        Item(
            each.passage,
            prediction.text.strip(),
            (each.question,) if task is EvaluationTask.ASK else (each.answer, *each.other_answers),
            each.skill,
        )
        for each, prediction in zip(examples, predictions, strict=True)
    ]


def _matched(examples: Sequence[Example], predictions: Sequence[Prediction]) -> list[Item]:
    """In each passage, the one-to-one matching with the most ROUGE-L. The rest go unscored."""
    references, questions = defaultdict(list), defaultdict(list)
    for example in examples:
        references[example.passage].append(example)
    for passage, text in predictions:
        questions[passage].append(text)
    items = []
    for passage, own in references.items():
        # Writing nothing for a passage must cost something.
        asked = questions[passage] or [""]
        scores = [[rouge_l(text, each.question) for each in own] for text in asked]
        for row, column in zip(*linear_sum_assignment(scores, maximize=True), strict=True):
            items.append(Item(passage, asked[row], (own[column].question,), own[column].skill))
    return items
