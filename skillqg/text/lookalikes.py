"""Phrases of an answer's kind, length and grammar, read off its passage's parse."""

import random
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from skillqg.text.locate import find_phrase
from skillqg.text.phrases import SUBJECTS
from skillqg.text.sentences import Span

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token
    from spacy.tokens import Span as Phrase

_NUMBER = re.compile(r"(?<![\w.,])\d{1,3}(?:,\d{3})+|(?<![\w.,])\d+(?:\.\d+)?(?![a-z\d])")
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve".split()
# Each feeling's distractors come from groups of the other tone.
_PLEASANT = ("happy glad delighted pleased joyful overjoyed", "proud", "calm relieved", "grateful")
_UNPLEASANT = (
    "sad unhappy miserable sorry",
    "angry furious annoyed",
    "afraid frightened scared terrified",
    "ashamed embarrassed",
    "jealous",
)
_KINDS = {
    **dict.fromkeys(("GPE", "LOC", "FAC"), "place"),
    **dict.fromkeys(("DATE", "TIME"), "time"),
    **dict.fromkeys(("MONEY", "PERCENT", "QUANTITY"), "amount"),
}
_PERSON = re.compile(
    r"\w*(?:man|ist|[^ae]ian|[eo]eper|ader|aker|acher|rmer|nner|rker|ator|ctor|ilor|dier|other)"
    r"|aunt|boy|captain|child|citizen|daughter|father|friend|girl|husband|king|lady|mayor|nephew"
    r"|niece|officer|owner|parent|people|person|president|prince(?:ss)?|queen|servant|sister|slave"
    r"|son|student|uncle|wife"
)
_TRAILING = ("conj", "cc", "appos", "relcl", "advcl", "parataxis")
_LONGEST_QUANTITY = 5


def lookalikes(document: "Doc", answer: str, evidence: Span) -> list[str]:
    """The likest first. What the grammar joins to the answer may be right too, so it goes."""
    places = find_phrase(document.text, answer)
    if not places:
        return []
    place = next((each for each in places if each.start >= evidence.start), places[0])
    own = document.char_span(*place, alignment_mode="expand")
    assert own is not None
    shape, tied = _shape(own), _tied_to(own)
    is_short = own.root.pos_ in ("NOUN", "PROPN", "NUM") and len(own) <= _LONGEST_QUANTITY
    alike = [
        phrase
        for phrase in _phrases(document)
        if len(own) / 2 - 1 <= len(phrase) <= 2 * len(own) + 1
        and _shape(phrase) == shape
        and tied.isdisjoint(phrase)
        # Another statement of the evidence is often another right answer.
        and (is_short or phrase.end_char <= evidence.start or phrase.start_char >= evidence.end)
    ]
    alike.sort(
        key=lambda each: (
            each.root.ent_type_ != own.root.ent_type_,
            abs(len(each.text) - len(answer)),
        )
    )
    found = [_cased(phrase, own) for phrase in alike]
    if len(own) <= _LONGEST_QUANTITY:
        found = [*_other_amounts(answer), *_other_feelings(answer), *found]
    return list(dict.fromkeys(found))


def _phrases(document: "Doc") -> Iterator["Phrase"]:
    yield from (*document.ents, *document.noun_chunks)
    for token in document:
        rights = [child for child in token.rights if not child.is_punct]
        core = [child for child in rights if child.dep_ not in _TRAILING]
        starts = {token.left_edge.i}
        if token.dep_ == "compound":
            continue
        if token.pos_ in ("VERB", "AUX"):
            # With and without its subject.
            openers = (each for each in token.lefts if each.dep_ in (*SUBJECTS, "aux", "auxpass"))
            starts = {token.i, *(each.left_edge.i for each in openers)}
        for end in {(each[-1].right_edge if each else token).i + 1 for each in (rights, core)}:
            while end > token.i + 1 and document[end - 1].is_punct:
                end -= 1
            yield from (document[start:end] for start in starts)


