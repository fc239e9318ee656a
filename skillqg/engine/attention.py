"""Attention over all of a query's keys at once, or over two parts of them that are then joined.

A decoder-only model reads its context and its own tokens in one softmax. Taking them as two parts
lets every sequence over a context read one copy of it.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

# (queries, keys, values, additive mask), all [sequences, heads, length, ...]
Attention = Callable[[Tensor, Tensor, Tensor, Tensor | None], Tensor]


def kernels_for_any_shape(device: torch.device) -> AbstractContextManager[None]:
    """Leaves out cuDNN's attention, which builds a kernel for each shape; ours seldom recur."""
    others = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    return sdpa_kernel(others) if device.type == "cuda" else nullcontext()


def attend_part(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, scale: float
) -> Tensor:
    """The attended values in fp32, with one more feature: the log of the part's total weight."""
    if queries.device.type == "cpu":
        # The kernel behind torch's own attention, which there keeps the total to itself.
        fused = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
        attended, log_total = fused(queries, keys, values, attn_mask=mask, scale=scale)
        return torch.cat([attended.float(), log_total[..., None]], dim=-1)
    return attend_part_anywhere(queries, keys, values, mask, scale)


def attend_part_anywhere(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, scale: float
) -> Tensor:
    scores = (queries.float() * scale) @ keys.float().mT
    if mask is not None:
        scores += mask
    peak = scores.amax(-1, keepdim=True)
    weights = scores.sub_(peak).exp_()
    total = weights.sum(-1, keepdim=True)
    return torch.cat([(weights @ values.float()).div_(total), total.log().add_(peak)], dim=-1)


def join_parts(first: Tensor, second: Tensor) -> Tensor:
    share_of_second = (second[..., -1:] - first[..., -1:]).sigmoid_()
    return torch.lerp(first[..., :-1], second[..., :-1], share_of_second)
