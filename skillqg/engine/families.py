"""Where each transformers architecture keeps the layers that `network` needs.

The network borrows the model's own modules, so training it trains the model. To add a family,
write one function here that names its layers, and add it to the parity tests.
"""

import math
from typing import Any

from torch import Tensor, nn

from skillqg.engine.network import (
    Block,
    DecoderOnly,
    LanguageModel,
    Projections,
    Seq2Seq,
    Stack,
    StackShape,
    Sublayer,
)

# transformers' models have no static attribute types.
Model = Any


class _Embedding(nn.Module):
    """Token embeddings, plus learned positions and a norm in the families that have them."""

    def __init__(
        self,
        tokens: nn.Module,
        positions: Model = None,
        norm: Model = None,
        offset: int = 0,
        segments: Model = None,
    ) -> None:
        super().__init__()
        self.tokens, self.segments = tokens, segments
        self.norm = norm or nn.Identity()
        self.offset = offset
        self.positions = None
        if positions is not None:
            # A plain table over the same weights: BART's own class assumes a padded batch.
            self.positions = nn.Embedding(1, 1)
            self.positions.weight = positions.weight

    def forward(self, tokens: Tensor, positions: Tensor) -> Tensor:
        rows: Tensor = self.tokens(tokens)
        if self.segments is not None:
            rows = rows + self.segments.weight[0]
        if self.positions is not None:
            rows = self.norm(rows + self.positions(positions + self.offset))
        return rows


class _RelativeBias(nn.Module):
    def __init__(self, attention: Model) -> None:
        super().__init__()
        self.table = attention.relative_attention_bias
        self._bucket = attention._relative_position_bucket
        self._settings = {
            "bidirectional": not attention.is_decoder,
            "num_buckets": attention.relative_attention_num_buckets,
            "max_distance": attention.relative_attention_max_distance,
        }

    def forward(self, offsets: Tensor) -> Tensor:
        """Key minus query positions [batch, queries, keys] to [batch, heads, queries, keys]."""
        bias: Tensor = self.table(self._bucket(offsets, **self._settings))
        return bias.permute(0, 3, 1, 2).contiguous()


def _bart_stack(stack: Model) -> Stack:
    def block(layer: Model) -> Block:
        own, cross = layer.self_attn, getattr(layer, "encoder_attn", None)
        return Block(
            Sublayer(
                [own.q_proj, own.k_proj, own.v_proj], own.out_proj, layer.self_attn_layer_norm
            ),
            Sublayer([layer.fc1], layer.fc2, layer.final_layer_norm),
            layer.activation_fn,
            cross and Sublayer([cross.q_proj], cross.out_proj, layer.encoder_attn_layer_norm),
            cross and Projections(cross.k_proj, cross.v_proj),
        )

    first, positions = stack.layers[0].self_attn, stack.embed_positions
    longest = stack.config.max_position_embeddings
    return Stack(
        StackShape(first.num_heads, first.head_dim, first.scaling, False, longest),
        _Embedding(stack.embed_tokens, positions, stack.layernorm_embedding, positions.offset),
        [block(layer) for layer in stack.layers],
    )


def _bart(model: Model) -> Seq2Seq:
    if model.final_logits_bias.any():
        model.lm_head.bias = nn.Parameter(model.final_logits_bias[0], requires_grad=False)
    return Seq2Seq(
        _bart_stack(model.model.encoder), _bart_stack(model.model.decoder), model.lm_head
    )


def _t5_stack(stack: Model) -> Stack:
    def block(layers: Model) -> Block:
        own, dense = layers[0].SelfAttention, layers[-1].DenseReluDense
        cross = getattr(layers[1], "EncDecAttention", None)
        widen = [dense.wi] if hasattr(dense, "wi") else [dense.wi_0, dense.wi_1]
        return Block(
            Sublayer([own.q, own.k, own.v], own.o, layers[0].layer_norm),
            Sublayer(widen, dense.wo, layers[-1].layer_norm),
            _TanhGelu() if stack.config.dense_act_fn == "gelu_new" else dense.act,
            cross and Sublayer([cross.q], cross.o, layers[1].layer_norm),
            cross and Projections(cross.k, cross.v),
        )

    return Stack(
        StackShape(stack.config.num_heads, stack.config.d_kv, 1.0, True, None),
        _Embedding(stack.embed_tokens),
        [block(each.layer) for each in stack.block],
        stack.final_layer_norm,
        _RelativeBias(stack.block[0].layer[0].SelfAttention),
    )