def _shape(phrase: "Phrase") -> tuple[str, ...]:
    root, first = phrase.root, phrase[0]
    if root.pos_ in ("VERB", "AUX"):
        if any(each.dep_ in (*SUBJECTS, "expl") and each.i >= phrase.start for each in root.lefts):
            return ("clause",)
        whole = all(each.i >= phrase.start for each in root.lefts if each.dep_ == "neg")
        return "verb", first.tag_.replace("VBN", "VBD").replace("VBP", "VB"), str(whole)
    if root.pos_ == "ADP":
        return "preposition", *(
            _shape(each.doc[each.i : each.i + 1])[1] for each in root.rights if each.dep_ == "pobj"
        )
    if root.pos_ in ("NOUN", "PROPN", "NUM"):
        # The parser often mistakes a person for a firm, or misses the name altogether.
        is_person = root.pos_ == "NOUN" and _PERSON.fullmatch(root.lemma_.lower())
        return "noun", _KINDS.get(root.ent_type_) or ("person" if is_person else root.pos_)
    return root.pos_, ""


def _tied_to(own: "Phrase") -> set["Token"]:
    """The answer, what it is listed with, and its other names in that sentence."""
    root, heads = own.root, [*own.root.conjuncts]
    heads += [each for each in root.children if each.dep_ == "appos"]
    if root.dep_ in ("appos", "oprd", "attr", *SUBJECTS):
        same = (each for each in root.head.children if each.dep_ in ("attr", "oprd", *SUBJECTS))
        heads += [root.head] if root.dep_ == "appos" else same
    names = {head.lower_ for head in heads}
    # A title, as "Dr" is, belongs to the name.
    if root.pos_ == "PROPN":
        names |= {each.lower_ for each in root.subtree if each.dep_ == "compound"}
    return {*own, *(token for token in own.doc if token.lower_ in names and not token.is_stop)}


def _cased(phrase: "Phrase", own: "Phrase") -> str:
    """A capital on one option alone would mark it out."""
    text = " ".join(phrase.text.split())
    if phrase[0].pos_ == "PROPN" or text[1:2].isupper():
        return text
    capital = own.text[0].isupper() and own[0].pos_ != "PROPN"
    return (text[0].upper() if capital else text[0].lower()) + text[1:]


def _other_amounts(answer: str) -> list[str]:
    chance, words = random.Random(answer), answer.split()
    if spelled := [word for word in words if word in _NUMBER_WORDS]:
        others = chance.sample([each for each in _NUMBER_WORDS if each not in spelled], 6)
        return [
            " ".join(other if word == spelled[0] else word for word in words) for other in others
        ]
    numbers = list(_NUMBER.finditer(answer))
    if not numbers or re.search(r"\b(?:over|under|than|least|most|up to)\b", answer):
        return []
    found = numbers[-1]
    value, decimals = float(found[0].replace(",", "")), len(found[0].partition(".")[2])
    is_year = found[0].isdigit() and 1000 <= value <= 2100
    zeros = 0 if decimals else len(str(int(value))) - len(str(int(value)).rstrip("0"))
    unit = 10.0 ** (zeros - decimals)
    step = 3 if is_year else max(unit, round(value / 5 / unit) * unit)
    # The answer must not always be the one in the middle.
    values = (value + step * each for each in chance.sample([-4, -3, -2, -1, 1, 2, 3, 4], 8))
    ceiling = 100 if value <= 100 and re.search("%|per ?cent", answer) else float("inf")
    style = f"{',' * (',' in found[0])}.{decimals}f"
    return [
        f"{answer[: found.start()]}{each:{style}}{answer[found.end() :]}"
        for each in values
        if min(value, 2) <= each <= ceiling and each > 0 and len(numbers) == 1
    ]


def _other_feelings(answer: str) -> list[str]:
    *before, last = answer.split()
    for own, other in ((_PLEASANT, _UNPLEASANT), (_UNPLEASANT, _PLEASANT)):
        if any(last in group.split() for group in own) and "and" not in before:
            return [" ".join([*before, group.split()[0]]) for group in other]
    return []
