"""The output head for one batch: the whole vocabulary, or a shortlist of it.

Questions and answers are made of common words and of the passage's own. Scoring only those
removes most of the head's work, which is otherwise as much as the whole decoder's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor, nn

from skillqg.engine.packing import additive_mask
from skillqg.engine.prompts import Prompt

# The score of ending too early. Not minus infinity: a quotation may have no other way to go on.
LAST_RESORT = -1e9
_REMEMBERED_TEXTS = 1024


@dataclass(frozen=True)
class Shortlist:
    # Tokens that any prompt may produce, the end token among them.
    common: frozenset[int]
    # The tokens that a prompt may produce because it holds the given ones.
    related: Callable[[Sequence[int]], set[int]]


@dataclass(frozen=True)
class Head:
    logits: Callable[[Tensor], Tensor]
    # The token of each column of the logits.
    tokens: Tensor
    end_column: int
    # For each prompt, an additive mask over the last columns, which not all prompts may use.
    masks: Tensor | None = None

    def log_probs(self, rows: Tensor, prompts: Tensor) -> Tensor:
        """Hidden states [prompts, beams, features] to [prompts, beams, columns]."""
        logits = self.logits(rows.flatten(0, 1)).float().unflatten(0, rows.shape[:2])
        if self.masks is not None:
            logits[..., len(self.tokens) - self.masks.shape[1] :] += self.masks[prompts, None]
        return logits.log_softmax(2)


class ShortlistedHeads:
    """Makes each batch's head. The common tokens' part of it is made once."""

    def __init__(
        self,
        shortlist: Shortlist,
        end: int,
        layer_for: Callable[[Sequence[int]], nn.Module],
        device: torch.device,
    ) -> None:
        self._layer_for, self._device = layer_for, device
        self._common = sorted(shortlist.common)
        self._common_layer, self._end_column = layer_for(self._common), self._common.index(end)
        # Each stage and round brings the same passages again.
        self._extra = lru_cache(_REMEMBERED_TEXTS)(
            lambda text: shortlist.related(text) - shortlist.common
        )

    def __call__(self, prompts: Sequence[Prompt]) -> Head:
        """A head over all the prompts' tokens that gives each prompt only its own."""
        extra = {text: self._extra(text) for text in {text for each in prompts for text in each}}
        column = {token: index for index, token in enumerate(sorted(set().union(*extra.values())))}
        allowed = {text: torch.zeros(len(column), dtype=torch.bool) for text in extra}
        for text, flags in allowed.items():
            flags[[column[token] for token in extra[text]]] = True
        visible = torch.stack([allowed[context] | allowed[prefix] for context, prefix in prompts])
        layers = [self._common_layer, *([self._layer_for(list(column))] if column else [])]
        return Head(
            lambda rows: torch.cat([layer(rows) for layer in layers], dim=1),
            torch.tensor([*self._common, *column], device=self._device),
            self._end_column,
            additive_mask(visible.to(self._device), torch.float32),
        )
