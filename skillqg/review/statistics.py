"""Shares, a sign test, and agreement between raters on nominal labels."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from math import comb, sqrt
from statistics import NormalDist, fmean

from pydantic import BaseModel

# One thing that was labelled: each rater's label for it.
Unit = Mapping[str, Hashable]

_Z = NormalDist().inv_cdf(0.975)


class Share(BaseModel):
    """A share of `items`, with Wilson's 95% interval."""

    value: float
    low: float
    high: float
    items: int


class Kappa(BaseModel):
    raters: tuple[str, str]
    units: int
    kappa: float | None


class Agreement(BaseModel):
    """A figure is None where it is undefined: no unit has two raters, or all labels are one."""

    # Those with two raters or more.
    units: int
    # The share of a unit's pairs of raters that agree, averaged over units.
    observed: float | None
    alpha: float | None
    # The mean over `pairs`.
    kappa: float | None
    pairs: list[Kappa]


def share(credits: Sequence[float]) -> Share:
    """Each item's credit is from 0 to 1."""
    count, value = len(credits), fmean(credits)
    pull = _Z**2 / count
    centre = (value + pull / 2) / (1 + pull)
    margin = sqrt(pull * max(0, value * (1 - value)) + pull**2 / 4) / (1 + pull)
    return Share(
        value=value, low=max(0, centre - margin), high=min(1, centre + margin), items=count
    )


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value of so uneven a split between equals."""
    tail = sum(comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / 2 ** (wins + losses))


def cohen_kappa(labels: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    first, second = (Counter(each) for each in zip(*labels, strict=True))
    # Both are scaled by the square of the count, which keeps them whole.
    agreed = len(labels) * sum(one == other for one, other in labels)
    chance = sum(count * second[label] for label, count in first.items())
    possible = len(labels) ** 2 - chance
    return (agreed - chance) / possible if possible else None


def _unlike_pairs(labels: Sequence[Hashable]) -> float:
    """Ordered pairs that differ, weighted so that each label counts once among all pairs."""
    alike = sum(count**2 for count in Counter(labels).values())
    return (len(labels) ** 2 - alike) / (len(labels) - 1)


def krippendorff_alpha(units: Sequence[Unit]) -> float | None:
    """One minus the ratio of the disagreement within units to that among all their labels."""
    shared = [list(unit.values()) for unit in units if len(unit) > 1]
    pooled = [label for labels in shared for label in labels]
    if len(set(pooled)) < 2:
        return None
    return 1 - sum(map(_unlike_pairs, shared)) / _unlike_pairs(pooled)


def agreement(units: Sequence[Unit]) -> Agreement:
    shared = [unit for unit in units if len(unit) > 1]
    by_raters = defaultdict(list)
    for unit in shared:
        for one, other in combinations(sorted(unit), 2):
            by_raters[one, other].append((unit[one], unit[other]))
    pairs = [
        Kappa(raters=raters, units=len(labels), kappa=cohen_kappa(labels))
        for raters, labels in sorted(by_raters.items())
    ]
    kappas = [pair.kappa for pair in pairs if pair.kappa is not None]
    observed = [fmean(a == b for a, b in combinations(unit.values(), 2)) for unit in shared]
    return Agreement(
        units=len(shared),
        observed=fmean(observed) if observed else None,
        alpha=krippendorff_alpha(shared),
        kappa=fmean(kappas) if kappas else None,
        pairs=pairs,
    )
