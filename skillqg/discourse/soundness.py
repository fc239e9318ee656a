"""Signs that a clause was misparsed, or was not grammatical to begin with."""

import re
from itertools import pairwise

from skillqg.discourse.clause import REPORTING, Clause, UnaskableError, finite_of, own_subject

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
_DISFLUENT = re.compile(r"\b(?:u[hm]|er)\b|\w- |--|\.\.\.|…", re.IGNORECASE)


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
                quoted = token.head.nbor().text in (",", ":")
                if quoted or token.head.lemma_ not in _BRIDGING:
                    return True
    return False


def _is_broken(clause: Clause) -> bool:
    verb, last = clause.verb, clause.predicate[-1]
    before_verb = (each for each in clause.predicate if each.i < verb.i)
    return (
        clause.subject[0].dep_ in ("prep", "cc", "mark")
        or any(each.dep_ in ("cc", "prep") and each.head == verb for each in before_verb)
        or any(child.dep_ == "mark" and child.lower_ in _SUBORDINATORS for child in verb.children)
        or (last == verb and verb.lemma_ in REPORTING)
    )


def require_sound(clause: Clause) -> None:
    tokens = [*clause.subject, *clause.predicate]
    stutters = any(a.is_alpha and a.lower_ == b.lower_ != "had" for a, b in pairwise(tokens))
    if stutters or _DISFLUENT.search("".join(token.text_with_ws for token in tokens)):
        raise UnaskableError("the effect is not fluent")
    if _disagrees(clause):
        raise UnaskableError("the subject and the verb disagree")
    if _runs_on(clause) or _is_broken(clause):
        raise UnaskableError("the effect is not one plain clause")
    words = [token for token in clause.predicate if not token.is_punct]
    if words[-1].dep_ == "prep":
        raise UnaskableError("the effect is not a whole clause")
