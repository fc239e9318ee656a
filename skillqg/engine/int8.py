"""A frozen linear layer that multiplies in 8-bit integers on x86 processors."""

from typing import Any

import torch
from torch import Tensor, nn

# Without VNNI, pairs of products are summed in 16 bits: 2 * 255 * 63 is the most that fits.
# Using that range everywhere also gives the same numbers on every processor.
_WEIGHT_RANGE = 63
_INPUT_RANGE = 127
_INPUT_ZERO = 128
# oneDNN builds and caches a kernel for each shape, so row counts are rounded up.
_ROW_MULTIPLE = 4


class Int8Matrix:
    """Computes `rows @ weight.T`, with a scale for each input row and each output feature."""

    def __init__(self, weight: Tensor) -> None:
        weight = weight.detach().float()
        self._scales = _row_peaks(weight).div_(_WEIGHT_RANGE).flatten()
        integers = (weight / self._scales[:, None]).round_().to(torch.int8).contiguous()
        self._packed = torch.ops.onednn.qlinear_prepack(integers, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def multiply(self, rows: Tensor, bias: Tensor | None = None) -> Tensor:
        # A few tokens have activations fifty times the others', so one scale for all would not do.
        count, features = rows.shape
        steps = _row_peaks(rows).div_(_INPUT_RANGE)
        shifted = (rows * steps.reciprocal()).add_(_INPUT_ZERO + 0.5)
        integers = torch.empty(count + -count % _ROW_MULTIPLE, features, dtype=torch.uint8)
        # Going through int16 is three times faster than torch's float-to-byte cast.
        integers[:count] = shifted.to(torch.int16)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            *(integers, 1.0, _INPUT_ZERO),
            *(self._packed, self._scales, self._zeros),
            *(None, 1.0, 0, torch.float32, "none", [], ""),
        )[:count]
        if bias is None:
            return product.mul_(steps)
        return torch.addcmul(bias, product, steps, out=product)


def _row_peaks(matrix: Tensor) -> Tensor:
    highest, lowest = matrix.amax(1, keepdim=True), matrix.amin(1, keepdim=True)
    return torch.maximum(highest, lowest.neg_()).clamp_min_(1e-30)


class Int8Linear(nn.Module):
    """Stands in for an `nn.Linear`. With `backward`, gradients pass through it, also in int8."""

    def __init__(self, linear: nn.Linear, backward: bool = False) -> None:
        super().__init__()
        self.matrix = Int8Matrix(linear.weight)
        self.transposed = Int8Matrix(linear.weight.T) if backward else None
        self.bias = None if linear.bias is None else linear.bias.detach().float().clone()

    def forward(self, rows: Tensor) -> Tensor:
        if rows.requires_grad:
            return _FrozenProduct.apply(rows, self)  # type: ignore[no-untyped-call]
        return self.matrix.multiply(rows, self.bias)


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, layer: Int8Linear) -> Tensor:
        ctx.transposed = layer.transposed
        # Autograd forbids in-place changes to a view made in here; detaching hides that it is one.
        return layer.matrix.multiply(rows, layer.bias).detach()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.transposed.multiply(gradient), None
