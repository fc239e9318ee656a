"""The parts of the clause that a why-question is about, read off its parse."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from skillqg.text.phrases import SUBJECTS

if TYPE_CHECKING:
    from spacy.tokens import Token

FINITE_TAGS = ("VBD", "VBP", "VBZ", "MD")
AUXILIARIES = ("aux", "auxpass")
_RELATIVE_TAGS = ("WDT", "WP", "WP$", "WRB")
# Words that tie a clause to its neighbours, and mean nothing in a question.
_CONNECTIVES = frozenset(
    """accordingly actually additionally again also anyway basically besides consequently finally
    furthermore hence however indeed instead like likewise maybe meanwhile moreover nevertheless
    nonetheless obviously overall perhaps rather similarly so subsequently then thereby therefore
    thus too ultimately unfortunately fortunately yet firstly secondly
    thirdly lastly""".split()
) | frozenset(
    "as a result,as a consequence,as such,after all,because of this,because of that,due to this,"
    "for example,for instance,for this reason,for that reason,in addition,in fact,in turn,"
    "in other words,in short,in contrast,of course,on the other hand,at least,"
    "in my opinion,in my view,in general,in particular,for those reasons,for these reasons".split(
        ","
    )
)
_ALSO_CONTENT = frozenset("again instead like rather so similarly yet".split())
_TIMES = frozenset("afterward afterwards ago earlier later today tomorrow tonight".split())
_QUANTIFYING = frozenset("about almost approximately around nearly only over roughly".split())
_CONDITIONS = frozenset("after as before if once unless until when whenever while".split())
REPORTING = frozenset("add believe explain guess note say suppose think write".split())
_COMPLEMENTS = frozenset("acomp attr ccomp dative dobj oprd prt xcomp agent".split())
_BREAKS = (":", ";", "…", "...")
_CLOSERS = {"(": ")", "[": "]"}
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


def _children(token: "Token", *relations: str) -> list["Token"]:
    return [child for child in token.children if child.dep_ in relations]


def finite_of(verb: "Token") -> "Token | None":
    """The first auxiliary or the verb itself, if that has tense."""
    first = next(iter(_children(verb, *AUXILIARIES)), verb)
    return first if first.tag_ in FINITE_TAGS and first.i <= verb.i else None


def own_subject(verb: "Token") -> "Token | None":
    gerunds = [each for each in _children(verb, "csubj", "csubjpass") if each.tag_ == "VBG"]
    found = _children(verb, "expl") or _children(verb, *SUBJECTS) or gerunds
    # The parser sometimes hangs a passive's subject on its auxiliary.
    found = found or [s for each in _children(verb, "auxpass") for s in _children(each, *SUBJECTS)]
    return found[-1] if found else None


def _after_comma(token: "Token") -> bool:
    first = token.left_edge
    return first.text == "," or (first.i > 0 and first.nbor(-1).text == ",")


def _is_aside(token: "Token") -> bool:
    if token.dep_ in ("parataxis", "intj"):
        return True
    if token.dep_ in ("advmod", "prep") and _is_connective(token):
        # After the verb, as in "did so" and "tried again", some of them are part of the event.
        means_more = token.i > token.head.i and token.lower_ in _ALSO_CONTENT
        return token.head.pos_ in ("VERB", "AUX") and (_after_comma(token) or not means_more)
    if token.dep_ == "ccomp" and token.i > token.head.i:
        return _after_comma(token) and token.head.lemma_ not in REPORTING
    # A reason would give the answer away.
    if token.dep_ == "advcl" and token.left_edge.lower_ in ("because", "so"):
        return True
    if token.dep_ == "prep":
        return token.lower_ in ("including", "with", "as") and _after_comma(token)
    # A list is often parsed as a chain of appositions.
    listed = token.dep_ == "appos" and _children(token, "conj", "appos", "cc")
    return token.dep_ in ("relcl", "acl", "advcl", "appos") and _after_comma(token) and not listed


def _is_connective(token: "Token") -> bool:
    return " ".join(each.lower_ for each in token.subtree if not each.is_punct) in _CONNECTIVES


def _phrase(token: "Token", within: Collection["Token"]) -> Iterator["Token"]:
    """The token and what depends on it, in order and without asides."""
    for part in sorted([token, *token.children]):
        if part == token:
            yield from [token] if token in within else []
        elif not _is_aside(part):
            yield from _phrase(part, within)


def _outside_brackets(tokens: Sequence["Token"]) -> Iterator["Token"]:
    """Two dashes are brackets too."""
    dashes = [token.text for token in tokens if _is_dash(token)]
    closers = _CLOSERS | {dash: dash for dash in dashes if dashes.count(dash) == 2}
    closer = None
    for token in tokens:
        mark = token.text if token.text not in dashes or _is_dash(token) else ""
        if closer is None and mark not in closers:
            yield token
        closer = None if mark == closer else closer or closers.get(mark)


def _is_dash(token: "Token") -> bool:
    return token.text in ("—", "--") or (token.text in ("–", "-") and bool(token.whitespace_))


def _head_of(tokens: Collection["Token"]) -> "Token":
    """The verb that most of the tokens depend on, past any "he said" or "this means"."""
    words = [token for token in tokens if not token.is_punct and not token.is_space]
    tops = [token for token in words if token.head == token or token.head not in tokens]
    if not tops:
        raise UnaskableError("the effect has no finite verb")
    head = max(tops, key=lambda top: sum(each in tokens for each in top.subtree))
    while inner := [
        each for each in _children(head, "ccomp", "advcl") if _is_the_point(each) and each in tokens
    ]:
        head = inner[0]
    if head.pos_ not in ("VERB", "AUX"):
        raise UnaskableError("the effect has no finite verb")
    return head


def _is_the_point(clause: "Token") -> bool:
    frame, subject = clause.head, own_subject(clause.head)
    framing = subject.lower_ if subject else ""
    if _children(frame, "neg"):
        return False
    if clause.left_edge.lower_ == "why":
        return frame.lemma_ == "be" and framing in ("this", "that", "which", "it")
    if clause.dep_ != "ccomp":
        return False
    # The parser hangs a quotation, or the first of two joined sentences, on the verb after it.
    if clause.i < frame.i:
        return finite_of(clause) is not None and not _children(clause, "mark")
    if frame.lemma_ == "mean":
        return framing in ("this", "that", "which", "it", "i")
    return frame.lemma_ in REPORTING and framing == "i"


def _subject(verb: "Token") -> tuple["Token", bool]:
    """The subject's head, and whether it is the verb's own and not a neighbouring clause's."""
    own = own_subject(verb)
    if own is None and verb.dep_ == "conj" and verb.head.pos_ in ("VERB", "AUX"):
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
    if shares and not _children(verb, *AUXILIARIES) and not _children(partner, "neg"):
        finite = finite_of(partner)
        if finite is not None and finite != partner:
            return finite, _children(partner, *AUXILIARIES)
    raise UnaskableError("the effect has no finite verb")


