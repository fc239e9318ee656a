"""Holding each sample to a run of consecutive tokens of its context."""

from collections.abc import Collection, Mapping, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from skillqg.engine.prompts import Prompt
from skillqg.engine.shortlist import Head


class Quoting:
    """Tracks every place in each context where the quotation so far could go on."""

    def __init__(
        self,
        prompts: Sequence[Prompt],
        head: Head,
        openers: Mapping[int, int],
        closed: Sequence[Collection[int]],
    ) -> None:
        """`openers` maps a token to another that may stand for it at the start of a quotation.

        `closed` has, for each prompt, the places where none may start.
        """
        column_of = {token: column for column, token in enumerate(head.tokens.tolist())}

        def columns(swaps: Mapping[int, int]) -> Tensor:
            by_context = {
                context: torch.tensor(
                    [column_of.get(swaps.get(each, each), head.end_column) for each in context]
                )
                for context in {prompt.context for prompt in prompts}
            }
            rows = [by_context[prompt.context] for prompt in prompts]
            return pad_sequence(rows, True, head.end_column).to(head.tokens.device)

        self._end_column = head.end_column
        # [prompts, spellings, places]; after the first token there is one spelling.
        self._columns = torch.stack([columns({}), columns(openers)], dim=1)
        self._open = torch.ones_like(self._columns[:, :1], dtype=torch.bool)
        rows = [row for row, own in enumerate(closed) for _ in own]
        self._open[rows, 0, [place for own in closed for place in own]] = False

    def restrict(self, log_probs: Tensor, live: Tensor) -> None:
        """Rule out, in `log_probs` [live prompts, 1, columns], all but continuing and ending."""
        choices = self._columns[live].where(self._open[live], self._end_column).flatten(1)
        allowed = torch.zeros_like(log_probs[:, 0], dtype=torch.bool).scatter_(1, choices, True)
        allowed[:, self._end_column] = True
        log_probs[:, 0].masked_fill_(~allowed, -torch.inf)

    def advance(self, chosen: Tensor, live: Tensor) -> None:
        """Record the column [live prompts, 1] that each prompt took."""
        matched = (self._columns[live] == chosen[..., None]).any(1, keepdim=True) & self._open[live]
        matched[..., -1] = False
        self._open[live] = matched.roll(1, dims=2)
        self._columns = self._columns[:, :1]
