"""Running a job in this process."""

from collections.abc import Generator
from functools import partial

from skillqg.batch.jobs import Item, Job, Result
from skillqg.batch.sharding import Items, shards
from skillqg.engine.lanes import lane_count, map_on_lanes
from skillqg.stages.pipeline import Pipeline
from skillqg.tally import Tally


def run_locally(
    job: Job[Item, Result], pipeline: Pipeline, items: Items[Item]
) -> Generator[tuple[list[Result], Tally], None, None]:
    job.check(pipeline.options)
    device = pipeline.device
    divided = shards(items, job.shard_size, lane_count(device), gpu=device.type == "cuda")
    yield from map_on_lanes(partial(job.run, pipeline), divided, device)
