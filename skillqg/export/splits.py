"""Dividing documents between train, validation and test."""

import math
from bisect import bisect_right
from heapq import nsmallest
from itertools import accumulate

from skillqg.errors import SkillQGError
from skillqg.records import stable_id

SPLITS = ("train", "validation", "test")


def parse_shares(given: str) -> dict[str, float]:
    """From "80,10,10" or "0.8,0.1,0.1". Two numbers are for train and test."""
    try:
        numbers = [float(each) for each in given.split(",")]
    except ValueError:
        numbers = []
    total = sum(numbers)
    whole = math.isclose(total, 100, rel_tol=0.011) or math.isclose(total, 1, rel_tol=0.011)
    if len(numbers) not in (2, 3) or min(numbers) < 0 or not whole:
        raise SkillQGError(
            f"--split {given!r:.40}: give the shares of train, validation and test, "
            "which add up to 100, as in 80,10,10"
        )
    names = SPLITS if len(numbers) == len(SPLITS) else ("train", "test")
    return {name: number / total for name, number in zip(names, numbers, strict=True) if number}


class Splitter:
    """Places a document by a hash of its id, so it stays put when the corpus grows or is filtered.

    Chance can leave a split of a small corpus empty. `fill` then moves one document there.
    """

    def __init__(self, shares: dict[str, float], seed: int) -> None:
        self.names, self._seed = tuple(shares), seed
        self._bounds = list(accumulate(shares.values()))[:-1]
        # A few documents of each split: enough to give one to each of the others.
        self._few: dict[str, list[str]] = {name: [] for name in shares}
        self._moved: dict[str, str] = {}

    def _position(self, doc_id: str) -> float:
        digits = stable_id(self._seed, doc_id)
        return int(digits, 16) / (1 << 4 * len(digits))

    def split_of(self, doc_id: str) -> str:
        drawn = self.names[bisect_right(self._bounds, self._position(doc_id))]
        return self._moved.get(doc_id, drawn)

    def note(self, doc_id: str) -> None:
        few = self._few[self.split_of(doc_id)]
        few[:] = nsmallest(len(self.names), {*few, doc_id})

    def fill(self) -> None:
        """Call it once every document has been noted."""
        if (documents := sum(map(len, self._few.values()))) < len(self.names):
            raise SkillQGError(
                f"{len(self.names)} splits need as many documents, and the questions come from "
                f"{documents}; leave out --split, or add documents"
            )
        for name, few in self._few.items():
            if not few:
                few.append(max(self._few.values(), key=len).pop())
                self._moved[few[0]] = name
