"""Attention to contexts: all the sequences over a context read one copy of its keys and values."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from skillqg.engine.network import ContextAttend, EncodedContext, Stack
from skillqg.engine.packing import Packing


class ContextBatch:
    def __init__(self, contexts: Sequence[EncodedContext], decoder: Stack) -> None:
        self._decoder = decoder
        self._packing = Packing([len(context) for context in contexts], decoder.device)
        self._masks = self._packing.masks(None, decoder.dtype)
        if self._packing.padded:
            parts = [pad_sequence(list(contexts), batch_first=True)]
        else:
            parts = [context[None] for context in contexts]
        # For each layer's keys and then its values, parts of [contexts, heads, length, size].
        self._layers = list(zip(*(each.permute(2, 0, 3, 1, 4) for each in parts), strict=True))

    def __len__(self) -> int:
        return len(self._packing.lengths)

    def first_positions(self, owners: Tensor) -> Tensor:
        """Where the sequences over these contexts start: a decoder-only model's continue theirs."""
        lengths = owners.new_tensor(self._packing.lengths)
        return lengths[owners] * self._decoder.shape.decoder_only

    def reader(self, rows_per_context: Sequence[int]) -> ContextAttend:
        """Attention for decoder rows that are ordered by context."""
        queries = Packing(rows_per_context, self._decoder.device)
        attention = self._decoder.attention(beside_context=True)
        return lambda layer, rows: queries.attend(
            rows, self._layers[2 * layer], self._layers[2 * layer + 1], self._masks, attention
        )
