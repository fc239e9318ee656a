"""The checks on a pair that need no model."""

import re
from functools import lru_cache
from itertools import pairwise

from skillqg.skills import Skill
from skillqg.text.sentences import sentence_spans
from skillqg.text.words import (
    AUXILIARY_WORDS,
    CANNOT_END,
    FUNCTION_WORDS,
    QUESTION_WORDS,
    WORD,
    content_stems,
    coverage,
    stem,
    stems,
    topic_stems,
    words,
)

_CANNOT_END_ANSWER = (
    CANNOT_END
    | AUXILIARY_WORDS
    | QUESTION_WORDS
    | frozenset("as at by for from he if into not of she so than that they to with".split())
)
# "I" after a capitalised word is a numeral, as in "Charles I".
_FIRST_PERSON = re.compile(r"\b(?:[Mm]y|me|myself|[Ww]e|us|[Oo]ur)\b|(?:\A|\b[a-z]\S* |[,;:] )I\b")
_SPEECH_MARK = re.compile(r"""["“”‘]|[,.!?]['’]|\s'""")
# A question is read without its passage, in a quiz or a retrieval test.
_NEEDS_PASSAGE = re.compile(
    rf"\A\S+ (?:{'|'.join(sorted(AUXILIARY_WORDS))}) (?:he|she|they|his|their|I|we)\b"
    r"|\A\S+ \S+ (?:(?:him|them)\b|her\?)"
    r"|\b(?:in|from|to|does) (?:the|this) (?:passage|text|paragraph|excerpt|article)\b(?! of)"
    r"|\b(?:mentioned|described|discussed|listed)(?: above| here)?\?"
)
_CUES = {
    Skill.ANALYZE: stems(
        "why how happen because cause reason purpose result effect affect lead make"
    ),
    Skill.CREATE: stems("will would might could if predict imagine suppose"),
    Skill.EVALUATE: stems(
        """feel emotion mood react think opinion attitude agree judge should view regard evidence
        justify criticism benefit drawback strength weakness advantage disadvantage successful"""
    ),
}
_TELLING_CUES = stems("why will feel evidence")
_FACTOID_OPENING = re.compile(r"(?:Who|Where|When|How (?:many|much|long|old))\b")
_FEWEST_WORDS, _MOST_WORDS = 3, 32
# A question gives its answer away when it has more than this share of the answer's content words.
_GIVEN_AWAY = 0.5


def is_usable_answer(answer: str) -> bool:
    """Whether a quotation makes sense by itself: one whole clause or phrase, in no one's voice."""
    found = words(answer)
    return (
        bool(content_stems(answer))
        and found[-1] not in _CANNOT_END_ANSWER
        and _FIRST_PERSON.search(answer) is None
        and _SPEECH_MARK.search(answer) is None
        and answer.count("(") == answer.count(")")
        and len(sentence_spans(answer)) == 1
    )


def question_fault(question: str, answer: str, skill: Skill, passage: str) -> str | None:
    if not is_well_formed(question):
        return "question not well formed"
    if coverage(content_stems(answer), content_stems(question)) > _GIVEN_AWAY:
        return "question gives the answer away"
    if coverage(topic_stems(question), content_stems(answer)) > _GIVEN_AWAY:
        return "answer repeats the question"
    if _NEEDS_PASSAGE.search(question):
        return "unclear reference"
    # As in "How does sexism differ from sexism?". One in eight such questions is good.
    if len(set(topics := topic_stems(question))) < len(topics):
        return "question repeats itself"
    if not names_are_in(question, passage):
        return "name not in the passage"
    return None if fits_skill(question, skill) else "question of another skill"


def fits_skill(question: str, skill: Skill) -> bool:
    """A higher skill's question has one of its cue words; a lower one's has no telling cue."""
    found = set(stems(question))
    if skill in _CUES:
        return not found.isdisjoint(_CUES[skill])
    is_factoid = skill is Skill.UNDERSTAND and _FACTOID_OPENING.match(question)
    return found.isdisjoint(_TELLING_CUES) and not is_factoid


def is_well_formed(question: str) -> bool:
    found = words(question)
    if not _FEWEST_WORDS <= len(found) <= _MOST_WORDS or found[-1] in CANNOT_END:
        return False
    asks = found[0] in AUXILIARY_WORDS or not QUESTION_WORDS.isdisjoint(found)
    punctuated = question.rstrip("\"'").endswith("?") and question.count("?") == 1
    balanced = question.count('"') % 2 == 0 and question.count("(") == question.count(")")
    return asks and punctuated and balanced and "\ufffd" not in question and not _stutters(found)


def _stutters(found: list[str]) -> bool:
    """A doubled word, or three words that come twice."""
    triples = list(zip(found, found[1:], found[2:], strict=False))
    pairs = pairwise(found)
    return len(set(triples)) < len(triples) or any(
        a == b and a not in ("had", "her") for a, b in pairs
    )


def names_are_in(text: str, passage: str) -> bool:
    """Whether the passage has each number of `text`, and each capitalised word but the first."""
    names = [
        word.lower()
        for place, word in enumerate(WORD.findall(text))
        if word[0].isdigit() or (place and word[0].isupper())
    ]
    names = [stem(name) for name in names if name not in FUNCTION_WORDS]
    return not names or _stem_set(passage).issuperset(names)


@lru_cache(maxsize=256)
def _stem_set(passage: str) -> frozenset[str]:
    return frozenset(stems(passage))
