"""Which rows are learned when, by whom, and at what rate.

All of it follows from the recipe and the step, so a resumed run and a run on another number of
workers make the same updates.
"""

import math
import random
from collections.abc import Iterable, Sequence

import pyarrow as pa

from skillqg.datasets.example import Example
from skillqg.datasets.sources import Source
from skillqg.errors import SkillQGError
from skillqg.training.plan import Plan
from skillqg.training.recipe import Recipe
from skillqg.training.rows import ROW_SCHEMA, Row, make_rows, row_tokens


def ordered_rows(sources: Iterable[tuple[Source, Sequence[Example]]], plan: Plan) -> pa.Table:
    """Every source's shuffled epochs, each source spread evenly over the whole run."""
    shuffler = random.Random(plan.recipe.seed)
    rows: list[Row] = []
    timed: list[tuple[float, int]] = []
    for source, examples in sources:
        first = len(rows)
        rows += make_rows(examples, plan)
        own = range(first, len(rows))
        if not own:
            raise SkillQGError(f"{source.path}: holds no examples for this recipe's tasks")
        order = [i for _ in range(math.ceil(source.epochs)) for i in shuffler.sample(own, len(own))]
        order = order[: math.ceil(source.epochs * len(own))]
        timed += [((n + shuffler.random()) / len(order), index) for n, index in enumerate(order)]
    return pa.Table.from_pylist(rows, ROW_SCHEMA).take([index for _, index in sorted(timed)])


def share_of_step(rows: Sequence[Row], rank: int, workers: int, max_tokens: int) -> list[list[Row]]:
    """This worker's forward passes. All get equally many, of like size; some may be empty."""
    passes = math.ceil(sum(map(row_tokens, rows)) / (workers * max_tokens))
    bins: list[list[Row]] = [
        [] for _ in range(workers * min(passes, math.ceil(len(rows) / workers)))
    ]
    loads = [0] * len(bins)
    for row in sorted(rows, key=row_tokens, reverse=True):
        lightest = loads.index(min(loads))
        bins[lightest].append(row)
        loads[lightest] += row_tokens(row)
    return bins[rank::workers]


def learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    """Linear warm-up, then linear decay. Steps count from 1."""
    warmup = max(1.0, recipe.warmup_share * steps)
    return recipe.learning_rate * min(step / warmup, (steps + 1 - step) / (steps + 1 - warmup))
