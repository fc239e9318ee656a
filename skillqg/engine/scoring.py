"""The likelihood of given tokens: the training loss, and scores at inference."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from skillqg.engine.contexts import ContextBatch
from skillqg.engine.network import EncodedContext, Seq2Seq
from skillqg.engine.packing import Tokens

# Bounds the [rows, vocabulary] logits, which are by far the largest tensor.
_HEAD_ROWS = 512


def token_log_probs(
    network: Seq2Seq,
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
    reader = ContextBatch(contexts, network.decoder).reader(rows_per_context)
    rows = network.decoder.run(inputs, reader)[wanted]
    # ZeRO-3 needs every worker to call the head equally often, so only inference divides it.
    size = _HEAD_ROWS if torch.is_inference_mode_enabled() else len(rows)
    pieces = zip(rows.split(size), targets[wanted].split(size), strict=True)
    return -torch.cat([cross_entropy(network.logits(r), t, reduction="none") for r, t in pieces])
