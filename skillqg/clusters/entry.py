"""Where a submitted job starts: it checks its paths on every node, and runs the command."""

import json
import os
import runpy
import sys
from contextlib import ExitStack
from pathlib import Path

from skillqg.errors import SkillQGError
from skillqg.ray_runtime import ray_session

REQUEST_FILE = "request.json"
PATHS_CHECKED = "every node sees the command's paths"


def require_everywhere(required: dict[str, str]) -> None:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    missing = ray.remote(num_cpus=0)(
        lambda: [v for k, v in required.items() if not Path(k).exists()]
    )
    places = [
        NodeAffinitySchedulingStrategy(each["NodeID"], soft=True)
        for each in ray.nodes()
        if each["Alive"]
    ]
    for unseen in ray.get([missing.options(scheduling_strategy=each).remote() for each in places]):
        if unseen:
            raise SkillQGError(
                f"{unseen[0]}: the cluster's nodes cannot see this path; use s3:// or a shared disk"
            )


def main() -> None:
    request = json.loads(Path(REQUEST_FILE).read_bytes())
    shipped = {given: str(Path(path).resolve()) for given, path in request["shipped"].items()}
    sys.argv[1:] = [shipped.get(each, each) for each in sys.argv[1:]]
    with ExitStack() as stack:
        if request["required"]:
            try:
                stack.enter_context(ray_session("auto"))
                require_everywhere(request["required"])
            except SkillQGError as error:
                sys.exit(f"error: {error}")
            print(PATHS_CHECKED)
        os.chdir(request["current"] or ".")
        runpy.run_module("skillqg", run_name="__main__")


if __name__ == "__main__":
    main()
