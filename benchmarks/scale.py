"""Time and driver memory of a run on Ray with the models left out, by the size of its corpus.

python -m benchmarks.scale 100000 1000000
"""

import argparse
import json
import multiprocessing
import os
import random
import resource
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from skillqg.batch.jobs import QuestionJob
from skillqg.batch.placement import Placement, Where
from skillqg.batch.runs import Run
from skillqg.batch.sources import CorpusSource
from skillqg.cli.display import progress_bar
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import Passage, Question, question_about
from skillqg.skills import Skill
from skillqg.stages.pipeline import Pipeline
from skillqg.tally import Tally

_WORDS = Path(__file__).parent.parent.joinpath("examples", "lighthouse.txt").read_text().split()
_GPU_SHARD = 256


class WithoutModels(QuestionJob[Passage]):
    def large_models(self, options: ModelOptions) -> int:
        return 0

    def run(self, pipeline: Pipeline, shard: Sequence[Passage]) -> tuple[list[Question], Tally]:
        found = [question_about(each, "Who?", "Mara", Skill.REMEMBER, (0, 1), 1) for each in shard]
        return found, Tally(processed=len(shard))


def write_corpus(path: Path, passages: int, words: int) -> None:
    """One file of shuffled words. Every twentieth row nearly repeats the one before it."""
    chance, text = random.Random(0), ""
    with path.open("w", encoding="utf-8") as file:
        for number in range(passages):
            fresh = number % 20 != 19
            text = " ".join(chance.choices(_WORDS, k=words)) if fresh else f"{text} Again."
            file.write(json.dumps({"id": number, "text": text}) + "\n")


def measure(passages: int, words: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(file := Path(scratch, "in.jsonl"), passages, words)
        started = time.perf_counter()
        with Placement(Where(len(os.sched_getaffinity(0)))) as placement:
            job, source = (
                WithoutModels(GenerateOptions()),
                CorpusSource[Passage]([file], None, None, False),
            )
            run = Run("generate", job, source, ModelOptions(), placement, progress_bar, _GPU_SHARD)
            run.into_folder(Path(scratch, "run"))
        seconds = time.perf_counter() - started
    usage, tally = resource.getrusage(resource.RUSAGE_SELF), run.tally
    return (
        f"{passages:,} passages: {seconds:.0f} s, driver peak {usage.ru_maxrss / 1024:.0f} MiB, "
        f"driver CPU {usage.ru_utime + usage.ru_stime:.0f} s, "
        f"{tally.processed:,} processed, skipped {dict(tally.skipped)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--words", type=int, default=50)
    arguments = parser.parse_args()
    for size in arguments.sizes:
        # A process of its own, since a peak never falls.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            print(process.submit(measure, size, arguments.words).result(), flush=True)


if __name__ == "__main__":
    # Workers find the job's class by its module's name.
    from benchmarks import scale

    scale.main()
