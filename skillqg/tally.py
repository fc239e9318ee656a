"""Counts of what a run did, in a form that adds up across workers."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

_PROBLEMS_KEPT = 20


@dataclass
class Tally:
    """Every input is counted once: as processed, skipped or rejected."""

    # Passages for `generate`; rows for `ask` and `answer`.
    processed: int = 0
    # Input that was left out, by reason.
    skipped: Counter[str] = field(default_factory=Counter)
    # Questions that were kept, by skill, and candidates that were dropped, by reason.
    kept: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    # Passages that gave fewer questions than were asked for.
    short_passages: int = 0
    # Files and rows that could not be used, and the first few of their messages.
    rejected: int = 0
    problems: list[str] = field(default_factory=list)
    # A row for each thing left out, for a run's folder. Sums do not carry them.
    notes: list[dict[str, Any]] = field(default_factory=list, compare=False, repr=False)

    def reject(self, problem: str) -> None:
        self.add(Tally(rejected=1, problems=[problem]))
        self.notes.append({"fate": "rejected", "reason": problem})

    def skip(self, reason: str, **about: object) -> None:
        self.skipped[reason] += 1
        self.notes.append({"fate": "skipped", "reason": reason, **about})

    def drop(self, reason: str, **about: object) -> None:
        self.dropped[reason] += 1
        self.notes.append({"fate": "dropped", "reason": reason, **about})

    def counts(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "notes"}

    def add(self, other: "Tally") -> None:
        for name, value in other.counts().items():
            mine = getattr(self, name)
            setattr(self, name, mine + type(mine)(value))
        del self.problems[_PROBLEMS_KEPT:]
