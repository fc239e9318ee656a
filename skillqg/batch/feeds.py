"""A run's items, and an account of what was left out. All that grows with the input is on disk."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from itertools import islice
from typing import Generic

from skillqg.batch.jobs import Item
from skillqg.records import Row
from skillqg.spool import Spool, batched, spooled
from skillqg.tally import Tally

# Given a unit and a total, it yields the function that counts work as done.
Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


class Feed(ExitStack, Generic[Item]):
    """Items come in intakes: those of the files that joined a run together."""

    def __init__(self) -> None:
        super().__init__()
        self.tally = Tally()
        self.notes: Spool[list[Row]] = self.enter_context(spooled([]))
        self.counts: list[int] = []
        self._batches: Spool[list[Item]] = self.enter_context(spooled([]))

    def __len__(self) -> int:
        return sum(self.counts)

    def account(self, tally: Tally) -> None:
        """Take over what `tally` has left out. It starts again from nothing."""
        tally.processed = 0
        self.tally.add(tally)
        self.notes.extend(batched(tally.notes, 10_000))
        vars(tally).update(vars(Tally()))

    def add_intake(self, items: Iterable[Item], tally: Tally) -> None:
        """`tally` is the one that reading `items` writes to."""
        self.counts.append(0)
        for batch in batched(items, 1024):
            self._batches.extend([batch])
            self.counts[-1] += len(batch)
            self.account(tally)
        self.account(tally)

    def _drained(self) -> Iterator[tuple[Iterator[Item], int]]:
        """Each intake's items and their number. The feed then holds none."""
        batches, self._batches = self._batches, self.enter_context(spooled([]))
        items = (item for batch in batches for item in batch)
        for count in list(self.counts):
            yield islice(items, count), count
        batches.close()

    def convert(self, change: Callable[[Iterator[Item], int, Tally], Iterable[Item]]) -> None:
        """Replace each intake's items. `change` gets them, their number and a tally to write to."""
        tally, intakes = Tally(), len(self.counts)
        for items, count in self._drained():
            self.add_intake(change(items, count, tally), tally)
        del self.counts[:intakes]

    def shards(self, size: int) -> Spool[list[Item]]:
        """Each intake starts a new one, so added files leave the earlier shards as they are."""
        cut = (shard for items, _ in self._drained() for shard in batched(items, size))
        return self.enter_context(spooled(cut))
