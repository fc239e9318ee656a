"""Choosing where a job runs: in this process, on a private Ray or on a cluster."""

import math
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from skillqg.batch.jobs import Item, Job, Result
from skillqg.engine.hardware import GPU_FACTOR, choose_device, choose_precision
from skillqg.engine.lanes import lane_count, map_on_lanes
from skillqg.errors import SkillQGError
from skillqg.options import ModelOptions
from skillqg.ray_runtime import Cluster, ray_session
from skillqg.spool import batched
from skillqg.stages.pipeline import Pipeline
from skillqg.stages.toolkit import pinned
from skillqg.tally import Tally

if TYPE_CHECKING:
    from skillqg.batch.on_ray import Pool

_EVEN_PARTS = 4


class Where(NamedTuple):
    # 0 stays in this process. With `None`, small inputs do and large ones use Ray.
    workers: int | None = None
    address: str | None = None
    gpus_per_worker: float = 1.0


def usual_shard_size(job: Job[Any, Any], device: str, count: int | None = None) -> int:
    """Given the `count` of items, shards that two or four workers finish together.

    The number of workers has no part in it, so it has none in the results.
    """
    largest = job.shard_size * (GPU_FACTOR if device == "cuda" else 1)
    if not (count and job.divisible) or (device == "cuda" and count <= largest):
        return largest
    return math.ceil(count / (_EVEN_PARTS * math.ceil(count / (_EVEN_PARTS * largest))))


def even_shards(job: Job[Item, Any], device: str, items: Sequence[Item]) -> list[list[Item]]:
    return list(batched(items, usual_shard_size(job, device, len(items))))


def run_locally(
    job: Job[Item, Result],
    pipeline: Pipeline,
    fetch: Callable[[int], Sequence[Item]],
    numbers: Sequence[int],
) -> Generator[tuple[int, list[Result], Tally], None, None]:
    yield from map_on_lanes(lambda n: (n, *job.run(pipeline, fetch(n))), numbers, pipeline.device)


def _settled(job: Job[Any, Any], options: ModelOptions) -> ModelOptions:
    job.check(options)
    device = choose_device(options.device if job.neural else "cpu")
    precision = choose_precision(options.precision if job.neural else "fp32", device)
    return options.model_copy(update={"device": device.type, "precision": str(precision)})


class Placement(ExitStack):
    """Ray starts when a job first needs it, and serves the later ones too."""

    def __init__(self, where: Where) -> None:
        super().__init__()
        if where.workers == 0 and where.address:
            raise SkillQGError("--workers 0 stays in this process, so it cannot go with --address")
        if not 0 < where.gpus_per_worker <= 1:
            raise SkillQGError("--gpus-per-worker must be above 0, and at most 1")
        self.where = where

    @cached_property
    def _cluster(self) -> Cluster:
        return self.enter_context(ray_session(self.where.address, self.where.workers or 1))

    def _pool(self, job: Job[Any, Any], options: ModelOptions) -> "Pool":
        from skillqg.batch.on_ray import Pool

        gpus = self.where.gpus_per_worker if options.device == "cuda" else 0
        # `--workers` counts the GPU workers of a run that has them, and not its parsers.
        wanted = self.where.workers if job.neural or not self._cluster.gpus else None
        return Pool.sized(self._cluster, wanted, gpus, job.large_models(options))

    def settle(self, job: Job[Any, Any], options: ModelOptions) -> ModelOptions:
        """With the workers' device and precision, and models that they are known to see."""
        options = pinned(options)
        if not self.where.address:
            return _settled(job, options)
        job.check(options)
        if options.device == "auto":
            gpu = job.neural and self._cluster.gpus
            options = options.model_copy(update={"device": "cuda" if gpu else "cpu"})
        return self._pool(job, options).on_a_worker(partial(_settled, job, options))

    def uses_ray(self, job: Job[Any, Any], count: int) -> bool:
        workers, address, _ = self.where
        large = count >= job.shards_worth_ray * job.shard_size
        return bool(workers or address or (workers is None and large))

    def width(self, job: Job[Any, Any], options: ModelOptions, on_ray: bool) -> int:
        """How many shards are in work at once, until the cluster grows."""
        if on_ray:
            return self._pool(job, options).planned()
        return lane_count(choose_device(options.device))

    def run(
        self,
        job: Job[Item, Result],
        options: ModelOptions,
        fetch: Callable[[int], Sequence[Item]],
        numbers: Sequence[int],
        on_ray: bool,
        ordered: bool = True,
    ) -> closing[Generator[tuple[int, list[Result], Tally], None, None]]:
        """Each shard's number, results and counts. `options` come from `settle`."""
        if not (on_ray and numbers):
            return closing(run_locally(job, Pipeline(options), fetch, numbers))
        from skillqg.batch.on_ray import run_on_ray

        return closing(run_on_ray(job, options, self._pool(job, options), fetch, numbers, ordered))


def run_job(
    job: Job[Item, Result],
    options: ModelOptions,
    items: Sequence[Item],
    workers: int | None = None,
    address: str | None = None,
) -> Generator[tuple[list[Result], Tally], None, None]:
    """For items that are in memory. Results come in their order."""
    with Placement(Where(workers, address)) as placement:
        options = placement.settle(job, options)
        shards = even_shards(job, options.device, items)
        on_ray = placement.uses_ray(job, len(items))
        with placement.run(
            job, options, shards.__getitem__, range(len(shards)), on_ray
        ) as outcomes:
            yield from ((results, tally) for _, results, tally in outcomes)
