"""Beam search, of which greedy search is the narrowest."""

from dataclasses import dataclass

import torch

from skillqg.engine.decoding import Decoding
from skillqg.engine.prompts import Hypothesis, Lengths
from skillqg.engine.shortlist import LAST_RESORT, Head


@dataclass(frozen=True)
class Beams(Lengths):
    """Beam search as in `transformers.generate` with `early_stopping=True`. Best first."""

    width: int = 1
    length_penalty: float = 1.0

    def rank(self, hypothesis: Hypothesis) -> float:
        return float(hypothesis.log_prob / len(hypothesis.tokens) ** self.length_penalty)


def search_beams(decoding: Decoding, head: Head, search: Beams) -> list[list[Hypothesis]]:
    """Run `search` until every prompt has `search.width` finished hypotheses."""
    rows, width = decoding.first_rows, search.width
    finished: list[list[Hypothesis]] = [[] for _ in range(len(rows))]
    # Each step's best, which are read only at the end: every read waits for a GPU.
    best_of_steps = []
    live = torch.arange(len(rows), device=rows.device)
    scores = torch.zeros(len(rows), 1, device=rows.device)
    history, ended_so_far = live.new_zeros(len(rows), 1, 0), torch.zeros_like(live)
    for length in range(1, search.max_tokens + 1):
        log_probs = head.log_probs(rows, live)
        if length <= search.min_tokens:
            log_probs[..., head.end_column] = LAST_RESORT
        totals = log_probs.add_(scores[..., None]).flatten(1)
        # Twice the width leaves enough to go on with even if every beam's best is to end.
        chosen = totals.topk(2 * width).indices
        scores = totals.gather(1, chosen)
        parents, tokens = chosen // len(head.tokens), head.tokens[chosen % len(head.tokens)]
        history = torch.cat([history.take_along_dim(parents[..., None], 1), tokens[..., None]], 2)

        ended = (tokens == head.tokens[head.end_column]) | (length == search.max_tokens)
        best_of_steps.append((live, ended[:, :width], history[:, :width], scores[:, :width]))
        ended_so_far = ended_so_far + ended[:, :width].sum(1)
        going = (ended_so_far < width).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) < len(live):
            decoding.keep(going)
        best = ended[going].byte().argsort(dim=1, stable=True)[:, :width]
        live, ended_so_far = live[going], ended_so_far[going]
        history = history[going].take_along_dim(best[..., None], 1)
        scores, parents, tokens = (
            each[going].gather(1, best) for each in (scores, parents, tokens)
        )
        rows = decoding.step(tokens, parents).unflatten(0, tokens.shape)
    for prompts, ended, history, scores in best_of_steps:
        places = ended.nonzero(as_tuple=True)
        found = (prompts[places[0]].tolist(), history[places].tolist(), scores[places].tolist())
        for prompt, sequence, score in zip(*found, strict=True):
            finished[prompt].append(Hypothesis(tuple(sequence), score))
    return [sorted(own, key=search.rank, reverse=True)[:width] for own in finished]
