"""`--dry-run`: what a run would take, judged by a sample."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from skillqg.batch.jobs import Job
from skillqg.batch.placement import usual_shard_size
from skillqg.batch.runs import Run
from skillqg.options import ModelOptions
from skillqg.stages.pipeline import Pipeline
from skillqg.tally import Tally

_MOST_SAMPLING_WORKERS = 4


class Estimate(NamedTuple):
    items: int
    sampled: int
    results: int
    workers: int
    # For one worker alone.
    worker_seconds: float


@dataclass(frozen=True)
class _Timed(Job[Any, tuple[int, float]]):
    job: Job[Any, Any]

    def large_models(self, options: ModelOptions) -> int:
        return self.job.large_models(options)

    def run(
        self, pipeline: Pipeline, shard: Sequence[Any]
    ) -> tuple[list[tuple[int, float]], Tally]:
        # The first item loads the models.
        self.job.run(pipeline, shard[:1])
        started = time.perf_counter()
        results, tally = self.job.run(pipeline, shard[1:])
        return [(len(results), time.perf_counter() - started)], tally


def estimate(run: Run[Any, Any]) -> Estimate:
    """Several workers take a sample at once, so that they slow each other as they would."""
    feed, job = run.read(), run.job
    count, on_ray = len(feed), run.placement.uses_ray(job, len(feed))
    workers = min(count, run.placement.width(job, run.options, on_ray))
    sampling = min(workers, _MOST_SAMPLING_WORKERS)
    size = min(count, sampling * usual_shard_size(job, run.options.device) // 2)
    places = {(2 * n + 1) * count // (2 * size) for n in range(size)}
    items = (item for shard in feed.shards(1024) for item in shard)
    sample = [item for place, item in enumerate(items) if place in places]
    shards = [[sample[n - 1], *sample[n::sampling]] for n in range(sampling)]
    with run.placement.run(
        _Timed(job), run.options, shards.__getitem__, range(sampling), on_ray
    ) as timed:
        results, seconds = map(sum, zip(*(own[0] for _, own, _ in timed), strict=True))
    return Estimate(count, size, round(results * count / size), workers, seconds * count / size)
