"""Nucleus sampling. A prompt's samples are computed as one for as long as they agree."""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from skillqg.engine.decoding import Decoding
from skillqg.engine.prompts import Hypothesis, Lengths, Prompt
from skillqg.engine.quoting import Quoting
from skillqg.engine.shortlist import LAST_RESORT, Head

# Sorting the vocabulary costs more than the whole model, so a nucleus is first looked for among
# this many tokens, and then among ever more.
_LIKELY_NUCLEUS = 32
_WIDENING = 16


@dataclass(frozen=True, kw_only=True)
class Sampling(Lengths):
    """`width` samples for each prompt. A repeated prompt gets other samples.

    A sample depends on the seed, its prompt and which repeat it is, but not on the other prompts.
    """

    width: int = 1
    top_p: float = 0.9
    temperature: float = 1.0
    seed: int = 0
    # Tokens that finish a sample, as the end token does.
    stops: frozenset[int] = frozenset()
    # After this many sampled tokens, each next one is the likeliest.
    sampled_tokens: int | None = None
    # Not `None` holds samples to quotations of the context, with these stand-ins for a first token.
    # That needs a width of 1.
    quote_openers: Mapping[int, int] | None = None
    # By the index of a prompt, the places in its context where no quotation may start.
    closed: Mapping[int, Collection[int]] = field(default_factory=dict)

    def draws(self, prompt: Prompt, repeat: int) -> list[list[float]]:
        source = random.Random(repr((self.seed, repeat, *prompt)))
        sampled = self.max_tokens if self.sampled_tokens is None else self.sampled_tokens
        return [
            [source.random() if step < sampled else 0.0 for step in range(self.max_tokens)]
            for _ in range(self.width)
        ]


def _nucleus_sample(log_probs: Tensor, sampling: Sampling, draws: Tensor) -> Tensor:
    """For each of a row's `draws`, the column where it falls in that row's nucleus."""
    if sampling.temperature != 1:
        log_probs = (log_probs / sampling.temperature).log_softmax(1)
    return _pick(log_probs, sampling.top_p, draws, _LIKELY_NUCLEUS)


def _pick(log_probs: Tensor, top_p: float, draws: Tensor, among: int) -> Tensor:
    top, columns = log_probs.topk(min(among, log_probs.shape[1]))
    totals = top.exp_().cumsum(1)
    running = (top * (totals - top < top_p)).cumsum(1)
    picked = columns.gather(1, torch.searchsorted(running, draws * running[:, -1:]))
    if among < log_probs.shape[1] and len(wider := (totals[:, -1] < top_p).nonzero()[:, 0]):
        picked[wider] = _pick(log_probs[wider], top_p, draws[wider], among * _WIDENING)
    return picked


def sample(
    decoding: Decoding,
    head: Head,
    sampling: Sampling,
    draws: Sequence[Sequence[Sequence[float]]],
    quoting: Quoting | None,
) -> list[list[Hypothesis]]:
    """`draws` is [prompts, width, steps]. Tensors below are [live prompts, width] unless noted."""
    rows = decoding.first_rows[:, 0]
    count, device = len(rows), rows.device
    stopping = torch.isin(head.tokens, head.tokens.new_tensor(sorted(sampling.stops)))
    stopping[head.end_column] = True
    stop_columns = stopping.nonzero().flatten()
    uniforms = torch.tensor(draws, device=device)
    # These three keep all prompts.
    written = torch.zeros_like(uniforms, dtype=torch.long)
    lengths, scores = torch.zeros_like(written[..., 0]), torch.zeros_like(uniforms[..., 0])

    live = prompt_of_row = torch.arange(count, device=device)
    beams = torch.arange(sampling.width, device=device)
    going = torch.ones_like(lengths, dtype=torch.bool)
    # Of the samples that agree so far, the first leads: it alone has a row and a cached past.
    leaders, row_of = torch.zeros_like(lengths), live[:, None].expand_as(lengths)
    for step in range(sampling.max_tokens):
        log_probs = head.log_probs(rows[:, None], prompt_of_row)
        if quoting:
            quoting.restrict(log_probs, live)
        if step < sampling.min_tokens:
            log_probs[..., stop_columns] = LAST_RESORT
        picks = _nucleus_sample(log_probs[:, 0], sampling, uniforms[prompt_of_row, :, step])
        chosen = picks[row_of, beams]
        if quoting:
            quoting.advance(chosen, live)
        written[live, :, step] = head.tokens[chosen]
        lengths[live] += going
        scores[live] += log_probs[row_of, 0, chosen].where(going, 0)

        going = going & ~stopping[chosen]
        unfinished = going.any(1).nonzero()[:, 0]
        if step + 1 == sampling.max_tokens or not len(unfinished):
            break
        if len(unfinished) < len(live):
            decoding.keep(unfinished)
        live, going, parents, chosen = (each[unfinished] for each in (live, going, leaders, chosen))
        paths = (parents * len(head.tokens) + chosen).where(going, -1)
        leaders = (paths[:, :, None] == paths[:, None]).byte().argmax(2)
        leading = going & (leaders == beams)
        rows = decoding.step(head.tokens[chosen], parents, leading)
        row_of = (leading.flatten().cumsum(0) - 1).view_as(leading).gather(1, leaders)
        prompt_of_row = live.repeat_interleave(leading.sum(1))
    return [
        [Hypothesis(tuple(each[:length]), score) for each, length, score in zip(*own, strict=True)]
        for own in zip(written.tolist(), lengths.tolist(), scores.tolist(), strict=True)
    ]
