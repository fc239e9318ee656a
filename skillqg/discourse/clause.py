"""The parts of the clause that a why-question is about, read off its parse."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from skillqg.discourse.asides import CONNECTIVES, is_aside, is_dash, outside_brackets, phrase
from skillqg.discourse.syntax import (
    AUXILIARIES,
    REPORTING,
    VERBS,
    before,
    children,
    finite_of,
    own_subject,
)
from skillqg.text.phrases import SUBJECTS

if TYPE_CHECKING:
    from spacy.tokens import Token

_RELATIVE_TAGS = ("WDT", "WP", "WP$", "WRB")
_TIMES = frozenset("afterward afterwards ago earlier later today tomorrow tonight".split())
_QUANTIFYING = frozenset("about almost approximately around nearly only over roughly".split())
_CONDITIONS = frozenset("after before if once unless until when whenever".split())
_COMMENTING = frozenset("as despite due with".split())
_COMPLEMENTS = frozenset("acomp attr ccomp dative dobj oprd prt xcomp agent".split())
_BREAKS = (":", ";", "…", "...")
_MOST_FRONTED_WORDS = 12


class UnaskableError(Exception):
    """The clause gives no grammatical question. The message is the reason, for counting."""


@dataclass
class Clause:
    verb: "Token"
    subject_head: "Token"
    subject: list["Token"]
    # The auxiliary or verb that carries the tense.
    finite: "Token"
    # All that follows the subject, the verb among it.
    predicate: list["Token"]
    # Fronted adverbs go after the subject, and fronted phrases to the end.
    adverbs: list["Token"] = field(default_factory=list)
    postponed: list[list["Token"]] = field(default_factory=list)


def _head_of(tokens: Collection["Token"]) -> "Token":
    """The verb that most of the tokens depend on, past any "he said" or "this means"."""
    words = sorted(token for token in tokens if not token.is_punct and not token.is_space)
    tops = [token for token in words if token.head == token or token.head not in tokens]
    if not tops:
        raise UnaskableError("the effect has no finite verb")
    head = max(tops, key=lambda top: sum(each in tokens for each in top.subtree))
    while inner := [
        each for each in children(head, "ccomp", "advcl") if _is_the_point(each) and each in tokens
    ]:
        head = inner[0]
    if head.pos_ not in VERBS:
        raise UnaskableError("the effect has no finite verb")
    return head


def _is_the_point(clause: "Token") -> bool:
    frame, subject = clause.head, own_subject(clause.head)
    framing = subject.lower_ if subject else ""
    if children(frame, "neg"):
        return False
    if clause.left_edge.lower_ == "why":
        return frame.lemma_ == "be" and framing in ("this", "that", "which", "it")
    if clause.dep_ != "ccomp":
        return False
    # The parser hangs a quotation, or the first of two joined sentences, on the verb after it.
    if clause.i < frame.i:
        return finite_of(clause) is not None and not children(clause, "mark")
    if frame.lemma_ == "mean":
        return framing in ("this", "that", "which", "it", "i")
    return frame.lemma_ in REPORTING and framing == "i"


def _subject(verb: "Token") -> tuple["Token", bool]:
    """The subject's head, and whether it is the verb's own and not a neighbouring clause's."""
    own = own_subject(verb)
    if own is None and verb.dep_ == "conj" and verb.head.pos_ in VERBS:
        # "It is hot, so drink water": a command has no subject to borrow.
        partner = finite_of(verb.head)
        if verb.tag_ == "VBP" and finite_of(verb) == verb and (partner or verb).tag_ != "VBP":
            raise UnaskableError("the effect has no subject")
        return _subject(verb.head)[0], False
    if own is None or own.i > verb.i:
        raise UnaskableError("the effect has no subject")
    # Any other relative clause lacks the word that its pronoun stands for.
    if own.tag_ not in _RELATIVE_TAGS and verb.dep_ != "relcl":
        return own, True
    # "Which" after a comma often stands for a whole clause.
    if verb.dep_ == "relcl" and own.lower_ == "who":
        return verb.head, False
    raise UnaskableError("the effect is a relative clause")


def _verb_group(verb: "Token") -> tuple["Token", list["Token"]]:
    """The finite verb, and any auxiliaries borrowed from the verb that this one is joined to."""
    if finite := finite_of(verb):
        return finite, []
    partner = verb.head
    shares = verb.dep_ == "conj" and verb.tag_ == partner.tag_ and own_subject(verb) is None
    if shares and not children(verb, *AUXILIARIES) and not children(partner, "neg"):
        finite = finite_of(partner)
        if finite is not None and finite != partner:
            return finite, children(partner, *AUXILIARIES)
    raise UnaskableError("the effect has no finite verb")


