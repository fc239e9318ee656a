"""The transformer arithmetic that training and inference share, for every model family.

Hidden states are [rows, features]: the tokens of all sequences, end to end.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from skillqg.engine.attention import Attention, attend_part, join_parts
from skillqg.engine.packing import Beginnings, Packing, Tokens, additive_mask

# (layer, queries, keys, values) -> attended values, all [rows, heads, size]
SelfAttend = Callable[[int, Tensor, Tensor, Tensor], Tensor]
# (layer, queries) -> attended values
ContextAttend = Callable[[int, Tensor], Tensor]
# (layer, keys, values)
Remember = Callable[[int, Tensor, Tensor], None]


class Projections(nn.Module):
    """Linear layers of one size that read the same input."""

    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.count = len(layers)
        self.layers = nn.ModuleList(layers)

    def fuse(self) -> None:
        """Replace the layers, which must be plain `nn.Linear`s, with one matrix product."""
        layers = [layer for layer in self.layers if isinstance(layer, nn.Linear)]
        fused = layers[0]
        fused.weight = nn.Parameter(torch.cat([layer.weight for layer in layers]), False)
        if fused.bias is not None:
            fused.bias = nn.Parameter(torch.cat([layer.bias for layer in layers]), False)
        self.layers = nn.ModuleList([fused])

    def forward(self, rows: Tensor) -> Sequence[Tensor]:
        outputs: list[Tensor] = [layer(rows) for layer in self.layers]
        return outputs if len(outputs) == self.count else outputs[0].chunk(self.count, dim=1)


class Sublayer(nn.Module):
    """Projections in, one projection out, a residual connection and a norm."""

    def __init__(self, inputs: Sequence[nn.Module], output: nn.Module, norm: nn.Module) -> None:
        super().__init__()
        self.inputs = Projections(*inputs)
        self.output = output
        self.norm = norm
        self.dropout = nn.Dropout(0.0)


class Block(nn.Module):
    def __init__(
        self,
        attention: Sublayer,
        feed_forward: Sublayer,
        activation: nn.Module,
        cross_attention: Sublayer | None = None,
        context_inputs: Projections | None = None,
    ) -> None:
        super().__init__()
        self.attention = attention
        self.feed_forward = feed_forward
        self.activation = activation
        self.cross_attention = cross_attention
        self.context_inputs = context_inputs

    def activate(self, inputs: Sequence[Tensor]) -> Tensor:
        activated: Tensor = self.activation(inputs[0])
        return activated * inputs[1] if len(inputs) == 2 else activated


@dataclass(frozen=True)
class StackShape:
    heads: int
    head_size: int
    attention_scale: float
    norm_first: bool
    max_positions: int | None
    decoder_only: bool = False


class Stack(nn.Module):
    """An encoder or a decoder."""

    def __init__(
        self,
        shape: StackShape,
        embedding: nn.Module,
        blocks: Sequence[Block],
        final_norm: nn.Module | None = None,
        relative_bias: nn.Module | None = None,
    ) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = embedding
        self.blocks = nn.ModuleList(blocks)
        self.final_norm = final_norm or nn.Identity()
        self.relative_bias = relative_bias

    @property
    def device(self) -> torch.device:
        return next(self.embedding.parameters()).device

    @property
    def dtype(self) -> torch.dtype:
        return next(self.embedding.parameters()).dtype

    def by_head(self, rows: Tensor) -> Tensor:
        return rows.unflatten(1, (self.shape.heads, self.shape.head_size))

    def attention(self, beside_context: bool) -> Attention:
        in_parts = beside_context and self.shape.decoder_only
        kernel = attend_part if in_parts else scaled_dot_product_attention
        return partial(kernel, scale=self.shape.attention_scale)

    def forward(
        self,
        tokens: Tensor,
        positions: Tensor,
        attend: SelfAttend,
        attend_context: ContextAttend | None = None,
        wanted: Tensor | None = None,
    ) -> Tensor:
        """`wanted` picks the rows to return, which spares the others the last feed-forward."""
        rows: Tensor = self.embedding(tokens, positions)
        for layer, block in enumerate(self.blocks):
            assert isinstance(block, Block)
            queries, keys, values = map(self.by_head, self._enter(block.attention, rows))
            attended = attend(layer, queries, keys, values)
            if self.shape.decoder_only and attend_context:
                attended = join_parts(attended, attend_context(layer, queries)).to(rows.dtype)
            rows = self._leave(block.attention, rows, attended.flatten(1))
            if block.cross_attention and attend_context:
                (queries,) = self._enter(block.cross_attention, rows)
                attended = attend_context(layer, self.by_head(queries))
                rows = self._leave(block.cross_attention, rows, attended.flatten(1))
            if wanted is not None and layer == len(self.blocks) - 1:
                rows = rows[wanted]
            inner = block.activate(self._enter(block.feed_forward, rows))
            rows = self._leave(block.feed_forward, rows, inner)
        return self.final_norm(rows)

    def _enter(self, sublayer: Sublayer, rows: Tensor) -> Sequence[Tensor]:
        return sublayer.inputs(sublayer.norm(rows) if self.shape.norm_first else rows)

    def _leave(self, sublayer: Sublayer, rows: Tensor, inner: Tensor) -> Tensor:
        rows = rows + sublayer.dropout(sublayer.output(inner))
        return rows if self.shape.norm_first else sublayer.norm(rows)

    def run(
        self,
        sequences: Sequence[Tokens],
        attend_context: ContextAttend | None = None,
        remember: Remember | None = None,
        first_positions: Tensor | None = None,
        wanted: Tensor | None = None,
        shared: Beginnings | None = None,
    ) -> Tensor:
        """Process whole sequences; causally, in a decoder.

        `remember` receives each layer's keys and values. With `shared`, `attend_context` gets only
        the distinct rows.
        """
        packing = Packing([len(sequence) for sequence in sequences], self.device)
        steps = torch.arange(packing.longest, device=self.device)
        offsets = (steps - steps[:, None])[None]
        bias = self.relative_bias(offsets) if self.relative_bias else None
        if attend_context or self.shape.decoder_only:
            causal = additive_mask(offsets <= 0, self.dtype)[None]
            bias = causal if bias is None else bias + causal
        masks = packing.masks(bias, self.dtype)
        attention = self.attention(beside_context=attend_context is not None)

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            if remember:
                remember(layer, keys, values)
            return packing.attend(
                queries, packing.split(keys), packing.split(values), masks, attention
            )

        tokens = torch.tensor(list(chain.from_iterable(sequences)), device=self.device)
        owners, positions = packing.places
        if first_positions is not None:
            positions = positions + first_positions[owners]
        if shared is None:
            return self(tokens, positions, attend, attend_context, wanted)
        distinct, places = shared.distinct, shared.places

        def attend_distinct(layer: int, *parts: Tensor) -> Tensor:
            return attend(layer, *(part.index_select(0, places) for part in parts))[distinct]

        wanted = places if wanted is None else places[wanted]
        return self(tokens[distinct], positions[distinct], attend_distinct, attend_context, wanted)


# One context as the decoder reads it: [length, layers * 2, heads, size], keys before values.
EncodedContext = Tensor


class LanguageModel(nn.Module, ABC):
    """A decoder that reads a context, which is computed once for all the sequences over it."""

    decoder: Stack
    head: nn.Module
    head_scale = 1.0

    def encode(self, contexts: Sequence[Tokens]) -> list[EncodedContext]:
        remembered: list[Tensor] = []
        self._read(contexts, lambda _, *pair: remembered.extend(pair))
        # Laid out by head, which is faster to read.
        by_head = torch.stack([each.transpose(0, 1) for each in remembered])
        return list(by_head.permute(2, 0, 1, 3).split([len(context) for context in contexts]))

    @abstractmethod
    def _read(self, contexts: Sequence[Tokens], remember: Remember) -> None: ...

    def logits(self, rows: Tensor) -> Tensor:
        logits: Tensor = self.head(rows if self.head_scale == 1 else rows * self.head_scale)
        return logits.float()


class DecoderOnly(LanguageModel):
    """The context is the start of the text."""

    def __init__(self, decoder: Stack, head: nn.Module) -> None:
        super().__init__()
        self.decoder, self.head = decoder, head

    def _read(self, contexts: Sequence[Tokens], remember: Remember) -> None:
        self.decoder.run(contexts, remember=remember)


class Seq2Seq(LanguageModel):
    """The context goes through an encoder."""

    def __init__(
        self, encoder: Stack, decoder: Stack, head: nn.Module, head_scale: float = 1.0
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.decoder, self.head, self.head_scale = decoder, head, head_scale

    def _read(self, contexts: Sequence[Tokens], remember: Remember) -> None:
        rows = self.encoder.run(contexts)
        for layer, block in enumerate(self.decoder.blocks):
            assert isinstance(block, Block) and block.context_inputs
            remember(layer, *map(self.decoder.by_head, block.context_inputs(rows)))
