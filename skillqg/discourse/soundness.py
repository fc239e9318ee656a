"""Signs that a clause was misparsed, or was not grammatical to begin with."""

import re
from itertools import pairwise

from lemminflect import getLemma

from skillqg.discourse.clause import Clause, UnaskableError
from skillqg.discourse.syntax import REPORTING, after, before, children, finite_of, own_subject

# Verbs that take a clause without "that". After others, such a clause is a run-on.
_BRIDGING = REPORTING | frozenset(
    """agree argue assume be claim conclude decide ensure expect fear feel find hear hope imagine
    insist know learn make mean notice prove realise realize remember see seem show suggest tell
    understand wish""".split()
)
_SUBORDINATORS = frozenset("although if though unless whereas whether while".split())
_QUANTITIES = frozenset(
    """% couple dozen fraction group half handful lot majority minority number percent plenty
    proportion quarter range rest series staff team third total variety""".split()
)
_SINGULAR_PRONOUNS = ("he", "she", "it", "this")
_DISFLUENT = re.compile(r"\b(?:u[hm]|er|yeah)\b|\w- |[a-z]-I\b|--|\||\.\.\.|…", re.IGNORECASE)


def _disagrees(clause: Clause) -> bool:
    head, finite = clause.subject_head, clause.finite
    joined = any(child.lower_ == "and" for child in head.children)
    if head.dep_ == "expl" or head.lower_ in _QUANTITIES:
        return False
    if finite.tag_ == "VBZ" or finite.lower_ == "was":
        return head.tag_ == "NNS" or (joined and head.pos_ != "PROPN")
    if finite.tag_ == "VBP" or finite.lower_ == "were":
        # "He put" is a past that the tagger takes for a present.
        return not joined and (head.tag_ in ("NN", "NNP") or head.lower_ in _SINGULAR_PRONOUNS)
    return False


def _runs_on(clause: Clause) -> bool:
    for token in clause.predicate:
        introduced = token.left_edge.pos_ == "SCONJ" or token.left_edge.tag_.startswith("W")
        if token != clause.verb and own_subject(token) and finite_of(token) and not introduced:
            if token.dep_ in ("advcl", "dep", "parataxis"):
                return True
            if token.dep_ == "ccomp" and token.head.pos_ == "VERB":
                quoted = after(token.head).text in (",", ":")
                if quoted or token.head.lemma_ not in _BRIDGING:
                    return True
    return False


def _subject_is_misparsed(clause: Clause) -> bool:
    verb, first = clause.verb, clause.subject[0]
    borrowed = own_subject(verb) is None and clause.subject[-1].i < verb.i - 1
    return (
        first.dep_ in ("prep", "cc", "mark")
        or before(first).pos_ == "ADP"
        # "After 211 became the capital"
        or (first.like_num and before(first).pos_ == "SCONJ")
        # A noun straight before the verb is the true subject.
        or (borrowed and before(verb).pos_ in ("NOUN", "PROPN"))
    )


def _verb_is_misparsed(clause: Clause) -> bool:
    verb, predicate = clause.verb, clause.predicate
    bases = getLemma(verb.lower_, "VERB") or [verb.lower_]
    return (
        # A past, such as "mistook", that is tagged as a present.
        (verb.tag_ == "VBP" and verb.lemma_ not in ("be", "have") and verb.lower_ not in bases)
        or any(mark.lower_ in _SUBORDINATORS for mark in children(verb, "mark"))
        or any(each.i < verb.i and each in predicate for each in children(verb, "cc", "prep"))
        # A verb joined to a noun would keep its tense after "did".
        or any(
            each.dep_ == "conj" and each.pos_ == "VERB" and each.head.pos_ in ("NOUN", "PROPN")
            for each in predicate
        )
    )


def _is_cut_off(clause: Clause) -> bool:
    words = [token for token in clause.predicate if not token.is_punct]
    last = words[-1]
    return (
        last.dep_ == "prep"
        or (last == clause.verb and last.lemma_ in (*REPORTING, "be", "do", "have"))
        or (last.dep_ == "xcomp" and last.lemma_ in REPORTING)
        or (last != clause.verb and last.head.i > last.i)
    )


def require_sound(clause: Clause) -> None:
    """A wrong question costs more than a missing one."""
    first, last = clause.subject[0], clause.predicate[-1]
    # With what was left out of it, and what comes straight after.
    source = first.doc[first.i : last.i + 2]
    stutters = any(a.is_alpha and a.lower_ == b.lower_ != "had" for a, b in pairwise(source))
    if stutters or _DISFLUENT.search(source.text):
        raise UnaskableError("the effect is not fluent")
    if _disagrees(clause):
        raise UnaskableError("the subject and the verb disagree")
    if _runs_on(clause) or _subject_is_misparsed(clause) or _verb_is_misparsed(clause):
        raise UnaskableError("the effect is not one plain clause")
    if _is_cut_off(clause):
        raise UnaskableError("the effect is not a whole clause")
