"""Getting past an item that crashes or kills its worker, without losing the rest of its shard.

Ray reruns a dead worker's task for ever. The driver counts those reruns, and once a shard has
failed twice its items are tried one by one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from skillqg.batch.jobs import Item, Job, Result
from skillqg.errors import SkillQGError
from skillqg.stages.pipeline import Pipeline
from skillqg.tally import Tally

# One death is no evidence: spot nodes go at any time.
_TRIES = 2
# This many items that fail before anything has worked point to the workers, not to the items.
_MOST_EARLY_FAULTS = 3
_KILLS = "set aside, since it kills its worker"


class Ledger:
    """Lives in the driver, and hands shards to workers."""

    def __init__(self, fetch: Callable[[int], Sequence[Any]]) -> None:
        self._fetch = fetch
        # By shard: the starts of each step, and the fault, or None, of each item that was tried.
        self._starts: dict[int, Counter[object]] = defaultdict(Counter)
        self._verdicts: dict[int, dict[int, str | None]] = defaultdict(dict)
        self._early_faults: int | None = 0

    def _start(self, number: int, step: object) -> int:
        self._starts[number][step] += 1
        return self._starts[number][step]

    def take(self, number: int) -> tuple[Sequence[Any], bool]:
        """The shard, and whether to try it whole."""
        return self._fetch(number), self._start(number, "whole") <= _TRIES

    def must_try(self, number: int, index: int) -> bool:
        if index not in self._verdicts[number] and self._start(number, index) > _TRIES:
            self.tried(number, index, _KILLS)
        return index not in self._verdicts[number]

    def tried(self, number: int, index: int, fault: str | None) -> None:
        self._verdicts[number][index] = fault
        if fault is None:
            self._early_faults = None
        elif self._early_faults is not None:
            self._early_faults += 1
            if self._early_faults >= _MOST_EARLY_FAULTS:
                cause = "they die, perhaps for want of memory" if fault == _KILLS else fault
                raise SkillQGError(f"the workers fail on everything ({cause})")

    def faults(self, number: int) -> dict[int, str]:
        if self._start(number, "rest") > _TRIES + 1:
            raise SkillQGError("a shard kills its worker, but no one item does; lower --shard-size")
        return {index: fault for index, fault in self._verdicts[number].items() if fault}

    def finished(self, number: int, tally: Tally) -> None:
        self._starts.pop(number, None)
        self._verdicts.pop(number, None)
        if tally.processed:
            self._early_faults = None


def run_shard(
    job: Job[Item, Result], pipeline: Pipeline, number: int, ledger: Callable[..., Any]
) -> tuple[list[Result], Tally]:
    """`ledger` calls a method of the driver's `Ledger`."""

    def attempt(items: Sequence[Item]) -> tuple[list[Result], Tally] | str:
        try:
            return job.run(pipeline, items)
        except SkillQGError:
            raise
        except Exception as error:
            return (
                f"set aside after {type(error).__name__}: {str(error).partition(chr(10))[0]:.200}"
            )

    shard, whole = ledger("take", number)
    if whole and not isinstance(outcome := attempt(shard), str):
        return outcome
    for index, item in enumerate(shard):
        if ledger("must_try", number, index):
            alone = attempt([item])
            ledger("tried", number, index, alone if isinstance(alone, str) else None)
    return job.run_without(pipeline, shard, ledger("faults", number))
