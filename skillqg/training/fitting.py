"""The Ray Train job."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.fs
import ray.data
import ray.train
from ray.train.torch import TorchConfig, TorchTrainer
from ray.train.v2.api.config import CheckpointConfig, FailureConfig, RunConfig

from skillqg.engine.memory import ALLOCATOR_ENVIRONMENT
from skillqg.errors import SkillQGError
from skillqg.ray_runtime import Cluster, worker_fault
from skillqg.relay import Relay
from skillqg.storage import s3
from skillqg.storage.locations import Location
from skillqg.training.plan import Plan
from skillqg.training.worker import MODEL_FOLDER, Assignment, train_on_worker

CHECKPOINTS = "checkpoints"


def _storage(output: Location) -> dict[str, Any]:
    if isinstance(output, Path):
        return {"storage_path": str(output)}
    # Arrow finds the credentials on each node, but does not read boto3's other settings.
    found = s3.client().meta
    endpoint = None if found.endpoint_url.endswith(".amazonaws.com") else found.endpoint_url
    region = found.region_name if endpoint else pyarrow.fs.resolve_s3_region(output.bucket)
    return {
        "storage_path": f"{output.bucket}/{output.key}",
        "storage_filesystem": pyarrow.fs.S3FileSystem(endpoint_override=endpoint, region=region),
    }


def fit(
    plan: Plan,
    tables: Mapping[str, pa.Table],
    steps: int,
    output: Location,
    log: Relay,
    cluster: Cluster,
) -> tuple[Location, dict[str, Any]]:
    """Train in `output`, or resume there. Returns the best model's folder and its metrics."""
    resources = plan.recipe.resources
    use_gpu = cluster.gpus > 0 if resources.gpu is None else resources.gpu
    if use_gpu:
        cluster.require_gpus(resources.workers)
    threads = cluster.cpus_each(resources.workers)
    in_order = ray.train.DataConfig.default_ingest_options()
    in_order.preserve_order = True
    trainer = TorchTrainer(
        train_on_worker,
        train_loop_config={"assignment": Assignment(plan, steps, threads, log)},
        torch_config=TorchConfig(backend="nccl" if use_gpu else "gloo"),
        scaling_config=ray.train.ScalingConfig(
            num_workers=resources.workers, use_gpu=use_gpu, resources_per_worker={"CPU": threads}
        ),
        datasets={name: ray.data.from_arrow(table) for name, table in tables.items()},
        # Ray's own split drops rows and differs from run to run, so workers divide each step.
        dataset_config=ray.train.DataConfig(datasets_to_split=[], execution_options=in_order),
        # Ray annotates this parameter with its first API's class.
        run_config=RunConfig(  # type: ignore[arg-type]
            name=CHECKPOINTS,
            **_storage(output),
            worker_runtime_env={"env_vars": ALLOCATOR_ENVIRONMENT},
            # The latest is always kept, so two are the best and the latest.
            checkpoint_config=CheckpointConfig(2, "validation_loss", "min"),
            failure_config=FailureConfig(
                max_failures=resources.max_worker_restarts,
                controller_failure_limit=resources.max_worker_restarts,
            ),
        ),
    )
    try:
        result = trainer.fit()
    except ray.train.TrainingFailedError as error:
        raise SkillQGError(f"training failed: {worker_fault(error)}") from error
    best, metrics = min(result.best_checkpoints or [], key=lambda each: each[1]["validation_loss"])
    return output / CHECKPOINTS / Path(best.path).name / MODEL_FOLDER, metrics
