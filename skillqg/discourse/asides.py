"""What a question leaves out of its clause: connectives, comments and brackets."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from skillqg.discourse.syntax import REPORTING, VERBS, before, children

if TYPE_CHECKING:
    from spacy.tokens import Token

# Words that tie a clause to its neighbours, and mean nothing in a question.
CONNECTIVES = frozenset(
    phrase.replace("_", " ")
    for phrase in """accordingly actually additionally after_all again also anyway as_a_consequence
    as_a_result as_such at_least basically because_of_that because_of_this besides consequently
    due_to_this finally firstly for_example for_instance for_that_reason for_these_reasons
    for_this_reason for_those_reasons fortunately furthermore hence however in_addition in_contrast
    in_fact in_general in_my_opinion in_my_view in_other_words in_particular in_short in_turn indeed
    instead lastly like likewise maybe meanwhile moreover nevertheless nonetheless obviously
    of_course on_the_other_hand overall perhaps rather secondly similarly so subsequently then
    thereby therefore thirdly thus too ultimately unfortunately yet""".split()
)
_ALSO_CONTENT = frozenset("again instead like rather so similarly yet".split())
_CLOSERS = {"(": ")", "[": "]"}


def _after_comma(token: "Token") -> bool:
    return "," in (token.left_edge.text, before(token.left_edge).text)


def is_aside(token: "Token") -> bool:
    if token.dep_ in ("parataxis", "intj"):
        return True
    if token.dep_ in ("advmod", "prep") and _is_connective(token):
        # After the verb, as in "did so" and "tried again", some of them are part of the event.
        means_more = token.i > token.head.i and token.lower_ in _ALSO_CONTENT
        return token.head.pos_ in VERBS and (_after_comma(token) or not means_more)
    if token.dep_ == "ccomp" and token.i > token.head.i:
        return _after_comma(token) and token.head.lemma_ not in REPORTING
    # A reason would give the answer away.
    if token.dep_ == "advcl" and token.left_edge.lower_ in ("because", "so"):
        return True
    if token.dep_ == "prep":
        return token.lower_ in ("including", "with", "as") and _after_comma(token)
    # A list is often parsed as a chain of appositions.
    listed = token.dep_ == "appos" and children(token, "conj", "appos", "cc")
    return token.dep_ in ("relcl", "acl", "advcl", "appos") and _after_comma(token) and not listed


def _is_connective(token: "Token") -> bool:
    return " ".join(each.lower_ for each in token.subtree if not each.is_punct) in CONNECTIVES


def phrase(token: "Token", within: Collection["Token"]) -> Iterator["Token"]:
    """The token and what depends on it, in order and without asides."""
    for part in sorted([token, *token.children]):
        if part == token:
            yield from [token] if token in within else []
        elif not is_aside(part):
            yield from phrase(part, within)


def outside_brackets(tokens: Sequence["Token"]) -> Iterator["Token"]:
    """Two dashes are brackets too."""
    dashes = [token.text for token in tokens if is_dash(token)]
    closers = _CLOSERS | {dash: dash for dash in dashes if dashes.count(dash) == 2}
    closer = None
    for token in tokens:
        mark = token.text if token.text not in dashes or is_dash(token) else ""
        if closer is None and mark not in closers:
            yield token
        closer = None if mark == closer else closer or closers.get(mark)


def is_dash(token: "Token") -> bool:
    return token.text in ("—", "--") or (token.text in ("–", "-") and bool(token.whitespace_))
