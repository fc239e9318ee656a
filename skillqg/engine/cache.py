"""The keys and values of the prompts that are being extended."""

import torch
from torch import Tensor

from skillqg.engine.network import Stack


class Cache:
    """Each live prompt has a slot, in any order. Columns are only ever appended."""

    def __init__(self, decoder: Stack, prompts: int, columns: int, spare: int) -> None:
        """It starts with room for `columns` and `spare` more, and grows by `spare`."""
        shape, self._spare = decoder.shape, spare
        self._store = torch.empty(
            (len(decoder.blocks), 2, prompts, shape.heads, columns + spare, shape.head_size),
            dtype=decoder.dtype,
            device=decoder.device,
        )
        self._filled = 0
        self.prompt_in_slot = torch.arange(prompts, device=decoder.device)

    def up_to(self, columns: int) -> Tensor:
        """The live part, as [layers, 2, slots, heads, columns, size]."""
        live = self._store[:, :, : len(self.prompt_in_slot)]
        if columns > live.shape[4]:
            shape = list(live.shape)
            shape[4] += self._spare
            self._store = live.new_empty(shape)
            self._store[..., : self._filled, :] = live[..., : self._filled, :]
            live = self._store
        # Masked columns are still multiplied, so they must hold numbers.
        live[..., self._filled : columns, :] = 0
        self._filled = columns
        return live[..., :columns, :]

    def keep(self, prompts: Tensor) -> None:
        """Drop the other prompts. The last slots move into the freed ones."""
        count, filled = len(prompts), self._store[..., : self._filled, :]
        renumbered = torch.full_like(self.prompt_in_slot, -1)
        renumbered[prompts] = torch.arange(count, device=prompts.device)
        in_slot = renumbered[self.prompt_in_slot].tolist()
        holes = [slot for slot in range(count) if in_slot[slot] < 0]
        movers = [slot for slot in range(count, len(in_slot)) if in_slot[slot] >= 0]
        for hole, mover in zip(holes, movers, strict=True):
            filled[:, :, hole] = filled[:, :, mover]
            in_slot[hole] = in_slot[mover]
        self.prompt_in_slot = prompts.new_tensor(in_slot[:count])
