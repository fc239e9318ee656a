"""Finding explicit causal relations in plain text, from connectives and the parse."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from skillqg.discourse.relations import Relation, Signal, Spans
from skillqg.discourse.senses import as_is_causal, since_is_causal, so_gives_purpose
from skillqg.discourse.syntax import AUXILIARIES, VERBS, before, finite_of, own_subject
from skillqg.models.parser import parse
from skillqg.records import Passage
from skillqg.text.sentences import Span

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token
    from spacy.tokens import Span as Phrase

Tokens = set["Token"]
_LINE_BREAKS = str.maketrans("\n\r\t", "   ")
# After these, a reason is denied or is only one of a choice.
_DOUBTING = frozenset("not n't n’t just or whether only".split())


class _Sides(NamedTuple):
    effect: Tokens
    cause: Tokens


def _following(connective: "Phrase", head: "Token") -> Tokens:
    return {token for token in head.subtree if token.i >= connective.end}


def _before_next_clause(tokens: Tokens) -> Tokens:
    """For a phrase without a subject, to which the parser has attached a whole clause."""
    joined_on = [
        subject.left_edge.i
        for token in tokens
        if token.dep_ in ("conj", "ccomp", "appos")
        if (subject := token if token.dep_ == "appos" else own_subject(token)) is not None
        if before(subject.left_edge).lower_ in (",", "and", "but")
    ]
    return {token for token in tokens if token.i < min(joined_on, default=token.i + 1)}


def _previous_sentence(token: "Token") -> Tokens:
    start = token.sent.start
    previous = token.doc[start - 1].sent if start else None
    if previous is None or previous.text.rstrip("\"”'’ \n").endswith("?"):
        return set()
    return set(previous)


def _clause_above(token: "Token") -> "Token | None":
    """The nearest verb with a tense, unless a noun lies between."""
    for ancestor in token.ancestors:
        if ancestor.pos_ in VERBS and (finite_of(ancestor) or ancestor.dep_ == "conj"):
            return ancestor
        if ancestor.dep_ in ("acl", "relcl"):
            break
    return None


def _effect_of(reason: "Token", connective: "Phrase") -> Tokens:
    """The clause that `reason` modifies, on the side where its verb is."""
    verb = _clause_above(reason)
    if verb is None or before(connective[0]).lower_ in _DOUBTING:
        return set()
    subject = own_subject(verb)
    between = verb.doc[verb.i + 1 : reason.left_edge.i]
    bare = all(each.pos_ in ("ADV", "ADP") or each.lower_ in ("large", "part") for each in between)
    if verb.lemma_ == "be" and bare and verb.i < reason.i:
        # "This is because ..." explains the sentence before.
        refers_back = subject is not None and subject.lower_ in ("this", "that")
        return _previous_sentence(verb) if refers_back and verb.dep_ == "ROOT" else set()
    rest = set(verb.subtree) - set(reason.subtree) - set(connective)
    if verb.i < reason.i:
        return {token for token in rest if token.i < reason.left_edge.i}
    return {token for token in rest if token.i > reason.right_edge.i}


def _subordinate(connective: "Phrase", is_causal: Callable[["Token"], bool]) -> _Sides | None:
    word = connective[0]
    reason = word.head
    if word.dep_ != "mark" or own_subject(reason) is None or not is_causal(word):
        return None
    return _Sides(_effect_of(reason, connective), _following(connective, reason))


def _prepositional(connective: "Phrase") -> _Sides | None:
    objects = [
        c
        for word in connective
        for c in word.rights
        if c.dep_ in ("pobj", "pcomp") and c.i >= connective.end
    ]
    if not objects:
        return None
    if objects[0].lower_ in ("this", "that", "which"):
        return _consequence(connective.doc[connective.start : objects[0].i + 1])
    top = connective.root
    if top.head.pos_ in ("NOUN", "PROPN") or top.dep_ == "acomp":
        return None
    return _Sides(_effect_of(top, connective), _before_next_clause(_following(connective, top)))


def _purpose(connective: "Phrase") -> _Sides | None:
    """The goal is the answer, together with the words that make it one."""
    goal = connective[-1].head
    top = connective[0] if connective[0].is_ancestor(goal) else goal
    if goal.i < connective.end:
        return None
    return _Sides(
        _effect_of(top, connective),
        _before_next_clause(_following(connective, goal)) | set(connective),
    )


def _verb_of_consequence(connective: "Phrase") -> "Token | None":
    above = next((each for each in connective.root.ancestors if each.pos_ in VERBS), None)
    # Only a copula comes before its connective, as in "it is therefore".
    if above and above.i >= connective.start - 2 * (above.lemma_ == "be"):
        return above
    rest = connective.doc[connective.end : connective.sent.end]
    return next(
        (each for each in rest if each.pos_ in VERBS and each.dep_ not in AUXILIARIES), None
    )


def _consequence(connective: "Phrase") -> _Sides | None:
    """The connective is in the effect's clause, and the cause is the clause or sentence before."""
    sentence, verb = connective.sent, _verb_of_consequence(connective)
    if verb is None:
        return None
    subject = own_subject(verb)
    start = min(
        connective.start, (subject.left_edge if subject else verb).i, (finite_of(verb) or verb).i
    )
    effect = {token for token in verb.subtree if token.i >= start}
    earlier = list(sentence.doc[sentence.start : start])
    if not any(token.pos_ in VERBS for token in earlier):
        return _Sides(effect | set(earlier), _previous_sentence(verb))
    while earlier and (earlier[-1].is_punct or earlier[-1].pos_ == "CCONJ"):
        earlier.pop()
    last_break = max((token.i for token in earlier if token.text in (";", ":")), default=-1)
    return _Sides(effect, {token for token in earlier if token.i > last_break})


