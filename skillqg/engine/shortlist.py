"""The output head for one batch: the whole vocabulary, or a shortlist of it.

Questions and answers are made of common words and of the passage's own. Scoring only those
removes most of the head's work, which is otherwise as much as the whole decoder's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from skillqg.engine.packing import additive_mask
from skillqg.engine.prompts import Prompt

# The score of ending too early. Not minus infinity: a quotation may have no other way to go on.
LAST_RESORT = -1e9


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


def shortlisted_head(
    shortlist: Shortlist,
    prompts: Sequence[Prompt],
    end: int,
    logits_for: Callable[[Tensor], nn.Module],
    device: torch.device,
) -> Head:
    """A head over all the prompts' tokens that gives each prompt only its own."""
    texts = {text for prompt in prompts for text in prompt}
    extra = {text: shortlist.related(text) - shortlist.common for text in texts}
    column = {token: index for index, token in enumerate(sorted(set().union(*extra.values())))}
    allowed = {text: torch.zeros(len(column), dtype=torch.bool) for text in texts}
    for text, flags in allowed.items():
        flags[[column[token] for token in extra[text]]] = True
    visible = torch.stack([allowed[context] | allowed[prefix] for context, prefix in prompts])
    common = sorted(shortlist.common)
    tokens = torch.tensor([*common, *column], device=device)
    masks = additive_mask(visible.to(device), torch.float32)
    return Head(logits_for(tokens), tokens, common.index(end), masks)
