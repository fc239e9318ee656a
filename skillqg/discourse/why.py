"""Causal relations to records: ask why the effect happened, and answer with the cause."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from skillqg.discourse.clause import UnaskableError, read_clause
from skillqg.discourse.finder import find_relations
from skillqg.discourse.inversion import why_question
from skillqg.discourse.relations import Relation, Spans, text_of
from skillqg.models.parser import parse
from skillqg.records import Passage, Question, question_about
from skillqg.skills import Skill
from skillqg.tally import Tally
from skillqg.text.sentences import Span, sentence_spans
from skillqg.text.words import content_stems

if TYPE_CHECKING:
    from spacy.tokens import Token

_LEADING_CONNECTIVES = re.compile(
    r"\A(?:(?:and|but|so|yet|because|since|for(?= (?:he|she|it|they|we|I)\b))\b[ ,]*)+",
    re.IGNORECASE,
)
_RELATIVE_PRONOUNS = ("that", "which", "who")
_TRAILING_CONNECTIVES = re.compile(r",? (?:and|but|or)\Z")
_OPEN_END = re.compile(r"\b(?:by|for|from|of|to|with)\Z")
_EDGE_MARKS = " ,.;:!-–—"


def _nearest_sentence(relation: Relation) -> Spans:
    """Of an effect in several sentences, the one beside the cause."""
    by_sentence = [
        pieces
        for sentence in sentence_spans(relation.passage.text)
        if (pieces := tuple(_overlaps(relation.effect, sentence)))
        and content_stems(text_of(pieces, relation.passage.text))
    ]
    return by_sentence[-1 if relation.effect < relation.cause else 0] if by_sentence else ()


def _overlaps(spans: Spans, window: Span) -> list[Span]:
    cut = (Span(max(span.start, window.start), min(span.end, window.end)) for span in spans)
    return [span for span in cut if span.start < span.end]


def _alone(relation: Relation, effect: Spans) -> str:
    """The effect as a sentence, which parses better than it does among its neighbours."""
    text = relation.passage.text
    mark = "?" if effect and text[effect[-1].end - 1 : effect[-1].end + 1].count("?") else "."
    return _LEADING_CONNECTIVES.sub("", text_of(effect, text).strip(_EDGE_MARKS + "?")) + mark


def _in_context(relation: Relation, effect: Spans) -> list["Token"]:
    text = relation.passage.text
    sentence = next(each for each in sentence_spans(text) if each.end > effect[0].start)
    (document,) = parse([sentence.of(text)])
    return [
        token
        for token in document
        if any(start <= sentence.start + token.idx < end for start, end in effect)
    ]


def _question(relation: Relation, effect: Spans, alone: Sequence["Token"]) -> str:
    # "Praised for [the cause] and ..." has a hole where the cause was.
    if any(_OPEN_END.search(span.of(relation.passage.text)) for span in effect[:-1]):
        raise UnaskableError("the effect is not a whole clause")
    try:
        # Only the rest of the sentence shows whether "that" opens a relative clause.
        if alone[0].text in _RELATIVE_PRONOUNS:
            raise UnaskableError("the effect is a relative clause")
        return why_question(read_clause(alone))
    except UnaskableError:
        if not effect:
            raise
        # The subject or the auxiliary may be in the rest of the sentence.
        return why_question(read_clause(_in_context(relation, effect)))


def _answer(relation: Relation) -> str:
    """The cause, without the connectives and marks that tied it to its neighbours."""
    answer = text_of(relation.cause, relation.passage.text).strip(_EDGE_MARKS)
    for opening, closing in ("“”", "()", '""'):
        if (answer.count(opening) + answer.count(closing) * (opening != closing)) % 2:
            answer = answer.removeprefix(opening).removesuffix(closing).strip(_EDGE_MARKS)
    # A goal keeps its "so".
    if relation.cause[0].start not in {span.start for span in relation.connective}:
        answer = _LEADING_CONNECTIVES.sub("", answer)
    return _TRAILING_CONNECTIVES.sub("", answer)


def why_questions(items: Sequence[Relation | Passage]) -> tuple[list[Question], Tally]:
    """A question for each relation, given or found in a passage. The others count as dropped."""
    relations = [item for item in items if isinstance(item, Relation)]
    relations += find_relations([item for item in items if isinstance(item, Passage)])
    effects = [_nearest_sentence(relation) for relation in relations]
    parses = parse(list(map(_alone, relations, effects)))
    questions: dict[str, Question] = {}
    tally = Tally(processed=len(items))
    for relation, effect, alone in zip(relations, effects, parses, strict=True):
        answer, passage = _answer(relation), relation.passage
        about = {"doc_id": passage.doc_id, "passage_id": passage.id, "answer": answer}
        try:
            if not content_stems(answer):
                raise UnaskableError("the cause says nothing")
            question = _question(relation, effect, list(alone))
        except UnaskableError as reason:
            tally.drop(str(reason), **about)
            continue
        starts, ends = zip(*relation.effect, *relation.cause, *relation.connective, strict=True)
        evidence = Span(min(starts), max(ends))
        record = question_about(passage, question, answer, Skill.ANALYZE, evidence, 1.0)
        # Several causes of one effect give one question, and so one id.
        if questions.setdefault(record.id, record) is record:
            tally.kept[str(record.skill)] += 1
        else:
            tally.drop("repeat", question=question, **about)
    return list(questions.values()), tally
