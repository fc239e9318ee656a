"""The likelihood of given tokens: the training loss, and scores at inference."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from skillqg.engine.contexts import ContextBatch
from skillqg.engine.network import EncodedContext, LanguageModel
from skillqg.engine.packing import Tokens

# Bounds the [rows, vocabulary] logits, which are by far the largest tensor.
_HEAD_ROWS = 512


def token_log_probs(
    network: LanguageModel,
    contexts: Sequence[EncodedContext],
    sequences: Sequence[Sequence[Tokens]],
    wanted: Tensor,
) -> Tensor:
    """Log-probabilities of the `wanted` tokens, with `sequences[i]` reading `contexts[i]`.

    `wanted` has one flag for every token but the first of each sequence, end to end.
    """
    inputs = [sequence[:-1] for group in sequences for sequence in group]
    targets = torch.tensor(
        [token for group in sequences for sequence in group for token in sequence[1:]],
        device=wanted.device,
    )
    rows_per_context = [sum(len(sequence) - 1 for sequence in group) for group in sequences]
    batch = ContextBatch(contexts, network.decoder)
    owners = targets.new_tensor([owner for owner, group in enumerate(sequences) for _ in group])
    reader, starts = batch.reader(rows_per_context), batch.first_positions(owners)
    rows = network.decoder.run(inputs, reader, first_positions=starts, wanted=wanted)
    # ZeRO-3 needs every worker to call the head equally often, so only inference divides it.
    size = _HEAD_ROWS if torch.is_inference_mode_enabled() else len(rows)
    pieces = zip(rows.split(size), targets[wanted].split(size), strict=True)
    return -torch.cat([cross_entropy(network.logits(r), t, reduction="none") for r, t in pieces])
