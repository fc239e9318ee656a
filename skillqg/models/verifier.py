"""A second opinion on a pair, from a reader that did not write it.

The reader is an extractive one: it scores where an answer starts and ends, and its first token
stands for "no answer". How far a pair's answer beats that is the verdict.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor, nn

from skillqg.engine.batching import runs_within
from skillqg.engine.families import Model, encoder_network
from skillqg.engine.hardware import Precision, forward_tokens
from skillqg.engine.optimize import optimize_for_inference
from skillqg.engine.packing import Tokens
from skillqg.models.folder import ModelFolder
from skillqg.models.pretrained import load_merged
from skillqg.models.tokenizer import Tokenizer
from skillqg.skills import Skill
from skillqg.text.evidence import find_evidence, with_lead_in
from skillqg.text.locate import find_phrase

MAX_QUESTION_TOKENS = 64
# A pretrained reader's margins are about four times the log-odds of a good pair.
_MARGIN_SCALE = 0.25


class Claim(NamedTuple):
    passage: str
    question: str
    answer: str
    skill: Skill


class Reading(NamedTuple):
    """A question and its evidence, and the places of the answer's first and last token."""

    tokens: Tokens
    first: int
    last: int


def reading_of(claim: Claim, tokenizer: Tokenizer, limit: int) -> Reading | None:
    """`None` if the evidence does not quote the answer. Of the text, `limit` tokens are read."""
    passage, question, answer, skill = claim
    evidence = find_evidence(passage, question, answer)
    quotes = find_phrase(evidence.of(passage), answer)
    if not quotes:
        return None
    start = with_lead_in(passage, evidence).start
    ends = (evidence.start + quotes[0].start, evidence.start + quotes[0].end, evidence.end)
    asked, before, through, text = tokenizer.encode_all(
        [f"{skill}: {question}", *(passage[start:end] for end in ends)]
    )
    opening = (*tokenizer.opening, *asked[:MAX_QUESTION_TOKENS], tokenizer.end, tokenizer.end)
    last = min(len(through), len(text)) - 1
    skipped = max(0, last + 1 - limit)
    first, shift = max(skipped, min(len(before), last)), len(opening) - skipped
    return Reading((*opening, *text[skipped:][:limit], tokenizer.end), first + shift, last + shift)


class VerifierNetwork(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.encoder, self.head = encoder_network(model.base_model), model.qa_outputs

    def forward(self, readings: Sequence[Reading]) -> tuple[Tensor, Tensor]:
        """Each pair's log-odds of being good, and its answer's log-probability among all spans."""
        logits = self.head(self.encoder.run([each.tokens for each in readings])).float()
        by_reading = logits.split([len(each.tokens) for each in readings])
        every_span = torch.stack([own[1:].logsumexp(0).sum() for own in by_reading])
        log_odds, answer = _verdicts(logits[self._telling_rows(readings)])
        return log_odds, answer - every_span

    def log_odds(self, readings: Sequence[Reading]) -> Tensor:
        wanted = self._telling_rows(readings)
        rows = self.encoder.run([each.tokens for each in readings], wanted=wanted)
        return _verdicts(self.head(rows).float())[0]

    def _telling_rows(self, readings: Sequence[Reading]) -> Tensor:
        starts = accumulate((len(each.tokens) for each in readings[:-1]), initial=0)
        rows = [
            start + place
            for start, (_, first, last) in zip(starts, readings, strict=True)
            for place in (0, first, last)
        ]
        return torch.tensor(rows, device=self.encoder.device)


def _verdicts(logits: Tensor) -> tuple[Tensor, Tensor]:
    """Log-odds and the answer's logit, from the start and end logits of the telling rows."""
    refusal, first, last = logits.unflatten(0, (-1, 3)).unbind(1)
    answer = first[:, 0] + last[:, 1]
    return (answer - refusal.sum(1)) * _MARGIN_SCALE, answer


class Verifier:
    def __init__(self, folder: ModelFolder, precision: Precision, device: torch.device) -> None:
        self._limit, self._device = folder.info.max_passage_tokens, device
        self._calibration = folder.info.calibration
        self._tokenizer = Tokenizer(folder.weights)
        self._network = VerifierNetwork(load_merged(folder))
        optimize_for_inference(self._network.encoder, precision, device)
        self._network.head.to(device, self._network.encoder.dtype)

    @torch.inference_mode()
    def scores(self, claims: Sequence[Claim]) -> list[float | None]:
        """The chance that each pair is good, or `None` where its answer is no quotation."""
        readings = [reading_of(claim, self._tokenizer, self._limit) for claim in claims]
        readable = list(filter(None, readings))
        runs = runs_within([len(each.tokens) for each in readable], forward_tokens(self._device))
        shift, slope = self._calibration
        log_odds = (shift + slope * self._network.log_odds(readable[run]) for run in runs)
        found = (score for own in log_odds for score in own.sigmoid().tolist())
        return [next(found) if reading else None for reading in readings]
