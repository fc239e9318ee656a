"""A clause as a why-question: inversion, do-support, contractions and casing."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lemminflect import getAllLemmas, getLemma

from skillqg.discourse.clause import Clause, UnaskableError
from skillqg.discourse.soundness import require_sound
from skillqg.discourse.syntax import after, before
from skillqg.text.phrases import joined
from skillqg.text.words import AUXILIARY_WORDS, CANNOT_END, words

if TYPE_CHECKING:
    from spacy.tokens import Token

_DO = {"VBD": "did", "VBZ": "does", "VBP": "do"}
_EXPANDED = {"'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "ca": "can", "wo": "will"}
_EXPANDED |= {"sha": "shall", "n't": "not"}
# Without an object, "'s" before any other participle is nearly always "is".
_NEVER_PASSIVE = frozenset("arrive become come die fall grow happen rise".split())
_COPULAS = ("am", "is", "are", "was", "were")
_CANNOT_END = CANNOT_END | frozenset(
    """after are as be been before both despite either if is more my not of our so such than that
    until very was were when whether which while who your""".split()
)
_QUOTES = re.compile(r"""["“”]|‘|(?<=[^s\w])['’]|(?<=[^s])['’](?!\w)|\A['’]""")
_CLOSING_MARKS = re.compile(r"""[,.;:!]*(["”’']?)[,.;:!]*\Z""")
_FEWEST_WORDS, _MOST_WORDS = 4, 32


def _plain(token: "Token") -> str:
    return token.lower_.replace("’", "'")


def _spelled_out(token: "Token", verb: "Token") -> str:
    word = _plain(token)
    if word == "'s":
        has_object = any(child.dep_ in ("dobj", "ccomp") for child in verb.children)
        perfect = verb.tag_ == "VBN" and (has_object or verb.lemma_ in _NEVER_PASSIVE)
        return "has" if perfect or after(token).lower_ in ("been", "got") else "is"
    if word == "'d":
        return "had" if verb.tag_ == "VBN" and after(token).tag_ != "VB" else "would"
    return _EXPANDED.get(word, word)


def _base_form(verb: "Token") -> str:
    """The parser's lemma settles forms with two: "found" is find, or found a city."""
    known: Sequence[str] = getLemma(verb.lower_, "VERB")
    if verb.tag_ == "VBP":
        return verb.lower_
    others = [form for form in known if form != verb.lower_]
    return verb.lemma_ if verb.lemma_ in others else (others or known or [verb.lemma_])[0]


def _in_mid_sentence(tokens: Sequence["Token"], spelling: dict["Token", str]) -> str:
    """The phrase without the capital that only the start of a sentence gave it."""
    tokens = [t for t in tokens if not t.is_space]
    kept = [t for t in tokens if t.text != "," or _is_inside(t, tokens)]
    first = next((token for token in kept if token.is_alpha), None)
    if first is not None and first.is_title and first.text != "I":
        opens = not any(each.is_alpha for each in first.doc[first.sent.start : first.i])
        if (opens or first.is_stop) and not _is_name(first):
            spelling = spelling | {first: first.lower_}
    return _CLOSING_MARKS.sub(r"\1", joined(kept, spelling)).strip(" ,.;:!-–—…")


def _is_inside(comma: "Token", tokens: Sequence["Token"]) -> bool:
    """A comma beside something that was left out went with it, unless that was in brackets."""
    places = {token.i for token in tokens}
    return comma.i + 1 in places and (comma.i - 1 in places or before(comma).text in ")]")


def _is_name(token: "Token") -> bool:
    if token.pos_ in ("DET", "PRON", "ADP", "NUM", "SCONJ"):
        return False
    if token.ent_type_ in ("PERSON", "NORP", "GPE", "ORG", "LANGUAGE", "WORK_OF_ART", "LOC"):
        return True
    # The tagger takes many a first word for a name, only because of its capital.
    is_common = (
        bool(getAllLemmas(token.lower_)) and token.dep_ == "compound" and token.head.is_lower
    )
    return token.pos_ == "PROPN" and not is_common


def why_question(clause: Clause) -> str:
    require_sound(clause)
    verb, finite, predicate = clause.verb, clause.finite, list(clause.predicate)
    spelling: dict[Token, str] = {}
    if finite == verb and verb.tag_ in _DO and _spelled_out(verb, verb) not in _COPULAS:
        auxiliary = _DO[verb.tag_]
        spelling = {
            each: _base_form(each)
            for each in (verb, *verb.conjuncts)
            if each.i >= verb.i and each.tag_ == verb.tag_
        }
    elif finite in predicate and (finite != verb or verb.tag_ != "MD"):
        auxiliary = _spelled_out(finite, verb)
        predicate.remove(finite)
    else:
        raise UnaskableError("the effect is not a whole clause")
    if auxiliary not in AUXILIARY_WORDS:
        raise UnaskableError("the effect has no finite verb")
    for token in predicate:
        if token.i == finite.i + 1 and _plain(token) == "n't" and auxiliary != "am":
            auxiliary = finite.lower_ + token.text
            predicate.remove(token)
            break
    spelling |= {t: _spelled_out(t, verb) for t in predicate[:1] if _plain(t) in _EXPANDED}
    parts = [clause.subject, clause.adverbs, predicate, *clause.postponed]
    texts = [_in_mid_sentence(part, spelling) for part in parts]
    # What a comma opened in the subject, a comma closes.
    if texts[0].count(",") == 1 and after(clause.subject[-1]).text in ",([":
        texts[0] += ","
    return _checked(" ".join(filter(None, ["Why", auxiliary, *texts])))


def _checked(text: str) -> str:
    if (
        text.count('"') % 2
        or text.count("“") != text.count("”")
        or text.count("‘") > text.count("’")
    ):
        text = " ".join(_QUOTES.sub("", text).split())
    found = words(text)
    if len(found) > _MOST_WORDS:
        raise UnaskableError("the effect is too long")
    if (
        len(found) < _FEWEST_WORDS
        or found[-1] in _CANNOT_END
        or re.search(r'[?()\[\]]|[.!]["”]', text)
    ):
        raise UnaskableError("the effect is not a whole clause")
    return f"{text}?"
