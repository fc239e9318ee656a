"""Proposing answers that are worth a question.

Every answer is a quotation. Left free, a small model often invents its proposals.
"""

from collections import defaultdict
from collections.abc import Sequence

from skillqg.models.generator import Generator
from skillqg.skills import Skill
from skillqg.stages.candidate import Candidate
from skillqg.stages.checks import is_usable_answer
from skillqg.text.locate import as_written
from skillqg.text.words import content_stems, overlap_f1

_SAME_ANSWER = 0.8


def propose_answers(
    generator: Generator, candidates: Sequence[Candidate], earlier: Sequence[Candidate], seed: int
) -> None:
    """Give each candidate an answer. Those not worth asking about are dropped before that cost."""
    proposals = generator.propose([(each.passage.text, each.skill) for each in candidates], seed)
    asked = defaultdict(list)
    for candidate in earlier:
        if candidate.question:
            asked[candidate.passage.id].append(candidate)
    # Higher skills have fewer answers to choose from, so they have the first pick.
    order = list(reversed(Skill))
    for candidate, proposal in sorted(
        zip(candidates, proposals, strict=True), key=lambda pair: order.index(pair[0].skill)
    ):
        candidate.answer = as_written(proposal.text, candidate.passage.text) or ""
        others = asked[candidate.passage.id]
        if not (proposal.complete and is_usable_answer(candidate.answer)):
            candidate.dropped = "answer cannot stand alone"
        elif any(_repeats(candidate, other) for other in others):
            candidate.dropped = "repeat"
        else:
            others.append(candidate)


def _repeats(candidate: Candidate, other: Candidate) -> bool:
    """An answer that failed under one skill may still serve another."""
    if other.dropped and other.skill is not candidate.skill:
        return False
    return overlap_f1(content_stems(candidate.answer), content_stems(other.answer)) >= _SAME_ANSWER
