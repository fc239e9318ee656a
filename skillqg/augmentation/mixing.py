"""Choosing an arm's pairs from all that its generator wrote."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence

from skillqg.datasets.example import Example
from skillqg.skills import Skill


def need_by_skill(scores: Mapping[Skill, float]) -> dict[Skill, float]:
    """Squaring the shortfall sharpens the mix: a skill at 0.3 gets five times one at 0.7."""
    return {skill: (1 - score) ** 2 for skill, score in scores.items()}


def sample_pairs(
    pool: Sequence[Example], count: int, seed: int, need: Mapping[Skill, float] | None = None
) -> list[Example]:
    """A random sample. With `need`, skills come in those proportions while the pool has them."""
    shuffled = random.Random(seed).sample(pool, len(pool))
    if need is None:
        return shuffled[:count]
    taken: Counter[Skill] = Counter()

    def turn(example: Example) -> float:
        taken[example.skill] += 1
        wanted = need.get(example.skill, 0)
        return taken[example.skill] / wanted if wanted else float("inf")

    return sorted(shuffled, key=turn)[:count]
