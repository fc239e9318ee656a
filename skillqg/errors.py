"""The error that users are meant to read."""

from importlib.util import find_spec


class SkillQGError(Exception):
    """A fault in the input or settings. The message is one line: the cause and the way out."""


class StorageError(SkillQGError):
    """A disk or S3 has failed us. It ends the run, where a bad file would only be rejected."""


def require_package(name: str, extra: str) -> None:
    if find_spec(name) is None:
        raise SkillQGError(
            f'{name} is not installed; reinstall with its extra, as in: pip install ".[{extra}]"'
        )
