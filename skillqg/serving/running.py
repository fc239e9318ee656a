"""Running the application for as long as a command does."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import psutil
from ray import serve
from ray.serve.exceptions import RayServeException

from skillqg.batch.jobs import GenerateJob
from skillqg.environment import default_environment
from skillqg.errors import SkillQGError
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.ports import free_port
from skillqg.ray_runtime import Cluster, ray_session, wait_for_nodes, worker_fault
from skillqg.serving.access import key_digest, require_key_for
from skillqg.serving.application import application, bound_address
from skillqg.serving.options import APPLICATION, ServiceOptions

# One process gains little from more: its lanes share the GIL.
_CORES_PER_REPLICA = 4
_REPLICA_BYTES = 4 << 30
# On a cluster that can grow, as in serve/config.yaml.
_CLUSTER_REPLICAS, _CLUSTER_CPUS = 8, 2
# By default the controller looks over everything ten times a second, on the models' cores.
_CONTROLLER = {"runtime_env": {"env_vars": {"RAY_SERVE_CONTROL_LOOP_INTERVAL_S": "0.3"}}}
# Ray's workers yield to every other process, which suits a batch job but not a person who waits.
_NICENESS = {"RAY_worker_niceness": "0"}


class Capacity(NamedTuple):
    min_replicas: int = 1
    # Of the generator. `None` is as many as the machine has room for.
    max_replicas: int | None = None
    idle_seconds: float = 120
    max_pending: int = 128


def options_for(cluster: Cluster, models: ModelOptions, capacity: Capacity) -> ServiceOptions:
    gpu = models.device == "cuda" or (models.device == "auto" and cluster.gpus > 0)
    if not cluster.private:
        fitting = _CLUSTER_REPLICAS
    elif gpu:
        cluster.require_gpus(capacity.max_replicas or max(1, capacity.min_replicas))
        fitting = cluster.gpus
    else:
        by_memory = psutil.virtual_memory().available // _REPLICA_BYTES
        fitting = min(-(-cluster.cpus // _CORES_PER_REPLICA), by_memory)
    most = capacity.max_replicas or max(1, fitting, capacity.min_replicas)
    # On one machine the deployments take turns on the same cores, so none reserves any.
    size = {"cpus": 0, "threads": cluster.cpus_each(most)}
    if not cluster.private:
        size = {"cpus": _CLUSTER_CPUS}
    large = size | {"min_replicas": capacity.min_replicas, "max_replicas": most}
    small = {
        "cpus": 0,
        "min_replicas": min(1, capacity.min_replicas),
        "max_replicas": -(-most // 4),
    }
    idle = {"idle_seconds": capacity.idle_seconds}
    # A knowledge model shares the generator's GPU.
    knowledge = GenerateJob(GenerateOptions()).check(models).info.knowledge
    gpus = {"gpus": gpu / (2 if knowledge else 1)}
    return ServiceOptions.checked(
        {
            "models": models,
            "max_pending": capacity.max_pending,
            "ingress": {"cpus": 0},
            "generator": large | idle | gpus,
            "knowledge": large | idle | gpus,
            "skills": small | idle,
        }
    )


def _leave_cluster() -> None:
    serve.delete(APPLICATION)
    if not serve.status().applications:
        serve.shutdown()


@contextmanager
def running(
    models: ModelOptions, capacity: Capacity, host: str, port: int, address: str | None = None
) -> Iterator[str]:
    """Gives the service's URL once it is ready. Port 0 is any free one."""
    require_key_for(host, key_digest())
    # A mistake should show before Ray starts.
    options_for(Cluster(private=False, cpus=1, gpus=0), models, capacity)
    if address is None or port == 0:
        port = free_port(host, port)
    with ExitStack() as stack:
        stack.enter_context(default_environment(_NICENESS))
        cluster = stack.enter_context(ray_session(address))
        logger = logging.getLogger("ray.serve")
        stack.callback(setattr, logger, "disabled", logger.disabled)
        logger.disabled = True
        options = options_for(cluster, models, capacity)
        built = application(options)
        if not cluster.private:
            _require_room()
            wait_for_nodes(1, gpu=options.generator.gpus > 0)
            stack.callback(_leave_cluster)
        try:
            serve.start("HeadOnly", {"host": host, "port": port}, controller_options=_CONTROLLER)
            # A Serve that was already running keeps its own address.
            host, port = bound_address()
            require_key_for(host, key_digest())
            serve.run(built, name=APPLICATION)
        except (RuntimeError, RayServeException) as error:
            raise SkillQGError(f"the service did not start: {worker_fault(error)}") from error
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _require_room() -> None:
    """`serve.run` would replace it, and we would delete it when we stop."""
    if APPLICATION in serve.status().applications:
        raise SkillQGError(
            f"this cluster already serves an application called {APPLICATION}; "
            "stop it first, or update it with `serve deploy`"
        )
