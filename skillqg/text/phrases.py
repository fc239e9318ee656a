"""Entities, characters, places, feelings and events, read off a dependency parse."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from skillqg.text.words import stem, stems

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

SUBJECTS = ("nsubj", "nsubjpass")
_ACTOR_LABELS = ("PERSON", "ORG", "NORP", "GPE")
# Bare numbers and ordinals make answers such as "one" and "first".
_VAGUE_LABELS = ("CARDINAL", "ORDINAL")
_PLACE_PREPOSITIONS = frozenset("at behind beneath in inside into near through under".split())
_EVENT_PARTS = frozenset("acomp agent attr aux auxpass dative dobj neg oprd prep prt xcomp".split())
_ASIDES = ("relcl", "advcl", "appos", "parataxis", "mark")
_FEELINGS = frozenset(
    stems(
        """afraid alarmed amazed angry annoyed anxious ashamed astonished bored calm cheerful
        confident confused content curious delighted desperate disappointed disgusted eager
        embarrassed envious excited frightened furious glad grateful grieved happy hopeful horrified
        impatient jealous joyful lonely miserable nervous overjoyed pleased proud puzzled relieved
        sad satisfied scared shocked sorrowful sorry surprised terrified thankful troubled uneasy
        unhappy upset vexed worried"""
    )
)


def _by_frequency(spans: Iterable["Span"]) -> list[str]:
    """Distinct phrases, the most often mentioned first, each as it is first written."""
    first: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for span in spans:
        key = span.root.lower_
        article = span[0].pos_ == "DET"
        text = " ".join(span.text.split())
        first.setdefault(key, text[0].lower() + text[1:] if article else text)
        counts[key] += 1
    return [first[key] for key, _ in counts.most_common()]


def _noun_phrases(document: "Doc") -> Iterator["Span"]:
    """Those that name their referent without the help of a pronoun."""
    for chunk in document.noun_chunks:
        if chunk.root.pos_ != "PRON" and chunk[0].tag_ != "PRP$" and chunk[0].is_alpha:
            yield chunk


def _characters(document: "Doc") -> list["Span"]:
    return [
        chunk
        for chunk in _noun_phrases(document)
        if chunk.root.dep_ == "nsubj" and chunk.root.head.pos_ == "VERB"
    ]


def participants(document: "Doc") -> list[str]:
    """Who or what acts in the text: named entities, and the nameless characters of tales."""
    named = [entity for entity in document.ents if entity.label_ in _ACTOR_LABELS]
    return _by_frequency(_characters(document) + named)


def entities(document: "Doc") -> list[str]:
    """Named entities, characters and places."""
    named = [entity for entity in document.ents if entity.label_ not in _VAGUE_LABELS]
    places = [
        chunk
        for chunk in _noun_phrases(document)
        if chunk.root.dep_ == "pobj" and chunk.root.head.lower_ in _PLACE_PREPOSITIONS
    ]
    return _by_frequency(_characters(document) + named + places)


def feelings(document: "Doc") -> list[str]:
    return _by_frequency(
        document[token.i : token.i + 1]
        for token in document
        if token.tag_ in ("JJ", "VBN")
        and not any(child.dep_ == "neg" for child in (*token.children, *token.head.children))
        and (
            stem(token.lower_) in _FEELINGS or (token.dep_, token.head.lemma_) == ("acomp", "feel")
        )
    )


def subject_of(verb: "Token") -> "Token | None":
    """A verb's own subject, or that of the verb that it is joined to."""
    own = next((child for child in verb.children if child.dep_ in SUBJECTS), None)
    return subject_of(verb.head) if own is None and verb.dep_ == "conj" else own


def _core(token: "Token") -> Iterator["Token"]:
    """The token's phrase, without the clauses that only comment on it."""
    yield token
    for child in token.children:
        if child.dep_ not in _ASIDES:
            yield from _core(child)


def events(document: "Doc") -> list[str]:
    """Each verb with its subject and objects, as a sentence."""
    found = []
    for verb in document:
        subject = subject_of(verb) if verb.pos_ in ("VERB", "AUX") else None
        parts = [child for child in verb.children if child.dep_ in _EVENT_PARTS]
        if subject is None or subject.tag_ in ("WP", "WDT") or subject.lower_ == "you":
            continue
        if verb.dep_ != "relcl" and verb.lemma_ != "say" and any(p.i > verb.i for p in parts):
            # A fronted phrase sets the scene, and is no part of the event.
            kept = [part for part in parts if part.i > subject.i]
            tokens = {verb, *(each for part in (subject, *kept) for each in _core(part))}
            found.append(joined(sorted(_without_stray_marks(tokens))))
    return list(dict.fromkeys(found))


def _without_stray_marks(tokens: set["Token"]) -> Iterator["Token"]:
    """Commas and brackets go with the words that they set off."""
    places = {token.i for token in tokens}
    return (t for t in tokens if not t.is_punct or {t.i - 1, t.i + 1} <= places)


def joined(tokens: Iterable["Token"], spelling: Mapping["Token", str] | None = None) -> str:
    """The tokens as text, spaced as in the source wherever they were neighbours."""
    text, previous = "", None
    for token in tokens:
        if previous is not None:
            adjacent = previous.i + 1 == token.i
            closing = token.tag_ == "POS" or (token.is_punct and token.tag_ != "``")
            text += previous.whitespace_ if adjacent else "" if closing else " "
        text, previous = text + (spelling or {}).get(token, token.text), token
    return " ".join(text.split())
