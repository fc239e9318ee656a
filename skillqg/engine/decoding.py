"""Extending many prompts token by token, over an append-only cache.

A prompt's beams share one cache. Each step appends a column for every beam, and a mask shows each
beam its own ancestors, so keys and values are never reordered.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from skillqg.engine.cache import Cache
from skillqg.engine.contexts import ContextBatch
from skillqg.engine.network import Stack
from skillqg.engine.packing import Beginnings, Packing, Tokens, additive_mask

# The cache grows by this many steps at a time: most sequences end long before their limit.
STEPS_PER_GROWTH = 16


class Decoding:
    """Callers see the live prompts in their first order."""

    def __init__(
        self,
        decoder: Stack,
        contexts: ContextBatch,
        prefixes: Sequence[Sequence[Tokens]],
        width: int,
        most_steps: int,
    ) -> None:
        """`prefixes` has those of each context. `width` is beams a prompt."""
        self._decoder, self._contexts, self._width = decoder, contexts, width
        device, sequences = decoder.device, [prefix for own in prefixes for prefix in own]
        packing = Packing([len(each) for each in sequences], device)
        lengths = torch.tensor(packing.lengths, device=device)
        self._owners = lengths.new_tensor([n for n, own in enumerate(prefixes) for _ in own])
        starts = contexts.first_positions(self._owners)
        self._next_position = starts + lengths
        self._prefix_columns, self._steps = packing.longest, 0

        # Room for a step's whole bucket, where a GPU rounds the steps up.
        later = torch.arange(width * (most_steps + STEPS_PER_GROWTH), device=device)
        self._next_columns = packing.longest + later[:width]
        # [prompts, beams, columns]
        self._visible = pad(packing.filled, (0, len(later)))[:, None].repeat(1, width, 1)
        # [prompts, columns]: the position of each column's token, less that of the next token.
        earlier = torch.arange(packing.longest, device=device) - lengths[:, None]
        self._offsets = torch.cat([earlier, (later // width).expand(len(sequences), -1)], dim=1)

        self._cache = Cache(decoder, len(sequences), packing.longest, width * STEPS_PER_GROWTH)
        cache, (slots, columns) = self._cache.up_to(packing.longest), packing.places

        def remember(layer: int, keys: Tensor, values: Tensor) -> None:
            cache[layer, 0][slots, :, columns] = keys
            cache[layer, 1][slots, :, columns] = values

        shared = Beginnings(prefixes, device)
        reader, last = contexts.reader(shared.per_group), lengths.cumsum(0) - 1
        # The hidden state that predicts each prompt's first token, [prompts, 1, features].
        self.first_rows = decoder.run(sequences, reader, remember, starts, last, shared)[:, None]

    def step(self, tokens: Tensor, parents: Tensor, active: Tensor | None = None) -> Tensor:
        """Append `tokens` to the beams `parents`, and predict the next. All are [prompts, width].

        Returns a row for each beam that `active` flags. The others cost little, and end here.
        """
        self._steps += 1
        return self._planned_step(self._steps, active)(tokens, parents)

    def _planned_step(
        self, steps: int, active: Tensor | None = None
    ) -> Callable[[Tensor, Tensor], Tensor]:
        """A step over the cache's first `steps`, for the prompts that are live now.

        It changes only tensors, in place, and reads none back, so a GPU can record and replay it.
        """
        decoder, order, width = self._decoder, self._cache.prompt_in_slot, self._width
        span = self._prefix_columns + width * steps
        cache, visible = self._cache.up_to(span), self._visible[..., :span]
        if active is None:
            active = torch.ones_like(visible[..., 0])
        prompts, beams = active.nonzero(as_tuple=True)
        slots, every_column = order.argsort()[prompts], torch.arange(span, device=order.device)
        rows_per_context = self._owners[prompts].bincount(minlength=len(self._contexts))
        reader = self._contexts.reader(rows_per_context.tolist())
        attention = decoder.attention(beside_context=True)
        by_slot = torch.zeros_like(cache[0, 0, :, :, :width])
        # The step must not hold `self`, which may hold it: a cycle would keep the cache alive.
        positions, next_columns, offsets = self._next_position, self._next_columns, self._offsets

        def step(tokens: Tensor, parents: Tensor) -> Tensor:
            # Each beam sees itself and all that its parent saw.
            itself = every_column == next_columns[:, None]
            visible.copy_(visible.gather(1, parents[..., None].expand_as(visible)) | itself)
            mask = additive_mask(visible[order], decoder.dtype)[:, None]
            if decoder.relative_bias:
                mask = mask + decoder.relative_bias(offsets[order, None, :span])
            columns = next_columns[beams]

            def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
                cache[layer, 0][slots, :, columns] = keys
                cache[layer, 1][slots, :, columns] = values
                by_slot[slots, :, beams] = queries
                return attention(by_slot, cache[layer, 0], cache[layer, 1], mask)[slots, :, beams]

            rows = decoder(tokens[prompts, beams], positions[prompts], attend, reader)
            positions.add_(1)
            next_columns.add_(width)
            offsets.sub_(1)
            return rows

        return step

    def keep(self, prompts: Tensor) -> None:
        """Drop all live prompts but those at these indexes, which ascend."""
        self._cache.keep(prompts)
        self._visible, self._offsets = self._visible[prompts], self._offsets[prompts]
        self._owners, self._next_position = self._owners[prompts], self._next_position[prompts]
