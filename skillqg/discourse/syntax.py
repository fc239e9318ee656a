"""Small questions about a dependency parse, which the rules and the finder share."""

from typing import TYPE_CHECKING

from skillqg.text.phrases import SUBJECTS

if TYPE_CHECKING:
    from spacy.tokens import Token

_FINITE_TAGS = ("VBD", "VBP", "VBZ", "MD")
AUXILIARIES = ("aux", "auxpass")
REPORTING = frozenset("add believe explain guess note say suppose think write".split())
VERBS = ("VERB", "AUX")


def before(token: "Token") -> "Token":
    """The token before or, at the start of the text, the token itself."""
    return token.doc[max(token.i - 1, 0)]


def after(token: "Token") -> "Token":
    return token.doc[min(token.i + 1, len(token.doc) - 1)]


def children(token: "Token", *relations: str) -> list["Token"]:
    return [child for child in token.children if child.dep_ in relations]


def finite_of(verb: "Token") -> "Token | None":
    """The first auxiliary or the verb itself, if that has tense."""
    first = next(iter(children(verb, *AUXILIARIES)), verb)
    return first if first.tag_ in _FINITE_TAGS and first.i <= verb.i else None


def own_subject(verb: "Token") -> "Token | None":
    gerunds = [each for each in children(verb, "csubj", "csubjpass") if each.tag_ == "VBG"]
    found = children(verb, "expl") or children(verb, *SUBJECTS) or gerunds
    # The parser sometimes hangs a passive's subject on its auxiliary.
    found = found or [s for each in children(verb, "auxpass") for s in children(each, *SUBJECTS)]
    return found[-1] if found else None
