"""A recipe's data sources."""

import random
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from skillqg.corpus.huggingface import DataSet
from skillqg.corpus.tables import read_column, read_table
from skillqg.datasets.corruption import corrupted
from skillqg.datasets.eli5 import read_eli5
from skillqg.datasets.example import Example, passages_of
from skillqg.datasets.fairytaleqa import read_fairytaleqa
from skillqg.datasets.pointers import read_pointers
from skillqg.datasets.rows import Columns, examples_of, read_rows
from skillqg.datasets.squad import read_squad
from skillqg.discourse.relations import Signal
from skillqg.errors import SkillQGError
from skillqg.settings import Settings
from skillqg.text.words import words


class Exclusion(Settings):
    """A table column of passages to keep out of training."""

    path: str
    column: str


class Source(Settings):
    format: Literal["fairytaleqa", "squad", "huggingface", "rows", "eli5", "why", "pointers"]
    path: str
    split: str = "train"
    # A Hugging Face data set's configuration name.
    subset: str | None = None
    # The source's own names for passage, question, answer and skill.
    columns: Columns = Field(default_factory=dict)
    # Passes over this source; a fraction takes a seeded sample of its passages.
    epochs: float = Field(1.0, gt=0)
    # The part of the passages that is read at all. A smaller share lies within a larger one.
    share: float = Field(1.0, gt=0, le=1)
    exclude: Exclusion | None = None
    # Whether to make bad pairs for a verifier out of the good ones.
    corrupt: bool = False
    # For `why`: the relations to ask about, and N to hold out every Nth document in name order.
    relations: tuple[Signal, ...] = tuple(Signal)
    without_every: int | None = Field(None, ge=2)

    @classmethod
    def at(cls, path: Path, split: str) -> Self:
        """A source whose format is told by what is at the path."""
        if not path.exists():
            raise SkillQGError(f"{path}: no such file or folder")
        if path.is_dir():
            kind = "fairytaleqa" if (path / "data-by-train-split").is_dir() else "huggingface"
        else:
            is_squad = path.suffix.lower() == ".json" and b'"qas"' in path.read_bytes()
            kind = "squad" if is_squad else "rows"
        return cls.checked({"format": kind, "path": str(path), "split": split})

    @property
    def title(self) -> str:
        name = Path(self.path).resolve().name
        return f"{name} ({self.split})" if self.format in ("fairytaleqa", "huggingface") else name

    def read(self, data_dir: Path, with_bad_pairs: bool = False) -> list[Example]:
        examples = [
            example
            for example in self._read(data_dir)
            if example.sound or with_bad_pairs
            if self.share == 1 or random.Random(example.passage).random() < self.share
        ]
        if self.exclude:
            banned = {
                tuple(words(passage))
                for passage in read_column(data_dir / self.exclude.path, self.exclude.column)
            }
            allowed = {each for each in passages_of(examples) if tuple(words(each)) not in banned}
            examples = [example for example in examples if example.passage in allowed]
        if not examples:
            raise SkillQGError(f"{self.path}: holds no examples")
        return [*examples, *corrupted(examples)] if with_bad_pairs and self.corrupt else examples

    def _read(self, data_dir: Path) -> Iterable[Example]:
        path = data_dir / self.path
        if self.format == "pointers":
            return read_pointers(path, data_dir)
        if self.format == "huggingface" or (self.format == "eli5" and not path.suffix):
            rows = DataSet(
                str(path) if path.exists() else self.path, self.subset, self.split
            ).rows()
            return read_eli5(rows) if self.format == "eli5" else examples_of(rows, self.columns)
        if not path.exists():
            raise SkillQGError(f"{path}: not found; name the folder that holds it with --data-dir")
        if self.format == "eli5":
            return read_eli5(read_table(path, ["question"]))
        if self.format == "why":
            # Its inflection tables take a second to import.
            from skillqg.datasets.causal import read_why

            return read_why(path, self.relations, self.without_every)
        if self.format == "fairytaleqa":
            return read_fairytaleqa(path, self.split)
        return read_squad(path) if self.format == "squad" else read_rows(path, self.columns)