def _t5(model: Model) -> Seq2Seq:
    scale = model.config.d_model**-0.5 if model.config.scale_decoder_outputs else 1.0
    return Seq2Seq(_t5_stack(model.encoder), _t5_stack(model.decoder), model.lm_head, scale)


def _distilbert(model: Model) -> Stack:
    def block(layer: Model) -> Block:
        own = layer.attention
        return Block(
            Sublayer([own.q_lin, own.k_lin, own.v_lin], own.out_lin, layer.sa_layer_norm),
            Sublayer([layer.ffn.lin1], layer.ffn.lin2, layer.output_layer_norm),
            layer.ffn.activation,
        )

    config, tables = model.config, model.embeddings
    size = config.dim // config.n_heads
    return Stack(
        StackShape(config.n_heads, size, size**-0.5, False, config.max_position_embeddings),
        _Embedding(tables.word_embeddings, tables.position_embeddings, tables.LayerNorm),
        [block(layer) for layer in model.transformer.layer],
    )


def _roberta(model: Model) -> Stack:
    def block(layer: Model) -> Block:
        own, joined = layer.attention.self, layer.attention.output
        return Block(
            Sublayer([own.query, own.key, own.value], joined.dense, joined.LayerNorm),
            Sublayer([layer.intermediate.dense], layer.output.dense, layer.output.LayerNorm),
            layer.intermediate.intermediate_act_fn,
        )

    config, tables = model.config, model.embeddings
    heads, first_position = config.num_attention_heads, tables.padding_idx + 1
    size, longest = config.hidden_size // heads, config.max_position_embeddings - first_position
    return Stack(
        StackShape(heads, size, size**-0.5, False, longest),
        _Embedding(
            tables.word_embeddings,
            tables.position_embeddings,
            tables.LayerNorm,
            first_position,
            tables.token_type_embeddings,
        ),
        [block(layer) for layer in model.encoder.layer],
    )


def linear_of(weight: Tensor, bias: Tensor | None) -> nn.Linear:
    layer = nn.Linear(1, 1, bias=False, device="meta")
    layer.weight = nn.Parameter(weight.contiguous(), False)
    if bias is not None:
        layer.bias = nn.Parameter(bias, False)
    return layer


class _TanhGelu(nn.Module):
    """GPT-2's and Flan-T5's activation, by a sigmoid: on a CPU, torch's tanh is half as fast."""

    _SLOPE = 2 * math.sqrt(2 / math.pi)

    def forward(self, rows: Tensor) -> Tensor:
        if rows.requires_grad:
            return nn.functional.gelu(rows, approximate="tanh")
        cubic = rows.square().mul_(0.044715 * self._SLOPE).add_(self._SLOPE).mul_(rows)
        return cubic.sigmoid_().mul_(rows)


def _gpt2(model: Model) -> DecoderOnly:
    """For inference only: GPT-2 stores its matrices transposed, so these layers are copies."""

    def linears(layer: Model, parts: int = 1) -> list[nn.Linear]:
        return list(map(linear_of, layer.weight.T.chunk(parts), layer.bias.chunk(parts)))

    def block(layer: Model) -> Block:
        own, dense = layer.attn, layer.mlp
        return Block(
            Sublayer(linears(own.c_attn, 3), linears(own.c_proj)[0], layer.ln_1),
            Sublayer(linears(dense.c_fc), linears(dense.c_proj)[0], layer.ln_2),
            _TanhGelu() if config.activation_function == "gelu_new" else dense.act,
        )

    config, stack = model.config, model.transformer
    first = stack.h[0].attn
    shape = StackShape(
        first.num_heads, first.head_dim, first.scaling, True, config.n_positions, True
    )
    blocks = [block(layer) for layer in stack.h]
    decoder = Stack(shape, _Embedding(stack.wte, stack.wpe), blocks, stack.ln_f)
    return DecoderOnly(decoder, model.lm_head)


CAUSAL_FAMILIES = {"gpt2": _gpt2}
SEQ2SEQ_FAMILIES = {"bart": _bart, "t5": _t5}
ENCODER_FAMILIES = {"distilbert": _distilbert, "roberta": _roberta}


def seq2seq_network(model: Model) -> Seq2Seq:
    return SEQ2SEQ_FAMILIES[model.config.model_type](model)


def generating_network(model: Model) -> LanguageModel:
    causal = CAUSAL_FAMILIES.get(model.config.model_type)
    return causal(model) if causal else seq2seq_network(model)


def encoder_network(model: Model) -> Stack:
    return ENCODER_FAMILIES[model.config.model_type](model)
