"""Multiple choice: wrong options that look like the answer."""

import random
from collections.abc import Sequence

from skillqg.models.generator import Generator, Pair
from skillqg.models.parser import parse
from skillqg.stages.candidate import Candidate
from skillqg.stages.checks import is_usable_answer
from skillqg.text.lookalikes import lookalikes
from skillqg.text.words import content_stems, coverage

# The model must find a distractor this much less likely than the answer, in nats.
_MARGIN = 5.0
_SPARE = 3
# A program marks these items, and the key of a pair that scores lower is too often wrong.
MIN_SCORE_FOR_CHOICES = 0.5
# Options that share more of their words than this may mean the same.
_SAME_OPTION = 0.34


def add_choices(answerer: Generator, wanted: Sequence[tuple[Candidate, int]], seed: int) -> None:
    """Give each candidate that many options, if its passage has enough good distractors."""
    documents = parse([candidate.passage.text for candidate, _ in wanted])
    options = [
        _distinct(each, lookalikes(document, each.answer, each.evidence))[: count + _SPARE]
        for (each, count), document in zip(wanted, documents, strict=True)
    ]
    pairs = [
        Pair(each.passage.text, each.question, option)
        for (each, _), own in zip(wanted, options, strict=True)
        for option in own
    ]
    scores = iter(answerer.answer_log_probs(pairs))
    for (candidate, count), (answer, *others) in zip(wanted, options, strict=True):
        ceiling = next(scores) - _MARGIN
        wrong = [other for other in others if next(scores) < ceiling]
        if len(wrong) >= count - 1:
            choices = [answer, *wrong[: count - 1]]
            random.Random(f"{seed} {candidate.passage.id} {candidate.question}").shuffle(choices)
            candidate.choices = tuple(choices)


def _distinct(candidate: Candidate, phrases: Sequence[str]) -> list[str]:
    """The answer, and then the phrases that repeat neither the question nor an earlier option."""
    options, asked = [candidate.answer], content_stems(candidate.question)
    for phrase in filter(is_usable_answer, phrases):
        if coverage(content_stems(phrase), asked) < 0.5 and not any(
            _may_be_alias(phrase, option) for option in options
        ):
            options.append(phrase)
    return options


def _may_be_alias(first: str, second: str) -> bool:
    shorter, longer = sorted((content_stems(first), content_stems(second)), key=len)
    if any(map(str.isdigit, shorter)) and len(shorter) == len(longer):
        return shorter == longer
    is_acronym = "".join(shorter) == "".join(word[0] for word in longer)
    return is_acronym or coverage(shorter, longer) > _SAME_OPTION
