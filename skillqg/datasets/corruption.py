"""Bad pairs made from good ones, in the ways that a generator goes wrong."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from skillqg.datasets.example import Example
from skillqg.text.words import FUNCTION_WORDS, content_stems, coverage

# A name, or a nameless character who acts, as in "did the miller".
_ACTOR = re.compile(
    r"(?<=\s)(?:(?:Mrs?|Dr)\. )?[A-Z][a-z]+(?: [A-Z][a-z]+)*"
    r"|(?:(?<=did )|(?<=was )|(?<=does )|(?<=will ))the (?:old |young |little )?[a-z]+"
)
_JOINT = re.compile(r" (?=(?:when|after|because|if|before|to|in|for|with|about|on|that) )")
_SHARE = 0.6


def corrupted(examples: Sequence[Example]) -> Iterator[Example]:
    """For some of each passage's pairs, one with another's answer, actor or ending."""
    by_passage = defaultdict(list)
    for example in examples:
        if example.answer and example.sound:
            by_passage[example.passage].append(example)
    for passage, own in by_passage.items():
        chance = random.Random(passage)
        for example in own:
            others = [each for each in own if _unrelated(each.answer, example.answer)]
            if others and chance.random() < _SHARE:
                ways = [list(way(example, others)) for way in (_answers, _actors, _endings)]
                yield chance.choice(chance.choice([*filter(None, ways)]))._replace(sound=False)


def _unrelated(first: str, second: str) -> bool:
    shorter, longer = sorted((content_stems(first), content_stems(second)), key=len)
    return bool(shorter) and coverage(shorter, longer) < 0.4


def _answers(example: Example, others: Sequence[Example]) -> Iterator[Example]:
    """An answer of the same skill has the right form, so only its meaning gives it away."""
    alike = [each for each in others if each.skill is example.skill]
    return (example._replace(answer=each.answer) for each in alike or others)


def _actors(example: Example, others: Sequence[Example]) -> Iterator[Example]:
    if own := _ACTOR.search(example.question):
        before, after = example.question[: own.start()], example.question[own.end() :]
        for other in others:
            actor = _ACTOR.search(other.question)
            if actor and actor[0].lower() not in FUNCTION_WORDS and _unrelated(own[0], actor[0]):
                yield example._replace(question=before + actor[0] + after)


def _endings(example: Example, others: Sequence[Example]) -> Iterator[Example]:
    opening, *ending = _JOINT.split(example.question, maxsplit=1)
    for other in others:
        theirs = _JOINT.split(other.question, maxsplit=1)[1:]
        if ending and theirs and _unrelated(ending[0], theirs[0]):
            yield example._replace(question=f"{opening} {theirs[0]}")
