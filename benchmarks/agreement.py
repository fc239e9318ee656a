"""How often untuned Flan-T5 gives our answers, and people's, for questions on the same passages."""

import random
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch
import typer

from skillqg import QuestionGenerator
from skillqg.datasets.sources import Source
from skillqg.engine.beams import Beams
from skillqg.engine.engine import Engine
from skillqg.engine.hardware import choose_precision
from skillqg.engine.lanes import map_on_lanes
from skillqg.engine.prompts import Prompt
from skillqg.models.generator import Pair
from skillqg.models.pretrained import load_weights
from skillqg.models.tokenizer import Tokenizer
from skillqg.spool import batched
from skillqg.text.words import content_stems, overlap_f1

_READER = "google/flan-t5-base"
_SAME_ANSWER = 0.5
_CPU = torch.device("cpu")


def main(data: Path, split: str = "test", passages: int = 30, model: str = "default") -> None:
    """DATA is FairytaleQA's folder or a SQuAD file."""
    theirs = defaultdict(list)
    for each in Source.at(data, split).read(Path()):
        if each.answer:
            theirs[each.passage].append(Pair(*each[:3]))
    chosen = random.Random(0).sample(sorted(theirs), passages)
    ours = QuestionGenerator(model).generate(chosen)
    tokenizer = Tokenizer(_READER)
    reader = Engine(load_weights(_READER, "generator"), choose_precision("auto", _CPU), _CPU)

    def reproduced(pairs: Sequence[Pair]) -> list[bool]:
        texts = [f"Read this and answer the question. {p.passage} {p.question}" for p in pairs]
        prompts = [Prompt(each, (0,)) for each in tokenizer.encode_framed(texts, 768)]
        replies = (tokenizer.decode(each.tokens) for (each,) in reader.generate(prompts, Beams()))
        return [
            overlap_f1(content_stems(reply), content_stems(pair.answer)) >= _SAME_ANSWER
            for reply, pair in zip(replies, pairs, strict=True)
        ]

    for name, pairs in (
        ("people's", [pair for passage in chosen for pair in theirs[passage]]),
        ("ours", [Pair(each.passage, each.question, each.answer) for each in ours]),
    ):
        found = [each for own in map_on_lanes(reproduced, batched(pairs, 16), _CPU) for each in own]
        print(f"{name}: {statistics.mean(found):.0%} of {len(found)}")


if __name__ == "__main__":
    typer.run(main)
