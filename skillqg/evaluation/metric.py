"""What a metric is: numbers for each prediction, which add up to a figure for any set of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skillqg.skills import Skill

Array = NDArray[np.float64]


class Item(NamedTuple):
    passage: str
    prediction: str
    references: tuple[str, ...]
    skill: Skill


class Metric(NamedTuple):
    label: str
    # [items, statistics]. It gets all systems' items at once, which share passages.
    statistics: Callable[[Sequence[Item]], Array]
    # Summed statistics [sets, statistics] to a figure for each set.
    figure: Callable[[Array], Array]


def mean_of(label: str, scores: Callable[[Sequence[Item]], Sequence[float]]) -> Metric:
    return Metric(
        label,
        lambda items: np.array([(score, 1.0) for score in scores(items)]),
        lambda sums: sums[:, 0] / np.maximum(sums[:, 1], 1),
    )


def mean_of_best(label: str, score: Callable[[str, str], float]) -> Metric:
    """`score(prediction, reference)`, against the best of each item's references."""
    return mean_of(
        label,
        lambda items: [max(score(i.prediction, each) for each in i.references) for i in items],
    )
