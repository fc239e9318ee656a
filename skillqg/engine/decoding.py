"""Extending many prompts token by token, over an append-only cache.

A prompt's beams share one cache. Each step appends a column for every beam, and a mask shows each
beam its own ancestors, so keys and values are never reordered.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from skillqg.engine.contexts import ContextBatch
from skillqg.engine.network import Stack
from skillqg.engine.packing import Packing, Tokens, additive_mask

# The cache grows by this many steps at a time: most sequences end long before their limit.
STEPS_PER_GROWTH = 16


class Decoding:
    """Callers see live prompts in their first order. The cache has them in slots, in any order."""

    def __init__(
        self,
        decoder: Stack,
        contexts: ContextBatch,
        owners: Sequence[int],
        prefixes: Sequence[Tokens],
        width: int,
    ) -> None:
        """`owners` gives each prefix's context, in ascending order. `width` is beams a prompt."""
        self._decoder, self._contexts, self._width = decoder, contexts, width
        device, shape = decoder.device, decoder.shape
        packing = Packing([len(prefix) for prefix in prefixes], device)
        lengths = torch.tensor(packing.lengths, device=device)
        self._owners = torch.tensor(owners, device=device)
        self._prompt_in_slot = torch.arange(len(prefixes), device=device)
        starts = contexts.first_positions(self._owners)
        self._next_position = starts + lengths
        # [slots, beams, columns], and the position of each column's token, [slots, columns]
        self._visible = packing.filled[:, None]
        self._key_positions = torch.arange(packing.longest, device=device).expand(len(prefixes), -1)
        capacity = packing.longest + width * STEPS_PER_GROWTH
        self._cache = torch.empty(
            (len(decoder.blocks), 2, len(prefixes), shape.heads, capacity, shape.head_size),
            dtype=decoder.dtype,
            device=device,
        )
        # Masked columns are still multiplied, so they must hold numbers.
        self._cache[..., : packing.longest, :] = 0
        slots, columns = packing.places

        def remember(layer: int, keys: Tensor, values: Tensor) -> None:
            self._cache[layer, 0][slots, :, columns] = keys
            self._cache[layer, 1][slots, :, columns] = values

        rows_per_context = lengths.new_zeros(len(contexts)).index_add_(0, self._owners, lengths)
        rows = decoder.run(prefixes, contexts.reader(rows_per_context.tolist()), remember, starts)
        # The hidden state that predicts each prompt's first token, [prompts, 1, features].
        self.first_rows = rows[lengths.cumsum(0) - 1][:, None]

    def step(self, tokens: Tensor, parents: Tensor, active: Tensor | None = None) -> Tensor:
        """Append `tokens` to the beams `parents`, and predict the next. All are [prompts, width].

        Returns a row for each beam that `active` flags. The others cost little, and end here.
        """
        decoder, order, used = self._decoder, self._prompt_in_slot, self._visible.shape[2]
        cache = self._cache_with_room(used)
        mask = self._extend_mask(parents[order])
        attention = decoder.attention(beside_context=True)
        if active is None:
            active = torch.ones_like(tokens, dtype=torch.bool)
        else:
            cache[..., used:, :] = 0
        prompts, beams = active.nonzero(as_tuple=True)
        slots, columns = order.argsort()[prompts], used + beams
        by_slot = torch.zeros_like(cache[0, 0, :, :, used:])

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            cache[layer, 0][slots, :, columns] = keys
            cache[layer, 1][slots, :, columns] = values
            by_slot[slots, :, beams] = queries
            return attention(by_slot, cache[layer, 0], cache[layer, 1], mask)[slots, :, beams]

        rows_per_context = self._owners[prompts].bincount(minlength=len(self._contexts))
        reader = self._contexts.reader(rows_per_context.tolist())
        rows: Tensor = decoder(tokens[active], self._next_position[prompts], attend, reader)
        self._next_position = self._next_position + 1
        return rows

    def _cache_with_room(self, used: int) -> Tensor:
        """The live part of the cache, up to and with this step's columns."""
        live = self._cache[:, :, : len(self._prompt_in_slot)]
        if used + self._width > live.shape[4]:
            shape = list(live.shape)
            shape[4] = used + self._width * STEPS_PER_GROWTH
            self._cache = live.new_empty(shape)
            self._cache[..., :used, :] = live[..., :used, :]
            live = self._cache
        return live[..., : used + self._width, :]

    def _extend_mask(self, parents: Tensor) -> Tensor:
        """Let each beam see itself and all that its parent saw. `parents` is by slot."""
        count, width = parents.shape
        inherited = self._visible.take_along_dim(parents[..., None], dim=1)
        itself = torch.eye(width, dtype=torch.bool, device=parents.device).expand(count, -1, -1)
        self._visible = torch.cat([inherited, itself], dim=2)
        position = self._next_position[self._prompt_in_slot, None]
        self._key_positions = torch.cat([self._key_positions, position.expand(-1, width)], dim=1)
        mask = additive_mask(self._visible, self._decoder.dtype)[:, None]
        if self._decoder.relative_bias:
            mask = mask + self._decoder.relative_bias((self._key_positions - position)[:, None])
        return mask

    def keep(self, live: Tensor) -> None:
        """Drop the prompts that `live` does not flag. The last slots move into the freed ones."""
        live_slots = live[self._prompt_in_slot]
        count, used = int(live.sum()), self._visible.shape[2]
        holes = (~live_slots[:count]).nonzero().flatten()
        movers = live_slots[count:].nonzero().flatten() + count
        for hole, mover in zip(holes.tolist(), movers.tolist(), strict=True):
            self._cache[:, :, hole, :, :used] = self._cache[:, :, mover, :, :used]
        source = torch.arange(count, device=live.device)
        source[holes] = movers
        self._visible = self._visible[source]
        self._key_positions = self._key_positions[source]
        self._prompt_in_slot = (live.cumsum(0) - 1)[self._prompt_in_slot[source]]
        self._owners = self._owners[live]
        self._next_position = self._next_position[live]
