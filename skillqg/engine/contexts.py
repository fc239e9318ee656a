"""Attention to contexts: all the sequences over a context read one copy of its keys and values."""

from collections.abc import Iterable, Sequence

from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from skillqg.engine.network import ContextAttend, EncodedContext, Stack
from skillqg.engine.packing import Packing


class ContextBatch:
    def __init__(self, contexts: Sequence[EncodedContext], decoder: Stack) -> None:
        self._decoder = decoder
        self._packing = Packing([len(context) for context in contexts], decoder.device)
        self._masks = self._packing.masks(None, decoder.dtype)
        self._keys = self._by_layer(context.keys for context in contexts)
        self._values = self._by_layer(context.values for context in contexts)

    def __len__(self) -> int:
        return len(self._packing.lengths)

    def first_positions(self, owners: Tensor) -> Tensor:
        """Where the sequences over these contexts start: a decoder-only model's continue theirs."""
        lengths = owners.new_tensor(self._packing.lengths)
        return lengths[owners] * self._decoder.shape.decoder_only

    def _by_layer(self, by_context: Iterable[Sequence[Tensor]]) -> list[Sequence[Tensor]]:
        layers: list[Sequence[Tensor]] = list(zip(*by_context, strict=True))
        if not self._packing.padded:
            return layers
        return [
            [pad_sequence([part[0].transpose(0, 1) for part in layer], True).transpose(1, 2)]
            for layer in layers
        ]

    def reader(self, rows_per_context: Sequence[int]) -> ContextAttend:
        """Attention for decoder rows that are ordered by context."""
        queries = Packing(rows_per_context, self._decoder.device)
        attention = self._decoder.attention(beside_context=True)
        return lambda layer, rows: queries.attend(
            rows, self._keys[layer], self._values[layer], self._masks, attention
        )
