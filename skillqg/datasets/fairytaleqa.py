"""FairytaleQA, in the layout of its upstream repository."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from skillqg.datasets.example import Example
from skillqg.errors import SkillQGError
from skillqg.skills import Skill

# Table 2 of the SkillQG paper.
_SKILLS = {
    "character": Skill.REMEMBER,
    "setting": Skill.REMEMBER,
    "action": Skill.UNDERSTAND,
    "causal relationship": Skill.ANALYZE,
    "outcome resolution": Skill.ANALYZE,
    "prediction": Skill.CREATE,
    "feeling": Skill.EVALUATE,
}


def read_fairytaleqa(folder: Path, split: str) -> Iterator[Example]:
    """The questions of `split` (train, val or test), each with the sections that it cites."""
    root = folder / "data-by-train-split"
    files = sorted((root / "questions" / split).glob("*-questions.csv"))
    if not files:
        raise SkillQGError(
            f"{folder}: no FairytaleQA questions in data-by-train-split/questions/{split}; "
            "the splits are train, val and test"
        )
    for file in files:
        story = file.name.removesuffix("questions.csv") + "story.csv"
        # One story has two sections under one number.
        sections = defaultdict(list)
        for row in _rows(root / "section-stories" / split / story):
            sections[row["section"]].append(row["text"])
        for row in _rows(file):
            cited = [text for n in row["cor_section"].split(",") for text in sections[n.strip()]]
            yield Example(
                " ".join(cited),
                row["question"],
                row["answer1"],
                _SKILLS[row["attribute1"]],
                (row["answer4"],) if row["answer4"] else (),
            )


def _rows(file: Path) -> Iterator[dict[str, str]]:
    with file.open(encoding="utf-8", newline="") as lines:
        for row in csv.DictReader(lines, restval=""):
            yield {column: " ".join(value.split()) for column, value in row.items() if column}
