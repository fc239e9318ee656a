"""What the engine takes and returns."""

from typing import NamedTuple


class Prompt(NamedTuple):
    """Encoder input and the start of the decoder's sequence. Equal contexts are encoded once."""

    context: tuple[int, ...]
    prefix: tuple[int, ...]


class Hypothesis(NamedTuple):
    """A continuation. `tokens` ends with the end token unless it ran out of length."""

    tokens: tuple[int, ...]
    log_prob: float

    @property
    def mean_log_prob(self) -> float:
        return self.log_prob / len(self.tokens)
