"""Running a job on Ray Data: an autoscaling pool of actors, each with the models loaded."""

import math
import pickle
from collections.abc import Generator
from typing import Any

import pyarrow as pa
import ray
import ray.data
import torch

from skillqg.batch.jobs import Item, Job, Result
from skillqg.batch.sharding import Items, shards
from skillqg.engine.memory import ALLOCATOR_ENVIRONMENT
from skillqg.errors import SkillQGError
from skillqg.options import ModelOptions
from skillqg.ray_runtime import Cluster, ray_session, worker_fault
from skillqg.stages.pipeline import Pipeline
from skillqg.tally import Tally

# A worker's memory with one large model, and what each further one adds.
_WORKER_BYTES, _MODEL_BYTES = 2.5 * 2**30, 1.25 * 2**30
# Ray's default is to retry for ever, which would never get past a shard that kills its worker.
_RETRIES = 3


def _pack(value: object) -> pa.Table:
    """A shard is one row, so Ray never splits or merges shards. Users' rows have no one schema."""
    return pa.table({"shard": pa.array([pickle.dumps(value)], pa.large_binary())})


def _unpack(table: pa.Table) -> Any:
    return pickle.loads(table["shard"][0].as_py())


class _Worker:
    def __init__(self, job: Job[Any, Any], options: ModelOptions, threads: int) -> None:
        self._job, self._options, self._threads = job, options, threads
        self._pipeline: Pipeline | None = None

    def __call__(self, batch: pa.Table) -> pa.Table:
        torch.set_num_threads(self._threads)
        # A fault in a task reaches the driver with its message; one in the constructor does not.
        if self._pipeline is None:
            self._pipeline = Pipeline(self._options)
        return _pack(self._job.run(self._pipeline, _unpack(batch)))


def _workers_that_fit(cluster: Cluster, gpu: bool, models: int) -> int:
    if gpu:
        return max(1, cluster.gpus)
    needed = _WORKER_BYTES + (models - 1) * _MODEL_BYTES
    by_memory = int(ray.cluster_resources().get("memory", 0) // needed)
    return max(1, min(cluster.cpus, by_memory))


def run_on_ray(
    job: Job[Item, Result],
    options: ModelOptions,
    items: Items[Item],
    workers: int | None = None,
    address: str | None = None,
) -> Generator[tuple[list[Result], Tally], None, None]:
    """Results in the order of `items`. Without `workers`, the pool grows with the cluster."""
    with ray_session(address, min_cpus=workers or 1) as cluster:
        gpu = options.device == "cuda" or (options.device == "auto" and cluster.gpus > 0)
        if gpu:
            cluster.require_gpus(workers or 1)
        fitting = _workers_that_fit(cluster, gpu, job.large_models(options))
        planned = min(workers or fitting, len(items))
        threads = cluster.cpus_each(planned)
        blocks: list[Any] = [
            ray.put(_pack(each)) for each in shards(items, job.shard_size, planned, gpu)
        ]
        most = min(len(blocks), workers or (fitting if cluster.private else math.inf))
        pool = ray.data.ActorPoolStrategy(
            min_size=1,
            max_size=int(most),
            initial_size=min(int(most), planned if cluster.private else fitting),
            # A shard takes seconds, so queueing more on one actor would only unbalance the end.
            max_tasks_in_flight_per_actor=1,
        )
        dataset = ray.data.from_arrow_refs(blocks)
        dataset.context.execution_options.preserve_order = True
        # Ray's thresholds assume queues on the actors, and ours have none.
        autoscaling = dataset.context.autoscaling_config
        autoscaling.actor_pool_util_upscaling_threshold = 0.9
        autoscaling.actor_pool_util_downscaling_threshold = 0.25
        results = dataset.map_batches(
            _Worker,
            fn_constructor_args=(
                job,
                options.model_copy(update={"device": "cuda" if gpu else "cpu"}),
                threads,
            ),
            batch_size=1,
            batch_format="pyarrow",
            compute=pool,
            num_cpus=threads,
            num_gpus=int(gpu),
            runtime_env={"env_vars": ALLOCATOR_ENVIRONMENT},
            max_task_retries=_RETRIES,
        )
        try:
            for batch in results.iter_batches(
                batch_size=1, batch_format="pyarrow", prefetch_batches=0
            ):
                yield _unpack(batch)
        except ray.exceptions.RayError as error:
            raise SkillQGError(f"a worker failed: {worker_fault(error)}") from error