def _goes_on(verb: "Token", conjunct: "Token") -> bool:
    """Whether a joined verb can share the question's subject and auxiliary."""
    plain = not children(conjunct, *AUXILIARIES, *SUBJECTS, "expl", "neg")
    joined_by_and = all(each.lower_ in ("and", "or") for each in children(verb, "cc"))
    alike = conjunct.tag_ == verb.tag_ and "be" not in (verb.lemma_, conjunct.lemma_)
    further = [each for each in children(conjunct, "conj") if each.pos_ in VERBS]
    return plain and joined_by_and and alike and all(_goes_on(conjunct, each) for each in further)


def _place_fronted(part: "Token", tokens: list["Token"], clause: Clause) -> None:
    words = [token for token in tokens if not token.is_punct]
    if not words or part.dep_ in ("cc", "mark", "intj", "nummod", "meta") or part.lower_ == "why":
        return
    if part.dep_ == "advmod" and len(words) <= 2:
        if part.tag_ == "WRB":
            return
        if part.lower_ in _QUANTIFYING and part.i + 1 == clause.subject[0].i:
            clause.subject[:0] = tokens
        elif part.lower_.endswith("ly") or part.lower_ in ("often", "sometimes", "soon"):
            clause.adverbs += [word for word in words if word.lower_ not in CONNECTIVES]
        elif part.lower_ in _TIMES and before(part).lower_ != "or":
            clause.postponed.append(tokens)
    elif part.dep_ == "npadvmod" and part.ent_type_ not in ("DATE", "TIME"):
        # A fronted name is who is spoken to. Any other noun is probably the true subject.
        if part.pos_ != "PROPN":
            raise UnaskableError("the effect is not one plain clause")
    elif part.dep_ in ("prep", "npadvmod", "advmod") and part.pos_ not in ("VERB", "ADJ"):
        if len(words) <= _MOST_FRONTED_WORDS and part.lower_ not in _COMMENTING:
            clause.postponed.append(tokens)
    elif part.dep_ == "advcl" and words[0].lower_ in _CONDITIONS:
        clause.postponed.append(tokens)
    elif part.dep_ not in ("advcl", "prep"):
        raise UnaskableError("the effect is not one plain clause")


def read_clause(effect: Sequence["Token"]) -> Clause:
    within = set(outside_brackets(effect))
    verb = _head_of(within)
    if verb.sent.text.rstrip("\"”' ").endswith("?"):
        raise UnaskableError("the effect is a question")
    head, is_own = _subject(verb)
    finite, borrowed = _verb_group(verb)
    anywhere = set(outside_brackets(list(verb.sent)))
    subject = [each for each in phrase(head, within if is_own else anywhere) if each.i < verb.i]
    if not is_own:
        subject = [each for each in subject if not verb.is_ancestor(each)]
    if not subject or subject[-1].i > finite.i:
        raise UnaskableError("the effect has no subject")
    clause = Clause(verb, head, subject, finite, [*borrowed, verb])
    conjuncts = children(verb, "conj")
    goes_on = bool(conjuncts) and all(_goes_on(verb, each) and each in within for each in conjuncts)
    for part in verb.children:
        tokens = list(phrase(part, within))
        is_fronted = part.i < head.i or (
            not is_own and part.i < verb.i and part.dep_ not in (*AUXILIARIES, "neg", "advmod")
        )
        if part in (head, own_subject(verb)) or (
            is_aside(part) and not (is_fronted and part.dep_ == "advcl")
        ):
            continue
        if part.dep_ in _COMPLEMENTS and part not in effect and part.i > verb.i:
            raise UnaskableError("the effect is not a whole clause")
        if is_fronted:
            _place_fronted(part, tokens, clause)
        elif part.dep_ in SUBJECTS and head.dep_ != "expl":
            raise UnaskableError("the effect is not one plain clause")
        elif goes_on or part.dep_ not in ("conj", "cc"):
            clause.predicate += tokens
    clause.predicate = _up_to_a_break(sorted(set(clause.predicate) - set(subject)), verb, within)
    return clause


def _up_to_a_break(
    tokens: list["Token"], verb: "Token", within: Collection["Token"]
) -> list["Token"]:
    """Up to the first colon, dash or long aside after the verb."""
    for place, token in enumerate(tokens[1:], 1):
        skipped = [each for each in verb.doc[tokens[place - 1].i + 1 : token.i] if each in within]
        after_aside = any(each.pos_ in ("VERB", "NOUN") for each in skipped) and len(skipped) > 4
        if token.i > verb.i and (after_aside or token.text in _BREAKS or is_dash(token)):
            if any(each.dep_ in _COMPLEMENTS and each.head.i < token.i for each in tokens[place:]):
                raise UnaskableError("the effect is not one plain clause")
            return tokens[:place]
    return tokens
