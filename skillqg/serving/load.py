"""How much work an ingress replica has taken on."""

from collections.abc import Iterator
from contextlib import contextmanager


class Load:
    """Counts requests, and their passages that are with a model. One event loop uses it."""

    def __init__(self, limit: int) -> None:
        self.limit, self.pending = limit, 0

    @property
    def is_full(self) -> bool:
        return self.pending >= self.limit

    @contextmanager
    def one_more(self) -> Iterator[None]:
        self.pending += 1
        try:
            yield
        finally:
            self.pending -= 1
