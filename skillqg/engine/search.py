"""Choosing tokens: beam search, of which greedy search is the narrowest, and nucleus sampling."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from skillqg.engine.decoding import Decoding
from skillqg.engine.prompts import Hypothesis, Prompt
from skillqg.engine.quoting import Quoting
from skillqg.engine.shortlist import Head

# Nearly every nucleus lies within this many tokens, which spares sorting the vocabulary.
_LIKELY_NUCLEUS = 128
# Not minus infinity, since a quotation may have no other way to go on.
_LAST_RESORT = -1e9


@dataclass(frozen=True, kw_only=True)
class _Lengths:
    # The most includes the end token; the least does not.
    max_tokens: int = 48
    min_tokens: int = 0


@dataclass(frozen=True)
class Beams(_Lengths):
    """Beam search as in `transformers.generate` with `early_stopping=True`. Best first."""

    width: int = 1
    length_penalty: float = 1.0

    def rank(self, hypothesis: Hypothesis) -> float:
        return float(hypothesis.log_prob / len(hypothesis.tokens) ** self.length_penalty)


@dataclass(frozen=True)
class Sampling(_Lengths):
    """One sample for each prompt; repeat a prompt for more.

    A sample depends on the seed, its prompt and which repeat it is, but not on the other prompts.
    """

    top_p: float = 0.9
    temperature: float = 1.0
    seed: int = 0
    # After this many sampled tokens, each next one is the likeliest.
    sampled_tokens: int | None = None
    # Not `None` holds samples to quotations of the context, with these stand-ins for a first token.
    quote_openers: Mapping[int, int] | None = None

    @property
    def width(self) -> int:
        return 1

    def draws(self, prompt: Prompt, repeat: int) -> list[float]:
        source = random.Random(repr((self.seed, repeat, *prompt)))
        sampled = self.max_tokens if self.sampled_tokens is None else self.sampled_tokens
        return [source.random() if step < sampled else 0.0 for step in range(self.max_tokens)]


Search = Beams | Sampling


def _nucleus_sample(log_probs: Tensor, sampling: Sampling, draws: Tensor) -> Tensor:
    """Pick a column of each row, by where its draw falls in the nucleus. Returns [rows, 1]."""
    probs = (log_probs / sampling.temperature).softmax(1)
    top, columns = probs.topk(min(_LIKELY_NUCLEUS, probs.shape[1]))
    picked = _pick(top, columns, sampling.top_p, draws)
    flat = top.sum(1) < sampling.top_p
    if flat.any():
        top, columns = probs[flat].sort(descending=True)
        picked[flat] = _pick(top, columns, sampling.top_p, draws[flat])
    return picked


def _pick(descending: Tensor, columns: Tensor, top_p: float, draws: Tensor) -> Tensor:
    in_nucleus = descending.cumsum(1) - descending < top_p
    running = (descending * in_nucleus).cumsum(1)
    return columns.gather(1, (running < draws[:, None] * running[:, -1:]).sum(1, keepdim=True))


def decode(
    decoding: Decoding,
    head: Head,
    search: Search,
    end: int,
    draws: Sequence[Sequence[float]],
    quoting: Quoting | None,
) -> list[list[Hypothesis]]:
    """Run `search` until every prompt has `search.width` finished hypotheses."""
    rows, width = decoding.first_rows, search.width
    finished: list[list[Hypothesis]] = [[] for _ in rows]
    live = torch.arange(len(rows), device=rows.device)
    uniforms = torch.tensor(draws, device=rows.device)
    scores = torch.zeros(len(rows), 1, device=rows.device)
    history = live.new_zeros(len(rows), 1, 0)
    for length in range(1, search.max_tokens + 1):
        log_probs = head.log_probs(rows, live)
        if quoting:
            quoting.restrict(log_probs, live)
        if length <= search.min_tokens:
            log_probs[..., head.end_column] = _LAST_RESORT
        totals = log_probs.add_(scores[..., None]).flatten(1)
        if isinstance(search, Sampling):
            chosen = _nucleus_sample(totals, search, uniforms[live, length - 1])
        else:
            # Twice the width leaves enough to go on with even if every beam's best is to end.
            chosen = totals.topk(2 * width).indices
        if quoting:
            quoting.advance(chosen, live)
        scores = totals.gather(1, chosen)
        parents, tokens = chosen // len(head.tokens), head.tokens[chosen % len(head.tokens)]
        history = torch.cat([history.take_along_dim(parents[..., None], 1), tokens[..., None]], 2)

        ended = (tokens == end) | (length == search.max_tokens)
        places = ended[:, :width].nonzero(as_tuple=True)
        for prompt, sequence, score in zip(
            live[places[0]].tolist(), history[places].tolist(), scores[places].tolist(), strict=True
        ):
            finished[prompt].append(Hypothesis(tuple(sequence), score))
        still = [len(finished[prompt]) < width for prompt in live.tolist()]
        if not any(still):
            break
        going = torch.tensor(still, device=rows.device)
        if not all(still):
            decoding.keep(going)
        best = ended[going].byte().argsort(dim=1, stable=True)[:, :width]
        live, history = live[going], history[going].take_along_dim(best[..., None], 1)
        scores, parents, tokens = (
            each[going].gather(1, best) for each in (scores, parents, tokens)
        )
        rows = decoding.step(tokens, parents)
    if isinstance(search, Beams):
        return [sorted(found, key=search.rank, reverse=True)[:width] for found in finished]
    return finished
