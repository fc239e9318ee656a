"""What Ray costs: `generate` on Ray, against the same shards in plain processes.

python -m benchmarks.overhead BOOK.txt --passages 200
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import islice
from pathlib import Path

import pyarrow.parquet as pq
import torch

from skillqg.batch.jobs import GenerateJob, as_rows
from skillqg.corpus.documents import read_documents
from skillqg.corpus.passages import cut_passages
from skillqg.engine.memory import keep_freed_memory
from skillqg.export.output import OutputFile
from skillqg.models.folder import open_model
from skillqg.models.tokenizer import Tokenizer
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import Passage, Row
from skillqg.spool import batched
from skillqg.stages.pipeline import Pipeline
from skillqg.tally import Tally


def passages_of(inputs: list[Path], count: int) -> list[Passage]:
    model, tally = open_model(ModelOptions().model, "generator"), Tally()
    documents, limit = read_documents(inputs, tally), model.info.max_passage_tokens
    found = cut_passages(documents, Tokenizer(model.weights).count, limit, tally)
    return list(islice(found, count))


@cache
def _pipeline() -> Pipeline:
    keep_freed_memory()
    torch.set_num_threads(1)
    return Pipeline(ModelOptions())


def _plain_shard(shard: list[Passage]) -> list[Row]:
    return as_rows(GenerateJob(GenerateOptions()).run(_pipeline(), shard)[0])


def _plain(source: Path, count: int, cores: list[int]) -> tuple[list[Row], float]:
    """This side is spared its driver's imports, finding duplicates and writing."""
    os.sched_setaffinity(0, cores)
    started = time.perf_counter()
    shards = batched(passages_of([source], count), GenerateJob.shard_size)
    with multiprocessing.get_context("spawn").Pool(len(cores)) as pool:
        rows = [row for own in pool.imap(_plain_shard, shards) for row in own]
    return rows, time.perf_counter() - started


def _on_ray(source: Path, run: Path, cores: list[int]) -> tuple[list[Row], float]:
    os.sched_setaffinity(0, cores)
    started = time.perf_counter()
    command = ["generate", source, "-o", run, "--workers", len(cores), "--keep-duplicates"]
    subprocess.run([sys.executable, "-m", "skillqg", *map(str, command)], check=True)
    return pq.read_table(run).to_pylist(), time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--passages", type=int, default=200)
    arguments, cores = parser.parse_args(), sorted(os.sched_getaffinity(0))
    half = len(cores) // 2
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as threads:
        source, chosen = (
            Path(scratch, "in.jsonl"),
            passages_of(arguments.inputs, arguments.passages),
        )
        OutputFile(source).write([[{"id": each.id, "text": each.text} for each in chosen]])
        # At once, on half of the cores each, so that both meet the same noise.
        sides = (
            threads.submit(_plain, source, len(chosen), cores[:half]),
            threads.submit(_on_ray, source, Path(scratch, "run"), cores[-half:]),
        )
        (plain, plain_seconds), (on_ray, ray_seconds) = (side.result() for side in sides)
    print(f"{len(chosen)} passages, {len(plain)} pairs, {half} worker(s) a side")
    print(f"plain processes {plain_seconds:.0f} s, Ray {ray_seconds:.0f} s")
    print(f"Ray costs {ray_seconds / plain_seconds - 1:+.1%}; same records: {plain == on_ray}")


if __name__ == "__main__":
    main()
