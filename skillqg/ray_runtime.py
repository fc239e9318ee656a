"""Connecting to a Ray cluster, or starting a private one that stays on this machine."""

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

import psutil

from skillqg.errors import SkillQGError

# A Unix socket's path holds 103 bytes. Ray's part of it takes 70, and our folder's name 12.
_LONGEST_TEMP_PATH = 21
_CONNECT_SECONDS = 10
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
    # The most that it has, or that its autoscaler may give it.
    cpus: int
    gpus: int

    def cpus_each(self, workers: int) -> int:
        return max(1, self.cpus // workers) if self.private else 1

    def require_gpus(self, count: float) -> None:
        if count > self.gpus:
            has = "this machine has" if self.private else "the cluster can have"
            raise SkillQGError(f"{count:g} GPU(s) are needed, but {has} {self.gpus}")


def worker_fault(error: BaseException) -> str:
    """The cause of a remote failure, without the traceback that Ray wraps it in."""
    text = str(error).strip()
    found = _OUR_ERROR_LINE.search(text) or _ERROR_LINE.search(text)
    return found[1] if found else text.partition("\n")[0] or type(error).__name__


@contextmanager
def ray_session(address: str | None = None, min_cpus: int = 1) -> Iterator[Cluster]:
    """Run the block on Ray: the caller's own, the cluster at `address`, or a private one."""
    import ray

    with ExitStack() as stack:
        private = address is None and not ray.is_initialized()
        if private:
            _start_private(stack, min_cpus)
        elif address and not ray.is_initialized():
            _connect(stack, address)
        _quieten(stack)
        now = ray.cluster_resources()
        later = ray._private.state.state.get_max_resources_from_cluster_config() or {}
        cpus, gpus = (int(max(now.get(kind, 0), later.get(kind, 0))) for kind in ("CPU", "GPU"))
        if not cpus:
            raise SkillQGError("this Ray cluster has no CPU for work, and cannot add any")
        yield Cluster(private, cpus, gpus)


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

    stack.enter_context(_environment(PRIVATE_ENVIRONMENT))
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
    with _environment(disguise):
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
def _environment(values: Mapping[str, str]) -> Iterator[None]:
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
