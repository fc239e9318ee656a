"""What the engine takes and returns."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, kw_only=True)
class Lengths:
    # The most includes the end token; the least does not.
    max_tokens: int = 48
    min_tokens: int = 0


class Prompt(NamedTuple):
    """A context and the start of the decoder's own sequence. Equal contexts are encoded once.

    The context is the encoder's input or, in a decoder-only model, the text before the prefix.
    """

    context: tuple[int, ...]
    prefix: tuple[int, ...]


class Hypothesis(NamedTuple):
    """A continuation. `tokens` ends with the end token or a stop, unless it ran out of length."""

    tokens: tuple[int, ...]
    log_prob: float

    @property
    def mean_log_prob(self) -> float:
        return self.log_prob / len(self.tokens)
