"""What Ray costs: `generate` on Ray, against the same shards in plain processes.

python -m benchmarks.overhead BOOK.txt --passages 384
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq
import torch

from benchmarks.workloads import passages_in
from skillqg.batch.jobs import GenerateJob, as_rows
from skillqg.engine.memory import keep_freed_memory
from skillqg.export.output import OutputFile
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import Passage, Row
from skillqg.spool import batched
from skillqg.stages.pipeline import Pipeline


@cache
def _pipeline() -> Pipeline:
    keep_freed_memory()
    torch.set_num_threads(1)
    return Pipeline(ModelOptions())


def _plain_shard(shard: list[Passage]) -> list[Row]:
    return as_rows(GenerateJob(GenerateOptions()).run(_pipeline(), shard)[0])


def _plain(source: Path, workers: int) -> tuple[list[Row], float]:
    """This side is spared its driver's imports, finding duplicates and writing."""
    started = time.perf_counter()
    shards = batched(passages_in([source]), GenerateJob.shard_size)
    with multiprocessing.get_context("spawn").Pool(workers) as pool:
        rows = [row for own in pool.imap(_plain_shard, shards) for row in own]
    return rows, time.perf_counter() - started


def _on_ray(source: Path, run: Path, workers: int) -> tuple[list[Row], float]:
    started = time.perf_counter()
    command = ["generate", source, "-o", run, "--workers", workers, "--keep-duplicates"]
    subprocess.run([sys.executable, "-m", "skillqg", *map(str, command)], check=True)
    return pq.read_table(run).to_pylist(), time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--passages", type=int, default=384)
    parser.add_argument("--keep", type=Path, help="a new folder that keeps the run")
    arguments, workers = parser.parse_args(), len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "in.jsonl")
        chosen = passages_in(arguments.inputs)[: arguments.passages]
        OutputFile(source).write([[{"id": each.id, "text": each.text} for each in chosen]])
        on_ray, ray_seconds = _on_ray(source, arguments.keep or Path(scratch, "run"), workers)
        plain, plain_seconds = _plain(source, workers)
    print(f"{len(chosen)} passages, {len(plain)} pairs, {workers} worker(s)")
    print(f"plain processes {plain_seconds:.0f} s, Ray {ray_seconds:.0f} s")
    print(f"Ray costs {ray_seconds / plain_seconds - 1:+.1%}; same records: {plain == on_ray}")


if __name__ == "__main__":
    main()
