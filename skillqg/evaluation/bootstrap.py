"""Intervals from resampling passages. Rows of one passage are alike, so they are drawn together."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from skillqg.evaluation.metric import Array, Metric

RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 20


class Estimate(BaseModel):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float


class Difference(Estimate):
    # Two-sided, from the share of resamples in which the difference has the other sign.
    p_value: float


class Resampled(NamedTuple):
    value: float
    samples: Array

    def estimate(self) -> Estimate:
        low, high = np.quantile(self.samples, [0.025, 0.975])
        return Estimate(value=self.value, low=low, high=high)

    def minus(self, other: "Resampled") -> Difference:
        gap = Resampled(self.value - other.value, self.samples - other.samples)
        rarer = min(np.count_nonzero(gap.samples <= 0), np.count_nonzero(gap.samples >= 0))
        p_value = min(1.0, 2 * (rarer + 1) / (RESAMPLES + 1))
        return Difference(**dict(gap.estimate()), p_value=p_value)


def resample(metric: Metric, by_passage: Array) -> Resampled:
    """Calls with equally many passages make the same draws, which pairs their results."""
    count, draws = len(by_passage), np.random.default_rng(0)
    sums = [
        draws.multinomial(count, np.full(count, 1 / count), _RESAMPLES_AT_ONCE) @ by_passage
        for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE)
    ]
    figures = metric.figure(np.vstack([by_passage.sum(0), *sums]))
    return Resampled(float(figures[0]), figures[1:])
