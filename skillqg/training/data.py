"""A recipe's examples, read once."""

from collections.abc import Callable

import pyarrow as pa

from skillqg.datasets.example import Example
from skillqg.training.plan import Plan
from skillqg.training.schedule import ordered_rows


class TrainingData:
    def __init__(self, plan: Plan) -> None:
        self._plan, recipe = plan, plan.recipe
        judging = recipe.kind == "verifier"
        self._splits = {
            name: [(source, source.read(recipe.data_dir, judging)) for source in sources]
            for name, sources in (("train", recipe.train), ("validation", recipe.validation))
        }

    @property
    def examples(self) -> list[Example]:
        return [each for own in self._splits.values() for _, read in own for each in read]

    def tables(self, prepare: Callable[[Example], Example] = lambda e: e) -> dict[str, pa.Table]:
        """The rows of training and of validation, in the order in which they are used."""
        return {
            name: ordered_rows(((s, list(map(prepare, read))) for s, read in own), self._plan)
            for name, own in self._splits.items()
        }
