"""The checks on a pair that need no model."""

from itertools import pairwise

from skillqg.text.words import FUNCTION_WORDS, WORD, content_stems, coverage, stem, stems, words

_QUESTION_WORDS = frozenset("what when where which who whom whose why how".split())
_AUXILIARIES = frozenset(
    "is are was were do does did has have had can could will would should may might must".split()
)
_CANNOT_END = frozenset("a an the and or but because his their its".split())
_FEWEST_WORDS, _MOST_WORDS = 3, 32
# A question gives its answer away when it has more than this share of the answer's content words.
_GIVEN_AWAY = 0.6


def question_fault(question: str, answer: str, passage: str) -> str | None:
    if not is_well_formed(question):
        return "question not well formed"
    if coverage(content_stems(answer), content_stems(question)) > _GIVEN_AWAY:
        return "question gives the answer away"
    if not (names_are_in(question, passage) and names_are_in(answer, passage)):
        return "name not in the passage"
    return None


def is_well_formed(question: str) -> bool:
    found = words(question)
    if not _FEWEST_WORDS <= len(found) <= _MOST_WORDS or found[-1] in _CANNOT_END:
        return False
    asks = found[0] in _AUXILIARIES or not _QUESTION_WORDS.isdisjoint(found)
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
    return not names or set(stems(passage)).issuperset(names)
