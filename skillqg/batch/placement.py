"""Choosing where a job runs."""

from collections.abc import Generator

from skillqg.batch.jobs import Item, Job, Result
from skillqg.batch.local import run_locally
from skillqg.batch.sharding import Items
from skillqg.errors import SkillQGError
from skillqg.models.folder import pinned_name
from skillqg.options import ModelOptions
from skillqg.stages.pipeline import Pipeline
from skillqg.tally import Tally

# Starting Ray takes about as long as one shard; from here on that is a few percent of a run.
_SHARDS_WORTH_RAY = 64


def run_job(
    job: Job[Item, Result],
    options: ModelOptions,
    items: Items[Item],
    workers: int | None = None,
    address: str | None = None,
) -> Generator[tuple[list[Result], Tally], None, None]:
    """`workers` of 0 stays in this process. With `None`, small inputs do and large ones use Ray."""
    if workers == 0 and address:
        raise SkillQGError("--workers 0 stays in this process, so it cannot go with --address")
    small = len(items) < _SHARDS_WORTH_RAY * job.shard_size
    if workers == 0 or (workers is None and address is None and small):
        return run_locally(job, Pipeline(options), items)
    from skillqg.batch.on_ray import run_on_ray

    # Workers do not share our current folder.
    models = {
        role: pinned_name(getattr(options, role))
        for role in ("model", "skill_model", "answer_model")
    }
    return run_on_ray(job, options.model_copy(update=models), items, workers, address)
