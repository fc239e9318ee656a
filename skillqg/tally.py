"""Counts of what a run did, in a form that adds up across workers."""

from collections import Counter
from dataclasses import dataclass, field

_PROBLEMS_KEPT = 20


@dataclass
class Tally:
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

    def reject(self, problem: str) -> None:
        self.add(Tally(rejected=1, problems=[problem]))

    def add(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)
        del self.problems[_PROBLEMS_KEPT:]
