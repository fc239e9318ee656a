"""Running a job on Ray Data: an autoscaling pool of actors, each with the models loaded.

Ray Data schedules the shards' numbers. A worker gets the shard itself from the driver, so the
corpus never sits in the object store, and no disk has to be shared.
"""

import math
import pickle
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import ray
import ray.data
import torch

from skillqg.batch.jobs import Item, Job, Result
from skillqg.batch.recovery import Ledger, run_shard
from skillqg.engine.memory import ALLOCATOR_ENVIRONMENT
from skillqg.errors import SkillQGError
from skillqg.options import ModelOptions
from skillqg.ray_runtime import Cluster, result_unless_unplaceable, worker_fault
from skillqg.relay import Relay, relayed
from skillqg.spool import batched
from skillqg.stages.pipeline import Pipeline
from skillqg.storage import s3
from skillqg.tally import Tally

# A worker's memory without a large model, and what each one adds.
_WORKER_BYTES, _MODEL_BYTES = 1.25 * 2**30, 1.25 * 2**30
# Ray Data keeps some kilobytes for each block of a data set, so a long run is several of them.
_SHARDS_A_DATA_SET = 16_384


def _workers_a_gpu(gpus_each: float) -> int:
    """Ray gives no worker parts of two GPUs, so what is left of each stays unused."""
    return int(1 / gpus_each)


@dataclass(frozen=True)
class Pool:
    """The workers for one job."""

    cluster: Cluster
    # The number that the user asked for, if any.
    wanted: int | None
    gpus_each: float
    bytes_each: float

    @classmethod
    def sized(cls, cluster: Cluster, wanted: int | None, gpus_each: float, models: int) -> "Pool":
        if gpus_each:
            cluster.require_gpus(math.ceil((wanted or 1) / _workers_a_gpu(gpus_each)))
        return cls(cluster, wanted, gpus_each, _WORKER_BYTES + models * _MODEL_BYTES)

    def _fitting_on(self, node: dict[str, float]) -> int:
        slots = node.get("GPU", 0) * _workers_a_gpu(self.gpus_each) if self.gpus_each else math.inf
        return int(min(slots, node.get("CPU", 0), max(1, node.get("memory", 0) / self.bytes_each)))

    def planned(self) -> int:
        nodes = (each["Resources"] for each in ray.nodes() if each["Alive"])
        return self.wanted or max(1, sum(map(self._fitting_on, nodes)))

    def resources(self, workers: int) -> dict[str, Any]:
        """Where memory is short, a worker takes more CPUs, so that fewer share a node.

        Asking for memory itself would stop an autoscaler whose node types do not state theirs.
        """
        cpus = self.cluster.cpus_each(workers)
        if not (self.cluster.private or self.gpus_each):
            nodes = [
                each["Resources"] for each in ray.nodes() if each["Resources"].get("CPU", 0) >= 1
            ]
            cpus = min((int(node["CPU"] // self._fitting_on(node)) for node in nodes), default=1)
        return {"num_cpus": cpus, "num_gpus": self.gpus_each}

    def on_a_worker(self, function: Callable[[], Result]) -> Result:
        def patiently() -> Result:
            s3.REACHED.set()
            return function()

        # Given to `options`, a GPU would not make Ray end the process, which holds on to it.
        task = ray.remote(**self.resources(1))(patiently).remote()
        try:
            return result_unless_unplaceable(task, "GPU" if self.gpus_each else "CPU")
        except ray.exceptions.RayError as error:
            raise SkillQGError(f"on a worker: {worker_fault(error)}") from error
        except SkillQGError:
            # Only one that never ran: cancelling a task that has just ended can crash Ray.
            ray.cancel(task)
            raise


class _Worker:
    def __init__(
        self, job: Job[Any, Any], options: ModelOptions, threads: int, ledger: Relay
    ) -> None:
        self._job, self._options, self._threads, self._ledger = job, options, threads, ledger
        self._pipeline: Pipeline | None = None
        s3.REACHED.set()

    def __call__(self, batch: pa.Table) -> pa.Table:
        torch.set_num_threads(self._threads)
        # A fault in a task reaches the driver with its message; one in the constructor does not.
        self._pipeline = self._pipeline or Pipeline(self._options)
        number = batch["shard"][0].as_py()
        outcome = number, *run_shard(self._job, self._pipeline, number, self._ledger.call)
        # One row, so that Ray never splits or merges shards. Users' rows have no one schema.
        return pa.table({"outcome": pa.array([pickle.dumps(outcome)], pa.large_binary())})


def run_on_ray(
    job: Job[Item, Result],
    options: ModelOptions,
    pool: Pool,
    fetch: Callable[[int], Sequence[Item]],
    numbers: Sequence[int],
    ordered: bool,
) -> Generator[tuple[int, list[Result], Tally], None, None]:
    grows = not (pool.wanted or pool.cluster.private)
    most = len(numbers) if grows else min(len(numbers), pool.planned())
    resources = pool.resources(most)
    ledger = Ledger(fetch if pool.cluster.private else lambda n: job.for_another_machine(fetch(n)))
    with relayed(ledger) as relay:
        for some in batched(numbers, _SHARDS_A_DATA_SET):
            dataset = ray.data.from_blocks([pa.table({"shard": [number]}) for number in some])
            _configure(dataset.context, ordered)
            outcomes = dataset.map_batches(
                _Worker,
                fn_constructor_args=(job, options, resources["num_cpus"], relay),
                batch_size=1,
                batch_format="pyarrow",
                compute=ray.data.ActorPoolStrategy(
                    min_size=1,
                    max_size=most,
                    initial_size=min(most, pool.planned()),
                    # A shard takes seconds, so a queue on one actor would only unbalance the end.
                    max_tasks_in_flight_per_actor=1,
                ),
                runtime_env={"env_vars": ALLOCATOR_ENVIRONMENT},
                **resources,
            )
            try:
                for batch in outcomes.iter_batches(
                    batch_size=1, batch_format="pyarrow", prefetch_batches=0
                ):
                    number, results, tally = pickle.loads(batch["outcome"][0].as_py())
                    ledger.finished(number, tally)
                    yield number, results, tally
            except ray.exceptions.RayError as error:
                raise SkillQGError(f"a worker failed: {worker_fault(error)}") from error


def _configure(context: ray.data.DataContext, ordered: bool) -> None:
    context.execution_options.preserve_order = ordered
    # Ray's thresholds assume queues on the actors, and ours have none.
    context.autoscaling_config.actor_pool_util_upscaling_threshold = 0.9
    context.autoscaling_config.actor_pool_util_downscaling_threshold = 0.25
    # A node can go while a worker is starting on it.
    context.max_consecutive_actor_init_deaths = 3
    # Ray gives up after 30 minutes, but a large shard, or the wait for a node, can take longer.
    context.execution_no_progress_timeout_s = -1