def _so(connective: "Phrase") -> _Sides | None:
    word, verb = connective[0], connective[0].head
    subject, finite = own_subject(verb), finite_of(verb)
    if not (verb.pos_ in VERBS and subject and finite and word.i < subject.i < finite.i):
        return None
    if so_gives_purpose(connective, verb):
        return _Sides(_effect_of(verb, connective), _following(connective, verb) | set(connective))
    joins = before(word).is_punct or before(word).lower_ == "and" or len(connective) > 1
    # Opening a sentence, "so" is as often a mere "well".
    if word.is_sent_start or before(word).is_quote or not joins:
        return None
    sides = _consequence(connective)
    return sides and _Sides(sides.effect - set(connective), sides.cause)


def _adverb(connective: "Phrase") -> _Sides | None:
    following = connective.doc[connective.end : connective.end + 1].text
    verb = connective[0].head
    # After its verb, "thus" is a manner, and "therefore" may lead into a clause that is no effect.
    late = verb.i < connective.start and (connective.text == "thus" or following == ",")
    return None if following == "far" or late else _consequence(connective)


# Longest first, so that "as a result of" is not taken for "as".
_CONNECTIVES: dict[str, Callable[["Phrase"], _Sides | None]] = {
    "as a result of": _prepositional,
    "as a consequence": _consequence,
    "as a result": _consequence,
    "in order to": _purpose,
    "because of": _prepositional,
    "due to": _prepositional,
    "owing to": _prepositional,
    "so that": _so,
    "because": lambda connective: _subordinate(connective, lambda _: True),
    "since": lambda connective: _subordinate(connective, since_is_causal),
    "as": lambda connective: _subordinate(connective, as_is_causal),
    "so": _so,
    "therefore": _adverb,
    "thus": _adverb,
    "consequently": _adverb,
}
_OPENERS = frozenset(phrase.split()[0] for phrase in _CONNECTIVES)


def _spans(tokens: Iterable["Token"]) -> Spans:
    spans: list[Span] = []
    previous = None
    for token in sorted(tokens):
        start = spans.pop().start if previous == token.i - 1 else token.idx
        spans.append(Span(start, token.idx + len(token)))
        previous = token.i
    return tuple(spans)


def _relations_in(passage: Passage, document: "Doc") -> Iterator[Relation]:
    for token in document:
        for phrase, sides_of in _CONNECTIVES.items() if token.lower_ in _OPENERS else ():
            connective = document[token.i : token.i + len(phrase.split())]
            if connective.text.lower() == phrase:
                if (sides := sides_of(connective)) and all(sides):
                    effect, cause = map(_spans, sides)
                    yield Relation(passage, effect, cause, _spans(connective), Signal.EXPLICIT)
                break


def find_relations(passages: Sequence[Passage]) -> list[Relation]:
    # The parser takes a line break for a word. A space in its place keeps the offsets.
    documents = parse([passage.text.translate(_LINE_BREAKS) for passage in passages])
    return [each for pair in zip(passages, documents, strict=True) for each in _relations_in(*pair)]
