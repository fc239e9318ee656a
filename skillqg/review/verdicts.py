"""What the raters concluded about each aspect of each item."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from skillqg.review.items import Item
from skillqg.review.store import Store
from skillqg.review.tasks import EVIDENCE, FORMS


class Verdict(NamedTuple):
    number: int
    item: Item
    aspect: str
    # By rater. Settling leaves them as they were.
    votes: dict[str, str]
    # The sentences that each rater marked, if any.
    evidence: dict[str, list[int]]
    settled: str | None

    @property
    def is_disputed(self) -> bool:
        return len(set(self.votes.values())) > 1

    def credit(self, *values: str) -> float:
        """How far the answer is one of `values`. Until it is settled, the raters split the item."""
        if self.settled:
            return float(self.settled in values)
        return fmean(vote in values for vote in self.votes.values())


def verdicts(store: Store, item: int | None = None) -> Iterator[Verdict]:
    """For each aspect that has an answer, of one item or of all, in the study's order."""
    settlements = store.settlements()
    for number, by_rater in sorted(store.judgements(item).items()):
        judged = store.items[number]
        marked = {rater: answers.get(EVIDENCE) for rater, answers in by_rater.items()}
        evidence = {
            rater: each for rater, each in marked.items() if isinstance(each, list) and each
        }
        for name in (aspect.name for aspect in FORMS[judged.task].aspects):
            if votes := {
                rater: str(each[name]) for rater, each in by_rater.items() if name in each
            }:
                yield Verdict(
                    number, judged, name, votes, evidence, settlements.get((number, name))
                )