def _goes_on(verb: "Token", conjunct: "Token") -> bool:
    """Whether a joined verb can share the question's subject and auxiliary."""
    plain = not _children(conjunct, *AUXILIARIES, *SUBJECTS, "expl", "neg")
    joined_by_and = all(each.lower_ in ("and", "or") for each in _children(verb, "cc"))
    alike = conjunct.tag_ == verb.tag_ and "be" not in (verb.lemma_, conjunct.lemma_)
    further = [each for each in _children(conjunct, "conj") if each.pos_ in ("VERB", "AUX")]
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
            clause.adverbs += [word for word in words if word.lower_ not in _CONNECTIVES]
        elif part.lower_ in _TIMES and not (part.i and part.nbor(-1).lower_ == "or"):
            clause.postponed.append(tokens)
    elif part.dep_ == "npadvmod" and part.ent_type_ not in ("DATE", "TIME"):
        # A fronted name is who is spoken to. Any other noun is probably the true subject.
        if part.pos_ != "PROPN":
            raise UnaskableError("the effect is not one plain clause")
    elif part.dep_ in ("prep", "npadvmod", "advmod") and part.pos_ not in ("VERB", "ADJ"):
        if len(words) <= _MOST_FRONTED_WORDS and part.lower_ not in (
            "as",
            "with",
            "despite",
            "due",
        ):
            clause.postponed.append(tokens)
    elif part.dep_ == "advcl" and words[0].lower_ in _CONDITIONS - {"as", "while"}:
        clause.postponed.append(tokens)
    elif part.dep_ not in ("advcl", "prep"):
        raise UnaskableError("the effect is not one plain clause")


def read_clause(effect: Sequence["Token"]) -> Clause:
    within = set(_outside_brackets(effect))
    verb = _head_of(within)
    if verb.sent.text.rstrip("\"”' ").endswith("?"):
        raise UnaskableError("the effect is a question")
    head, is_own = _subject(verb)
    finite, borrowed = _verb_group(verb)
    anywhere = set(_outside_brackets(list(verb.sent)))
    subject = [each for each in _phrase(head, within if is_own else anywhere) if each.i < verb.i]
    if not is_own:
        subject = [each for each in subject if not verb.is_ancestor(each)]
    if not subject or subject[-1].i > finite.i:
        raise UnaskableError("the effect has no subject")
    clause = Clause(verb, head, subject, finite, [*borrowed, verb])
    conjuncts = _children(verb, "conj")
    goes_on = bool(conjuncts) and all(_goes_on(verb, each) and each in within for each in conjuncts)
    for part in verb.children:
        tokens = list(_phrase(part, within))
        is_fronted = part.i < head.i or (
            not is_own and part.i < verb.i and part.dep_ not in (*AUXILIARIES, "neg", "advmod")
        )
        if part in (head, own_subject(verb)) or (
            _is_aside(part) and not (is_fronted and part.dep_ == "advcl")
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
        if token.i > verb.i and (after_aside or token.text in _BREAKS or _is_dash(token)):
            if any(each.dep_ in _COMPLEMENTS and each.head.i < token.i for each in tokens[place:]):
                raise UnaskableError("the effect is not one plain clause")
            return tokens[:place]
    return tokens
