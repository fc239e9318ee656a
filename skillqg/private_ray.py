"""Starting a Ray of our own, which stays on this machine and leaves nothing behind."""

import logging
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from skillqg.environment import environment

# A Unix socket's path holds 103 bytes. Ray's part of it takes 70, and our folder's name 12.
_LONGEST_TEMP_PATH = 21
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


def start_private(stack: ExitStack, min_cpus: int) -> None:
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


@contextmanager
def _without_line(mark: bytes) -> Iterator[None]:
    """Holds standard error back to filter it, since Ray's core writes to the descriptor itself."""
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as real:
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(real.fileno(), 2)
            held.seek(0)
            real.writelines(line for line in held if mark not in line)
