"""Several Ray nodes on this machine, which Ray's own autoscaler adds and removes."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil

from skillqg.errors import SkillQGError
from skillqg.ports import free_port
from skillqg.private_ray import PRIVATE_ENVIRONMENT, private_home

_HOST = "127.0.0.1"
_OBJECT_STORE_BYTES = 256 << 20
_START_SECONDS = 180
# Every process of the cluster inherits this variable, even one whose parent has died.
_MARK = "SKILLQG_LOCAL_CLUSTER"


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def _autoscaling(address: str, nodes: int, idle_seconds: float) -> dict[str, Any]:
    provider = "skillqg.clusters.provider.LocalNodes"
    switches = ("use_node_id_as_ip", "disable_node_updaters", "disable_launch_config_check")
    commands = "initialization setup head_setup worker_setup head_start_ray worker_start_ray"
    worker = {"CPU": 1, "object_store_memory": _OBJECT_STORE_BYTES}
    return {
        "cluster_name": "skillqg-local",
        "max_workers": nodes,
        "upscaling_speed": 1.0,
        "idle_timeout_minutes": idle_seconds / 60,
        "provider": {"type": "external", "module": provider, "gcs_address": address}
        | dict.fromkeys((*switches, "launch_multiple"), True),
        "head_node_type": "ray.head.default",
        "available_node_types": {
            "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
            "worker": {
                "resources": worker,
                "node_config": {},
                "min_workers": 0,
                "max_workers": nodes,
            },
        },
        "auth": {},
        "docker": {},
        "file_mounts": {},
        "cluster_synced_files": [],
        "file_mounts_sync_continuously": False,
        "rsync_exclude": [],
        "rsync_filter": [],
    } | {f"{each}_commands": [] for each in commands.split()}


def _environment(scratch: str) -> dict[str, str]:
    from ray.autoscaler._private.fake_multi_node.node_provider import FAKE_HEAD_NODE_ID

    # The cluster has a home of its own, so jobs are told where the user's files are.
    home = Path.home()
    usual = {
        "XDG_CACHE_HOME": str(home / ".cache"),
        "AWS_CONFIG_FILE": str(home / ".aws" / "config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(home / ".aws" / "credentials"),
    }
    ours = {
        _MARK: scratch,
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        "AUTOSCALER_METRIC_PORT": str(free_port(_HOST)),
        "DASHBOARD_METRIC_PORT": str(free_port(_HOST)),
        "RAY_FAKE_CLUSTER": "1",
        "RAY_enable_autoscaler_v2": "1",
        "RAY_CLOUD_INSTANCE_ID": FAKE_HEAD_NODE_ID,
        "RAY_OVERRIDE_NODE_ID_FOR_TESTING": FAKE_HEAD_NODE_ID,
    }
    return usual | dict(os.environ) | PRIVATE_ENVIRONMENT | ours


def _stop(scratch: str) -> None:
    def is_ours(process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return process.environ().get(_MARK) == scratch
        return False

    while processes := list(filter(is_ours, psutil.process_iter())):
        for process in processes:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.1)


def run_local_cluster(
    nodes: int, port: int, idle_seconds: float, show: Callable[[str], None]
) -> None:
    if _listens(port):
        raise SkillQGError(f"port {port} is in use; choose another with --port")
    with ExitStack() as stack:
        scratch, disguise = private_home(stack)
        head_port, config, log = (
            free_port(_HOST),
            Path(scratch, "nodes.yaml"),
            Path(scratch, "head.log"),
        )
        config.write_text(json.dumps(_autoscaling(f"{_HOST}:{head_port}", nodes, idle_seconds)))
        options = {
            "port": head_port,
            "dashboard-host": _HOST,
            "dashboard-port": port,
            "dashboard-agent-listen-port": free_port(_HOST),
            "ray-client-server-port": free_port(_HOST),
            "min-worker-port": 0,
            "max-worker-port": 0,
            "num-cpus": 0,
            "num-gpus": 0,
            "object-store-memory": _OBJECT_STORE_BYTES,
            "temp-dir": scratch,
            "autoscaling-config": config,
        }
        command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--head", "--block"]
        stack.callback(_stop, scratch)
        head = subprocess.Popen(
            command + [f"--{name}={value}" for name, value in options.items()],
            # Ray's retitling of its workers would otherwise erase the mark.
            env=_environment(scratch) | disguise | {"SPT_NOENV": "1", "PYTHONUNBUFFERED": "1"},
            stdout=stack.enter_context(log.open("wb")),
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        deadline = time.monotonic() + _START_SECONDS
        while "Ray runtime started" not in log.read_text(errors="replace"):
            if head.poll() is not None or time.monotonic() > deadline:
                raise SkillQGError(f"Ray did not start: {log.read_text(errors='replace')[-300:]}")
            time.sleep(0.2)
        show(f"A cluster of up to {nodes} worker node(s) is running; Ctrl-C stops it. Try:")
        show(f"  skillqg submit --address http://{_HOST}:{port} -- generate INPUT -o OUTPUT")
        show(f"Commands on this machine can also join it with --address {_HOST}:{head_port}")
        with suppress(KeyboardInterrupt):
            head.wait()
            raise SkillQGError(f"Ray has stopped: {log.read_text(errors='replace')[-300:]}")
