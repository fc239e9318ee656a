"""Attention over sequences that lie end to end in one matrix.

Linear layers never see padding. Attention does only on a GPU, where one padded kernel beats many
small ones; a CPU takes the sequences one by one.
"""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from skillqg.engine.attention import Attention

Tokens = Sequence[int]


def pads_attention(device: torch.device) -> bool:
    return device.type != "cpu"


def additive_mask(visible: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.zeros_like(visible, dtype=dtype).masked_fill_(~visible, -torch.inf)


class Packing:
    """How a run of rows divides into sequences, and those into the parts that attention takes."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths = list(lengths)
        self.longest = max(self.lengths)
        self.device = device
        self.padded = pads_attention(device)

    @cached_property
    def filled(self) -> Tensor:
        """[sequences, longest]: true where a padded layout holds a real row."""
        lengths = torch.tensor(self.lengths, device=self.device)
        return torch.arange(self.longest, device=self.device) < lengths[:, None]

    @cached_property
    def places(self) -> tuple[Tensor, ...]:
        """Each row's sequence, and its position in that sequence."""
        return self.filled.nonzero(as_tuple=True)

    def pad(self, rows: Tensor) -> Tensor:
        """[rows, heads, size] to [sequences, heads, longest, size]."""
        padded = rows.new_zeros(len(self.lengths), self.longest, *rows.shape[1:])
        padded[self.places] = rows
        return padded.transpose(1, 2)

    def split(self, rows: Tensor) -> Sequence[Tensor]:
        """[rows, heads, size] to parts of [sequences, heads, length, size]."""
        if self.padded:
            return [self.pad(rows)]
        return [part.transpose(0, 1)[None] for part in rows.split(self.lengths)]

    def masks(self, bias: Tensor | None, dtype: torch.dtype) -> list[Tensor | None]:
        """A mask for each part as keys, from an optional bias of [1, heads, longest, longest]."""
        if not self.padded:
            return [None if bias is None else bias[..., :n, :n] for n in self.lengths]
        padding = additive_mask(self.filled, dtype)[:, None, None]
        return [padding if bias is None else padding + bias]

    def attend(
        self,
        queries: Tensor,
        keys: Sequence[Tensor],
        values: Sequence[Tensor],
        masks: Sequence[Tensor | None],
        attention: Attention,
    ) -> Tensor:
        """Let each sequence of `queries` [rows, heads, size] read its own keys and values."""
        parts = [
            attention(query, key, value, mask).transpose(1, 2)
            for query, key, value, mask in zip(
                self.split(queries), keys, values, masks, strict=True
            )
            if query.numel()
        ]
        return parts[0][self.places] if self.padded else torch.cat(parts, dim=1)[0]


class Beginnings:
    """Sequences of one group that begin alike need those rows only once, in a decoder."""

    def __init__(self, groups: Sequence[Sequence[Tokens]], device: torch.device) -> None:
        firsts, places = list[int](), list[int]()
        # The number of distinct rows in each group.
        self.per_group: list[int] = []
        for group in groups:
            known: dict[tuple[int, int], int] = {}
            for sequence in group:
                place = -1
                for token in sequence:
                    place = known.setdefault((place, token), len(firsts))
                    if place == len(firsts):
                        firsts.append(len(places))
                    places.append(place)
            self.per_group.append(len(known))
        # The rows that are distinct, and each row's place among those.
        self.distinct = torch.tensor(firsts, device=device)
        self.places = torch.tensor(places, device=device)
