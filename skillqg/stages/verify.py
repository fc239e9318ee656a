"""The round trip: the model answers its own question, without having seen the answer."""

import math
from collections.abc import Sequence

from skillqg.models.generator import AnswerRequest, Generator
from skillqg.stages.candidate import Candidate
from skillqg.stages.evidence import find_evidence
from skillqg.text.words import content_stems, overlap_f1

_AGREES = 0.6


def verify(generator: Generator, candidates: Sequence[Candidate], min_score: float) -> None:
    requests = [AnswerRequest(each.passage.text, each.question) for each in candidates]
    for candidate, (reply,) in zip(candidates, generator.answer(requests, beams=1), strict=True):
        agreement = overlap_f1(content_stems(candidate.answer), content_stems(reply.text))
        if agreement < _AGREES:
            candidate.dropped = "round-trip answer differs"
            continue
        candidate.evidence = find_evidence(
            candidate.passage.text, candidate.question, candidate.answer
        )
        signals = (agreement, candidate.confidence, math.exp(reply.mean_log_prob))
        candidate.score = math.prod(signals) ** (1 / len(signals))
        if candidate.score < min_score:
            candidate.dropped = "score below the minimum"
