"""A frozen linear layer that multiplies in 8-bit integers on x86 processors."""

import warnings
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from skillqg.engine.hardware import has_vnni

# Without VNNI, pairs of products are summed in 16 bits: 2 * 255 * 63 is the most that fits.
# Using that range everywhere also gives the same numbers on every processor.
_WEIGHT_RANGE = 63
_INPUT_RANGE = 127
_INPUT_ZERO = 128
# Floats from 2**23 up are whole, so adding this rounds a number into the lowest byte.
_ROUNDER = 2.0**23 + _INPUT_ZERO
# oneDNN builds and caches a kernel for each shape, so row counts are rounded up.
_ROW_MULTIPLE = 4
_FEW_ROWS = 128

# FBGEMM takes weights only in a type that torch has deprecated, and still has in our range of it.
warnings.filterwarnings("ignore", "torch.quantize_per_tensor", UserWarning, __name__)


class _OneDnn:
    def __init__(self, integers: Tensor, scales: Tensor) -> None:
        packed = torch.ops.onednn.qlinear_prepack(integers, None)
        self._weight = packed, scales, torch.zeros(len(scales), dtype=torch.long)
        # A row, since torch does not vectorise this sum with a scalar.
        self._rounder = torch.full(integers.shape[1:], _ROUNDER)

    def __call__(self, rows: Tensor, steps: Tensor) -> Tensor:
        count, features = rows.shape
        integers = torch.empty(count + -count % _ROW_MULTIPLE, features, dtype=torch.uint8)
        integers[:count] = torch.addcmul(self._rounder, rows, steps.reciprocal()).view(torch.int32)
        return self.product(integers)[:count]

    def product(self, integers: Tensor) -> Tensor:
        return torch.ops.onednn.qlinear_pointwise(
            *(integers, 1.0, _INPUT_ZERO),
            *self._weight,
            *(None, 1.0, 0, torch.float32, "none", [], ""),
        )


class _Fbgemm:
    """The same numbers. Without VNNI, oneDNN repacks weights in each call, which few rows feel."""

    def __init__(self, integers: Tensor, scales: Tensor) -> None:
        zeros = torch.zeros(len(scales), dtype=torch.long)
        weight = torch._make_per_channel_quantized_tensor(integers, scales.double(), zeros, 0)
        self._weight = torch.ops.quantized.linear_prepack(weight, None)

    def __call__(self, rows: Tensor, steps: Tensor) -> Tensor:
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        return multiply(rows * steps.reciprocal(), 1.0, _INPUT_ZERO, self._weight)


class Int8Matrix:
    """Computes `rows @ weight.T`, with a scale for each input row and each output feature."""

    def __init__(self, weight: Tensor, decoding: bool = False) -> None:
        """`decoding` says that it will often get only a few rows."""
        weight = weight.detach().float()
        scales = _row_peaks(weight).div_(_WEIGHT_RANGE)
        integers = (weight / scales).round_().to(torch.int8).contiguous()
        self._for_many = _OneDnn(integers, scales[:, 0])
        self._for_few = (
            _Fbgemm(integers, scales[:, 0]) if decoding and not has_vnni() else self._for_many
        )

    def multiply(self, rows: Tensor, bias: Tensor | None = None) -> Tensor:
        # A few tokens have activations fifty times the others', so one scale for all would not do.
        steps = _row_peaks(rows).div_(_INPUT_RANGE)
        product = (self._for_few if len(rows) <= _FEW_ROWS else self._for_many)(rows, steps)
        if bias is None:
            return product.mul_(steps)
        return torch.addcmul(bias, product, steps, out=product)


def _row_peaks(matrix: Tensor) -> Tensor:
    highest, lowest = matrix.amax(1, keepdim=True), matrix.amin(1, keepdim=True)
    return torch.maximum(highest, lowest.neg_()).clamp_min_(1e-30)


class Int8Linear(nn.Module):
    """Stands in for an `nn.Linear`. With `backward`, gradients pass through it, also in int8."""

    def __init__(self, linear: nn.Linear, backward: bool = False, decoding: bool = False) -> None:
        super().__init__()
        self.matrix = Int8Matrix(linear.weight, decoding)
        self.transposed = Int8Matrix(linear.weight.T) if backward else None
        self.bias = None if linear.bias is None else linear.bias.detach().float().clone()

    def forward(self, rows: Tensor) -> Tensor:
        if rows.requires_grad:
            return _FrozenProduct.apply(rows, self)  # type: ignore[no-untyped-call]
        return self.matrix.multiply(rows, self.bias)


class Int8OnUse(nn.Module):
    """For a layer whose float weights are kept anyway: it is converted when first called."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    @cached_property
    def _matrix(self) -> Int8Matrix:
        return Int8Matrix(self.weight)

    def forward(self, rows: Tensor) -> Tensor:
        return self._matrix.multiply(rows, self.bias)


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, layer: Int8Linear) -> Tensor:
        ctx.transposed = layer.transposed
        # Autograd forbids in-place changes to a view made in here; detaching hides that it is one.
        return layer.matrix.multiply(rows, layer.bias).detach()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.transposed.multiply(gradient), None
