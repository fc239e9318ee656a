"""What the reports of `evaluate` and `review` share: names for systems, and tables of text."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from skillqg.errors import SkillQGError


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def system_names(given: Sequence[str]) -> list[str]:
    """Short names where they tell the systems apart, and otherwise the names as given."""
    if repeated := [each for each in given if given.count(each) > 1]:
        raise SkillQGError(f"{repeated[0]} is named twice; each name stands for one system")
    stems = [PurePath(each).stem or each for each in given]
    return stems if len(set(stems)) == len(stems) else list(given)
