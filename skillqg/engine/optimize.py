"""Turning a network's weights into the form that runs fastest."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import torch
from torch import nn

from skillqg.engine.families import linear_of
from skillqg.engine.hardware import Precision
from skillqg.engine.int8 import Int8Linear
from skillqg.engine.lanes import map_on_lanes
from skillqg.engine.network import LanguageModel, Projections


def replace_linears(
    root: nn.Module,
    replacement: Callable[[str, nn.Linear], nn.Module],
    each: Callable[..., Iterable[None]] = map,
) -> None:
    """Swap every `nn.Linear` under `root` for what `replacement(name, layer)` returns."""
    names = [name for name, module in root.named_modules() if isinstance(module, nn.Linear)]

    def replace(name: str) -> None:
        layer = root.get_submodule(name)
        assert isinstance(layer, nn.Linear)
        root.set_submodule(name, replacement(name, layer))

    list(each(replace, names))


def balance_head(network: LanguageModel) -> None:
    """Rewrite the last norm and the head, with the same probabilities, so that int8 keeps them.

    In GPT-2 and T5 that norm makes a few features hundreds of times the rest, and all tokens weigh
    those much alike. What tokens share cannot change a softmax, and without it the norm's gain
    fits in the weights.
    """
    norm, head = network.decoder.final_norm, network.head
    if isinstance(norm, nn.Identity):
        return
    assert isinstance(head, nn.Linear)
    gain = norm.get_parameter("weight").detach().abs()
    excess = (gain / gain.median()).clamp_min(1)
    for parameter in norm.parameters():
        parameter.data = parameter.data / excess
    weight = head.weight.detach()
    network.head = linear_of((weight - weight.mean(0)).mul_(excess), head.bias)


def part_of_head(
    whole: nn.Linear, scale: float, precision: Precision, tokens: Sequence[int]
) -> nn.Module:
    rows = torch.tensor(tokens, device=whole.weight.device)
    bias = None if whole.bias is None else whole.bias[rows]
    part = linear_of(whole.weight.index_select(0, rows).mul_(scale), bias)
    return Int8Linear(part, decoding=True) if precision is Precision.INT8 else part


def _decodes(layer: str) -> bool:
    return layer.startswith(("decoder.", "head")) and "context_inputs" not in layer


def optimize_for_inference(network: nn.Module, precision: Precision, device: torch.device) -> None:
    """Fuse, convert and move the weights in place. The model they came from is then unusable."""
    network.eval().requires_grad_(False)
    for module in [module for module in network.modules() if isinstance(module, Projections)]:
        module.fuse()
    if precision is Precision.INT8:
        # On lanes, since packing a layer's weights uses only one core.
        lanes = partial(map_on_lanes, device=device)
        replace_linears(network, lambda name, old: Int8Linear(old, decoding=_decodes(name)), lanes)
    network.to(device, torch.bfloat16 if precision is Precision.BF16 else torch.float32)
    # One weight that still points into the checkpoint's file would keep all of it in memory.
    for parameter in network.parameters():
        parameter.data = parameter.data.clone()
