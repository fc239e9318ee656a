"""Finding the local paths in a command that is to run elsewhere."""

import re
from pathlib import Path
from typing import Any

from skillqg.clusters.submitting import Submission
from skillqg.defaults import MODEL_ROLES
from skillqg.errors import SkillQGError
from skillqg.models.folder import bundled_names
from skillqg.settings import one_of

_READ = ("inputs", "rows", "run", "data", "predictions", "data_dir")
_ONLY_HERE = ("submit", "cluster", "review")


def prepare(root: Any, command: list[str]) -> Submission:
    """The command is parsed here, so that a mistake in it costs no job."""
    name, *arguments = command[1:] if command[0] == "skillqg" and command[1:] else command
    name = one_of(
        "command", name, [each for each in root.command.commands if each not in _ONLY_HERE]
    )
    given = root.command.commands[name].make_context(name, list(arguments), parent=root).params

    def local(*keys: str) -> list[str]:
        values = (given.get(key) or () for key in keys)
        listed = (
            each
            for value in values
            for each in (value if isinstance(value, list | tuple) else [value])
        )
        return [str(each) for each in listed if "://" not in str(each)]

    if "-" in local(*_READ):
        raise SkillQGError("a job has no standard input; put the text on S3")
    if "address" in given and given["address"] is None and given.get("workers") != 0:
        arguments = ["--address", "auto", *arguments]
    submission = Submission([name, *arguments])
    for path in local(*_READ):
        # Of a pattern, the folder that it starts from.
        submission.require(Path(re.sub(r"[^/]*[*?[].*", "", path)))
    for path in local(*MODEL_ROLES):
        if path not in bundled_names() and (name != "elicit" or Path(path).exists()):
            submission.require(Path(path))
    if recipe := given.get("recipe"):
        submission.add_recipe(str(recipe), with_data=not given["data_dir"])
        given["output"] = given["output"] or Path("runs", Path(recipe).stem)
    for path in local("output"):
        submission.require_output(Path(path))
    return submission
