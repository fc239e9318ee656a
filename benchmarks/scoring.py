"""ROUGE-L as published work on FairytaleQA reports it."""

import statistics
from collections.abc import Sequence

from rouge_score.rouge_scorer import RougeScorer


def rouge_l(predictions: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
    """Stemmed F1 for each prediction, against the best of its references."""
    scorer = RougeScorer(["rougeL"], use_stemmer=True)
    return [
        scorer.score_multi(targets, prediction)["rougeL"].fmeasure
        for prediction, targets in zip(predictions, references, strict=True)
    ]


def mean_with_error(values: Sequence[float]) -> str:
    error = statistics.stdev(values) / len(values) ** 0.5
    return f"{statistics.mean(values):.3f} ± {error:.3f}"
