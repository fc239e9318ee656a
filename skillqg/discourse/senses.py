"""Telling causal "since", "as" and "so" from those of time, manner and purpose."""

from typing import TYPE_CHECKING

from skillqg.discourse.syntax import AUXILIARIES, after, before, children, finite_of

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

# A state is rarely a moment in time, so after "as" or "since" it is nearly always a reason.
_STATES = frozenset(
    """allow be believe belong consider consist contain cost depend enable feel have help include
    involve know lack like make mean need offer own prefer provide rely remain represent require
    seem tend want wish""".split()
)
_TELLING = frozenset("call put remind show teach tell".split())
_COMPLEMENTS = ("acomp", "attr", "ccomp", "dobj", "oprd", "xcomp")
_NOT_BEFORE_CAUSAL_AS = frozenset("just even such so much soon long far well same".split())
_ABILITY = frozenset("can ca could may might".split())


def _auxiliaries(verb: "Token") -> set[str]:
    return {each.lemma_ for each in children(verb, *AUXILIARIES)}


def since_is_causal(since: "Token") -> bool:
    """In time, "since" has a simple past after it and a perfect or a span of time before it."""
    verb, main = since.head, since.head.head
    finite = finite_of(verb)
    if before(since).lower_ in ("ever", "long") or finite is None:
        return False
    if finite.tag_ != "VBD" or children(verb, "neg"):
        return True
    is_state = verb.lemma_ in _STATES or "have" in _auxiliaries(verb) or verb.tag_ == "VBG"
    is_span = before(since).ent_type_ in ("DATE", "TIME")
    in_perfect = any("have" in _auxiliaries(each) for each in (main, *main.ancestors))
    in_past = (tense := finite_of(main)) is not None and tense.tag_ == "VBD"
    set_off = since.is_sent_start or before(since).lower_ == ","
    return not (is_span or in_perfect) and (is_state or (in_past and set_off))


def as_is_causal(word: "Token") -> bool:
    verb = word.head
    finite = finite_of(verb)
    following = after(word).lower_
    compares = any(each.lower_ == "as" for each in word.doc[max(word.i - 4, 0) : word.i])
    if finite is None or verb.dep_ != "advcl" or compares or following in ("if", "though"):
        return False
    if before(word).lower_ in _NOT_BEFORE_CAUSAL_AS or finite.i < word.i + 2:
        return False
    if children(verb, "neg"):
        return True
    # "As we know" and "as it is in Rome" leave out what the main clause says.
    if verb.lemma_ in _TELLING and not children(verb, "ccomp"):
        return False
    if not children(verb, *_COMPLEMENTS, "expl"):
        return False
    if verb.tag_ == "VBG":
        return False
    # After a comma, a general truth is a reason too.
    general = finite.tag_ in ("VBZ", "VBP") and before(word).lower_ == ","
    return verb.lemma_ in _STATES or finite.tag_ == "MD" or "have" in _auxiliaries(verb) or general


def so_gives_purpose(connective: "Span", verb: "Token") -> bool:
    """In "so we could see", the clause is the goal of the one before it, and not its result."""
    finite, has_that = finite_of(verb), len(connective) > 1
    if finite is None or connective.start == connective.sent.start:
        return False
    if before(connective[0]).is_punct or before(connective[0]).lower_ == "and":
        return has_that and finite.lower_ in _ABILITY
    return finite.tag_ == "MD" or (has_that and finite.tag_ != "VBD")
