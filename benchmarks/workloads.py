"""The inputs that the benchmarks share."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from benchmarks.measuring import CORES
from skillqg.corpus.documents import read_documents
from skillqg.corpus.passages import cut_passages
from skillqg.datasets.example import Example, passages_of
from skillqg.datasets.fairytaleqa import read_fairytaleqa
from skillqg.export.output import OutputFile
from skillqg.models.folder import open_model
from skillqg.models.tokenizer import Tokenizer
from skillqg.records import Passage, Row
from skillqg.tally import Tally
from skillqg.training.recipe import Recipe

Item = TypeVar("Item")

STORY = Path(__file__).parent.parent / "examples" / "lighthouse.txt"


def passages_in(files: Sequence[Path], model: str = "default") -> list[Passage]:
    folder, tally = open_model(model, "generator"), Tally()
    count, limit = Tokenizer(folder.weights).count, folder.info.max_passage_tokens
    return list(cut_passages(read_documents(files, tally), count, limit, tally))


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """That many, evenly spaced."""
    if len(items) < count:
        raise SystemExit(f"{count} passages are needed, but there are {len(items)}")
    return [items[(2 * n + 1) * len(items) // (2 * count)] for n in range(count)]


def row_of(example: Example) -> Row:
    passage, question, answer, skill, *_ = example
    return {"passage": passage, "question": question, "answer": answer, "skill": str(skill)}


def sample_of(fairytaleqa: Path, split: str, passages: int) -> list[Example]:
    examples = list(read_fairytaleqa(fairytaleqa, split))
    chosen = set(random.Random(0).sample(passages_of(examples), passages))
    return [each for each in examples if each.passage in chosen]


def asking_recipe(examples: Sequence[Example], held_out: Sequence[Example], folder: Path) -> Recipe:
    """The default model's settings, for asking alone. Its data is written to `folder`."""
    sources = {}
    for name, own in (("train", examples), ("validation", held_out)):
        OutputFile(file := folder / f"{name}.jsonl", overwrite=True).write([list(map(row_of, own))])
        sources[name] = [{"format": "rows", "path": str(file)}]
    settings = {"base": "facebook/bart-base", "tasks": {"ask": 1}, "max_passage_tokens": 384}
    others = {"lora": {"first_encoder_layer": 3}, "resources": {"workers": CORES, "gpu": False}}
    return Recipe.checked(sources | settings | others)
