"""A session on a Ray cluster: joining it, waiting for its nodes and reading its faults."""

import json
import logging
import re
import socket
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from skillqg.errors import SkillQGError
from skillqg.private_ray import start_private

_CONNECT_SECONDS = 10
# An autoscaler looks at what is wanted every five seconds.
AUTOSCALER_SECONDS = 25
_OUR_ERROR_LINE = re.compile(rf"\b{SkillQGError.__name__}: (.+)")
_ERROR_LINE = re.compile(r"^([\w.]+(?:Error|Exception): .+)", re.MULTILINE)


@dataclass(frozen=True)
class Cluster:
    # A private cluster is all ours, and cannot grow.
    private: bool
    cpus: int
    gpus: int

    def cpus_each(self, workers: int) -> int:
        return max(1, self.cpus // workers) if self.private else 1

    def require_gpus(self, count: int) -> None:
        if self.private and count > self.gpus:
            raise SkillQGError(f"{count} GPU(s) are needed, but this machine has {self.gpus}")


def result_unless_unplaceable(task: Any, resource: str, count: int = 1) -> Any:
    """Ray would wait for ever for resources that the nodes lack, and that none will bring."""
    import ray

    hopeful = time.monotonic()
    while not ray.wait([task], timeout=1)[0]:
        present = ray.cluster_resources().get(resource, 0)
        if present >= count or _is_adding_nodes():
            hopeful = time.monotonic()
        elif time.monotonic() - hopeful > AUTOSCALER_SECONDS:
            need = f"a {resource} is" if count == 1 else f"{count} {resource}s are"
            raise SkillQGError(
                f"{need} needed, but the cluster has {int(present) or 'none'} and is adding none"
            )
    return ray.get(task)


def wait_for_nodes(workers: int, gpu: bool) -> None:
    """Until the cluster has room for workers of one CPU, and perhaps one GPU, each."""
    from ray.util import placement_group, remove_placement_group

    group = placement_group([{"CPU": 1, "GPU": int(gpu)}] * workers)
    try:
        result_unless_unplaceable(group.ready(), "GPU" if gpu else "CPU", workers)
    finally:
        remove_placement_group(group)


def _is_adding_nodes() -> bool:
    import ray
    from ray._private.ray_constants import DEBUG_AUTOSCALING_STATUS
    from ray.autoscaler.v2.sdk import get_cluster_status
    from ray.autoscaler.v2.utils import is_autoscaler_v2
    from ray.experimental.internal_kv import _internal_kv_get

    if is_autoscaler_v2():
        status = get_cluster_status(ray.get_runtime_context().gcs_address)
        return bool(status.pending_launches or status.pending_nodes)
    report = json.loads(_internal_kv_get(DEBUG_AUTOSCALING_STATUS) or "{}").get("autoscaler_report")
    return bool(report and (report["pending_launches"] or report["pending_nodes"]))


def worker_fault(error: BaseException) -> str:
    """The cause of a remote failure, without the traceback that Ray wraps it in."""
    text = str(error).strip()
    found = _OUR_ERROR_LINE.search(text) or _ERROR_LINE.search(text)
    return found[1] if found else text.partition("\n")[0] or type(error).__name__


@contextmanager
def ray_session(address: str | None = None, min_cpus: int = 1) -> Iterator[Cluster]:
    """Run the block on Ray: the caller's own, the cluster at `address`, or a private one."""
    import ray
    from ray._private import auto_init_hook

    with ExitStack() as stack:
        private = address is None and not ray.is_initialized()
        if not ray.is_initialized():
            # A thread that outlived our Ray would start another, with all of Ray's defaults.
            auto_init_hook.enable_auto_connect = False
        if private:
            start_private(stack, min_cpus)
        elif address and not ray.is_initialized():
            _connect(stack, address)
        _quieten(stack)
        resources = ray.cluster_resources()
        yield Cluster(private, int(resources.get("CPU", 0)), int(resources.get("GPU", 0)))


def _connect(stack: ExitStack, address: str) -> None:
    import ray

    host, _, port = address.rpartition(":")
    if address != "auto" and not (host and port.isdigit() and "/" not in host):
        raise SkillQGError(f"{address}: give the head node as HOST:PORT, or auto")
    try:
        # Ray itself would keep trying a wrong address for many minutes.
        if address != "auto":
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError, ray.exceptions.AuthenticationError) as error:
        raise SkillQGError(
            f"{address}: cannot join this Ray cluster: {worker_fault(error)}"
        ) from None
    stack.callback(ray.shutdown)


def _quieten(stack: ExitStack) -> None:
    """We report progress and faults ourselves."""
    import ray.data

    context = ray.data.DataContext.get_current()
    stack.callback(setattr, context, "enable_progress_bars", context.enable_progress_bars)
    context.enable_progress_bars = False
    for logger in map(logging.getLogger, ("ray.data", "ray.train")):
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
    stack.enter_context(warnings.catch_warnings())
    warnings.simplefilter("ignore", DeprecationWarning)
