"""Proposing answers that are worth a question."""

from collections import defaultdict
from collections.abc import Sequence

from skillqg.engine.search import Sampling
from skillqg.models.generator import Generator
from skillqg.skills import Skill
from skillqg.stages.candidate import Candidate
from skillqg.text.locate import find_phrase
from skillqg.text.words import content_stems, coverage, overlap_f1

_TOP_P = 0.9
_TEMPERATURE = 0.9
_MAX_TOKENS = 32
# The share of an answer's content words that its passage must have.
_GROUNDED = 0.7
_SAME_ANSWER = 0.8


def propose_answers(
    generator: Generator, candidates: Sequence[Candidate], earlier: Sequence[Candidate], seed: int
) -> None:
    """Give each candidate an answer. Those not worth asking about are dropped before that cost."""
    sampling = Sampling(_TOP_P, _TEMPERATURE, seed, max_tokens=_MAX_TOKENS, min_tokens=1)
    proposals = generator.propose(
        [(each.passage.text, each.skill) for each in candidates], sampling
    )
    tried: dict[tuple[str, Skill], list[list[str]]] = defaultdict(list)
    for candidate in earlier:
        tried[candidate.passage.id, candidate.skill].append(content_stems(candidate.answer))
    for candidate, proposal in zip(candidates, proposals, strict=True):
        candidate.answer = as_written(proposal.text, candidate.passage.text)
        content = content_stems(proposal.text)
        others = tried[candidate.passage.id, candidate.skill]
        if not (proposal.complete and content):
            candidate.dropped = "answer not well formed"
        elif not _is_grounded(candidate, content):
            candidate.dropped = "answer not in the passage"
        elif any(overlap_f1(content, other) >= _SAME_ANSWER for other in others):
            candidate.dropped = "repeat"
        else:
            others.append(content)


def _is_grounded(candidate: Candidate, content: Sequence[str]) -> bool:
    # A judgement such as "afraid" is often the reader's own word.
    if candidate.skill is Skill.EVALUATE and len(content) <= 2:
        return True
    return coverage(content, content_stems(candidate.passage.text)) >= _GROUNDED


def as_written(answer: str, passage: str) -> str:
    """A phrase of the passage in the author's own characters; any other answer as it is."""
    if answer[:1].isalnum() and answer[-1:].isalnum() and answer not in passage:
        for span in find_phrase(passage, answer):
            return " ".join(span.of(passage).split())
    return answer
