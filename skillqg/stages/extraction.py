"""Answers by rule, for generators that cannot propose their own: the paper's answer extractor."""

import random
from collections.abc import Sequence

from skillqg.models.parser import parse
from skillqg.skills import Skill
from skillqg.stages.checks import is_usable_answer
from skillqg.text.phrases import entities, events, feelings
from skillqg.text.words import words

_LONGEST_EVENT_WORDS = 20


def extract_answers(passages: Sequence[str], seed: int) -> list[dict[Skill, list[str]]]:
    """Each passage's answers for each skill, in the order in which to try them."""
    extracted = []
    for passage, document in zip(passages, parse(passages), strict=True):
        named = list(filter(is_usable_answer, entities(document)))
        happenings = [
            event
            for event in events(document)
            if is_usable_answer(event) and len(words(event)) <= _LONGEST_EVENT_WORDS
        ]
        shuffler = random.Random(f"{seed} {passage}")
        answers = {skill: shuffler.sample(happenings, len(happenings)) for skill in Skill}
        # FairytaleQA answers nearly every evaluate question with a feeling, so those go first.
        answers |= {Skill.REMEMBER: named, Skill.EVALUATE: feelings(document) + named}
        extracted.append(answers)
    return extracted
