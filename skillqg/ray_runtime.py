"""Connecting to a Ray cluster, or starting a private one that stays on this machine."""

import json
import logging
import os
import re
import socket
import tempfile
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from skillqg.errors import SkillQGError

# A Unix socket's path holds 103 bytes. Ray's part of it takes 70, and our folder's name 12.
_LONGEST_TEMP_PATH = 21
_CONNECT_SECONDS = 10
# An autoscaler looks at what is wanted every five seconds.
AUTOSCALER_SECONDS = 25
_OUR_ERROR_LINE = re.compile(rf"\b{SkillQGError.__name__}: (.+)")
_ERROR_LINE = re.compile(r"^([\w.]+(?:Error|Exception): .+)", re.MULTILINE)
PRIVATE_ENVIRONMENT = {
    # Listen on loopback only, as Ray does by default on macOS and Windows.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "GLOO_SOCKET_IFNAME": "lo" if Path("/sys/class/net").exists() else "lo0",
    "NCCL_SOCKET_IFNAME": "lo",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    # Under `uv run`, Ray would upload the current folder and rebuild its environment.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Ray's core prints a false alarm about Ray Data's own actors on every run.
    "RAY_BACKEND_LOG_LEVEL": "fatal",
    # It watches a cloud's notices, which a private Ray does not get.
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
}


@dataclass(frozen=True)
class Cluster:
    # A private cluster is all ours, and cannot grow.
    private: bool
    cpus: int
    gpus: int

    def cpus_each(self, workers: int) -> int:
        return max(1, self.cpus // workers) if self.private else 1

    def require_gpus(self, count: float) -> None:
        if self.private and count > self.gpus:
            raise SkillQGError(f"{count:g} GPU(s) are needed, but this machine has {self.gpus}")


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
            _start_private(stack, min_cpus)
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


def private_home(stack: ExitStack) -> tuple[str, dict[str, str]]:
    """A scratch folder for a Ray head, and the environment in which to start that."""
    from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled

    parent = None if len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_PATH else "/tmp"
    scratch = stack.enter_context(
        tempfile.TemporaryDirectory(prefix="sqg", dir=parent, ignore_cleanup_errors=True)
    )
    # A head node asks cloud metadata addresses where it runs unless this file is in its home.
    Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
    # The token that guards the cluster stays in the real home, where Ray would have made it.
    ensure_token_if_auth_enabled()
    token_path = os.environ.get("RAY_AUTH_TOKEN_PATH", str(Path.home() / ".ray" / "auth_token"))
    return scratch, {"HOME": scratch, "RAY_AUTH_TOKEN_PATH": token_path}


def _start_private(stack: ExitStack, min_cpus: int) -> None:
    import ray
    from ray._private import ray_constants, utils

    stack.enter_context(environment(PRIVATE_ENVIRONMENT))
    # This process read these two from its environment when it imported Ray.
    for name in ("ENABLE_RAY_CLUSTER", "RAY_ENABLE_UV_RUN_RUNTIME_ENV"):
        stack.callback(setattr, ray_constants, name, getattr(ray_constants, name))
        setattr(ray_constants, name, False)
    scratch, disguise = private_home(stack)
    home = Path.home()
    started: set[psutil.Process] = set()
    stack.callback(_stop_private, started)
    cpus = int(utils.get_num_cpus(override_docker_cpu_warning=True))
    # Ray counts a container's limit, but not one that `taskset` or a batch scheduler sets.
    if hasattr(os, "sched_getaffinity"):
        cpus = min(cpus, len(os.sched_getaffinity(0)))
    others = set(psutil.Process().children())
    with environment(disguise), _without_line(b"Set ray log level from environment variable"):
        ray.init(
            address="local",
            num_cpus=max(min_cpus, cpus),
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
            runtime_env={"env_vars": {"HOME": str(home)}},
            _temp_dir=scratch,
        )
    started.update(set(psutil.Process().children()) - others)


def _stop_private(started: set[psutil.Process]) -> None:
    """Ray stops the processes that it started, but their workers can outlive them by seconds."""
    import ray

    workers = []
    for process in started:
        with suppress(psutil.NoSuchProcess):
            workers += process.children(recursive=True)
    ray.shutdown(wait_for_processes=True)
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
            worker.kill()
            while worker.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.01)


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


@contextmanager
def _without_line(mark: bytes) -> Iterator[None]:
    """Holds standard error back to filter it, since Ray's core writes to the descriptor itself."""
    with tempfile.TemporaryFile() as held, open(os.dup(2), "wb") as real:
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(real.fileno(), 2)
            held.seek(0)
            real.writelines(line for line in held if mark not in line)


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
