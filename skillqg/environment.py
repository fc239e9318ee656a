"""Setting environment variables for the length of a block."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager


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


def default_environment(values: Mapping[str, str]) -> AbstractContextManager[None]:
    """A variable that the user has set keeps its value."""
    return environment({name: os.environ.get(name, value) for name, value in values.items()})
