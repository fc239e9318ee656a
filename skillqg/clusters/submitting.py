"""A command on its way through the Ray Jobs API."""

import asyncio
import json
import logging
import os
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from skillqg.clusters.entry import PATHS_CHECKED, REQUEST_FILE
from skillqg.errors import SkillQGError
from skillqg.models.folder import beside
from skillqg.ray_runtime import worker_fault
from skillqg.training.recipe import read_yaml

_RECIPE_FOLDER = "recipe"
_MODEL_KEYS = ("base", "start_from", "model")


class Submission(ExitStack):
    """What is shipped, and the paths that every node must see. Credentials are never sent."""

    def __init__(self, arguments: list[str]) -> None:
        super().__init__()
        self.arguments = arguments
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        # What must exist, and the path to name if it does not.
        self.required: dict[str, str] = {}
        self._outputs: list[Path] = []
        self._shipped: dict[str, str] = {}
        self._relative = False

    def require(self, path: Path, named: Path | None = None) -> None:
        named = named or path
        self._relative |= not named.is_absolute()
        if not (path.is_absolute() or path.exists()):
            raise SkillQGError(f"{named}: no such file or folder")
        self.required[str(path.absolute())] = str(named)

    def require_output(self, path: Path) -> None:
        if path.is_absolute() and not path.parent.exists():
            self.require(path.parent, path)
        else:
            self._outputs.append(path)

    def add_recipe(self, given: str, with_data: bool) -> None:
        """Files inside the recipe's folder that it names go with it. The rest must be shared."""
        home, values = Path(given).parent.resolve(), read_yaml(Path(given))
        data_dir = str(values.get("data_dir", "."))
        starts = [home]
        if with_data and "://" not in data_dir:
            if (data := (home / data_dir).resolve()).is_relative_to(home):
                starts.append(data)
                values["data_dir"] = str(data.relative_to(home))
            else:
                self.require(data)
                values["data_dir"] = str(data)

        def visit(key: str, value: Any) -> Any:
            if isinstance(value, dict):
                return {name: visit(name, each) for name, each in value.items()}
            if isinstance(value, list):
                return [visit(key, each) for each in value]
            if key in _MODEL_KEYS and isinstance(value, str):
                if Path(value := beside(home, value)).is_absolute():
                    self.require(Path(value))
            elif key in ("path", "unlabelled", "stored_knowledge"):
                for path in (Path(os.path.normpath(start / str(value))) for start in starts):
                    if path.exists() and path.is_relative_to(home):
                        self._ship(path, Path(_RECIPE_FOLDER, path.relative_to(home)))
            return value

        shipped = self.folder / _RECIPE_FOLDER / Path(given).name
        shipped.parent.mkdir(exist_ok=True)
        # The order of `tasks` is part of the model's description.
        shipped.write_text(yaml.safe_dump(visit("", values), sort_keys=False), encoding="utf-8")
        self._shipped[given] = str(shipped.relative_to(self.folder))

    def _ship(self, path: Path, to: Path) -> None:
        (target := self.folder / to).parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            # Ray would leave out what a .gitignore names, as that of a data folder often does.
            ignore = shutil.ignore_patterns("__pycache__", ".gitignore")
            shutil.copytree(path, target, ignore=ignore, dirs_exist_ok=True)
        else:
            shutil.copy(path, target)

    def pack(self) -> Path:
        for output in self._outputs:
            # A node may have a folder of the same name, so only a new file proves that it is ours.
            folder = next(each for each in output.absolute().parents if each.exists())
            marker = self.enter_context(
                tempfile.NamedTemporaryFile(dir=folder, prefix=".submitted-")
            )
            self.require(Path(marker.name), output)
        self._ship(Path(__file__).parent.parent, Path("skillqg"))
        # For `importlib.metadata`: the nodes may have another release installed, or none.
        release = version("skillqg")
        (about := self.folder / f"skillqg-{release}.dist-info").mkdir()
        (about / "METADATA").write_text(f"Name: skillqg\nVersion: {release}\n")
        current = str(Path.cwd()) if self._relative else None
        request = {"required": self.required, "shipped": self._shipped, "current": current}
        (self.folder / REQUEST_FILE).write_text(json.dumps(request), encoding="utf-8")
        return self.folder


@contextmanager
def _talking_to(address: str) -> Iterator[None]:
    from aiohttp import ClientError
    from ray.exceptions import AuthenticationError

    try:
        yield
    except AuthenticationError:
        raise SkillQGError(f"{address}: wants its token; put that in RAY_AUTH_TOKEN") from None
    except (OSError, RuntimeError, ValueError, ClientError) as error:
        raise SkillQGError(f"{address}: {worker_fault(error)}") from None


def send(address: str, submission: Submission) -> tuple[Any, str]:
    """Returns the client and the job's id."""
    if not address.startswith(("http://", "https://")) or "@" in address:
        raise SkillQGError("give --address as the Jobs API's URL, such as http://127.0.0.1:8265")
    # Ray's client would let either of these override the address that it is given.
    for name in ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS"):
        os.environ.pop(name, None)
    from ray.job_submission import JobSubmissionClient

    for name in (
        "ray.dashboard.modules.dashboard_sdk",
        "ray.dashboard.modules.job.sdk",
        "ray._private.runtime_env.packaging",
    ):
        logging.getLogger(name).setLevel(logging.ERROR)
    with _talking_to(address):
        client = JobSubmissionClient(address)
        entry = shlex.join(["python", "-u", "-m", "skillqg.clusters.entry", *submission.arguments])
        shipped = {"working_dir": str(submission.pack())}
        return client, client.submit_job(entrypoint=entry, runtime_env=shipped)


def follow(client: Any, job: str, submission: Submission, detach: bool) -> int:
    """Show the job's log, and return its exit status. `detach` waits only for its checks."""

    async def show_log() -> bool:
        async for text in client.tail_job_logs(job):
            if detach and PATHS_CHECKED in text:
                return True
            print(text, end="", flush=True, file=sys.stderr if detach else sys.stdout)
        return False

    with _talking_to(client.get_address()):
        if (detach and not submission.required) or asyncio.run(show_log()):
            return 0
        while not (info := client.get_job_info(job)).status.is_terminal():
            time.sleep(1)
    if info.status == "SUCCEEDED":
        return 0
    if not (status := info.driver_exit_code):
        raise SkillQGError(f"{job} {info.status.lower()}: {worker_fault(Exception(info.message))}")
    return status if status > 0 else 128 - status
