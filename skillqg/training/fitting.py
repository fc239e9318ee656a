"""The Ray Train job."""

import signal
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
from skillqg.environment import default_environment
from skillqg.errors import SkillQGError
from skillqg.models.folder import pinned_name
from skillqg.ray_runtime import Cluster, wait_for_nodes, worker_fault
from skillqg.relay import Relay
from skillqg.storage import s3
from skillqg.storage.locations import Location
from skillqg.training.recipe import Recipe
from skillqg.training.worker import MODEL_FOLDER, Assignment, train_on_worker

CHECKPOINTS = "checkpoints"
# Ray counts a minute without room for the workers as a failure. Replacing a node takes longer.
_START_PATIENCE = {"RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S": "900"}


def _storage(output: Location) -> dict[str, Any]:
    if isinstance(output, Path):
        return {"storage_path": str(output)}
    # Arrow finds the credentials on each node, but does not read boto3's other settings.
    found = s3.client().meta
    endpoint = None if found.endpoint_url.endswith(".amazonaws.com") else found.endpoint_url
    region = found.region_name if endpoint else pyarrow.fs.resolve_s3_region(output.bucket)
    filesystem = pyarrow.fs.S3FileSystem(
        endpoint_override=endpoint,
        region=region,
        # Otherwise it writes a marker for each folder above ours, which a policy may forbid.
        check_directory_existence_before_creation=True,
    )
    return {"storage_path": f"{output.bucket}/{output.key}", "storage_filesystem": filesystem}


def fit(
    recipe: Recipe,
    tables: Mapping[str, pa.Table],
    steps: int,
    output: Location,
    log: Relay,
    cluster: Cluster,
) -> tuple[Location, dict[str, Any]]:
    """Train in `output`, or resume there. Returns the best model's folder and its metrics."""
    if recipe.start_from:
        recipe = recipe.model_copy(update={"start_from": pinned_name(recipe.start_from)})
    resources = recipe.resources
    use_gpu = cluster.gpus > 0 if resources.gpu is None else resources.gpu
    if not cluster.private:
        wait_for_nodes(resources.workers, use_gpu)
    elif use_gpu:
        cluster.require_gpus(resources.workers)
    threads = cluster.cpus_each(resources.workers)
    in_order = ray.train.DataConfig.default_ingest_options()
    in_order.preserve_order = True
    trainer = TorchTrainer(
        train_on_worker,
        train_loop_config={"assignment": Assignment(recipe, steps, threads, log)},
        torch_config=TorchConfig(backend="nccl" if use_gpu else "gloo"),
        scaling_config=ray.train.ScalingConfig(
            num_workers=resources.workers, use_gpu=use_gpu, resources_per_worker={"CPU": threads}
        ),
        # `from_arrow` runs a task, for which a cluster of GPU nodes could start a CPU node.
        datasets={name: ray.data.from_blocks([table]) for name, table in tables.items()},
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
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    try:
        with default_environment({} if cluster.private else _START_PATIENCE):
            result = trainer.fit()
    except ray.train.TrainingFailedError as error:
        raise SkillQGError(f"training failed: {worker_fault(error)}") from error
    finally:
        # Ray leaves its own handler in place, which would swallow every later Ctrl-C.
        if signal.getsignal(signal.SIGINT) is not on_ctrl_c:
            signal.signal(signal.SIGINT, on_ctrl_c)
    best, metrics = min(result.best_checkpoints or [], key=lambda each: each[1]["validation_loss"])
    return output / CHECKPOINTS / Path(best.path).name / MODEL_FOLDER, metrics
