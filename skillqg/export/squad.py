"""SQuAD 1.1 JSON, for extractive question answering."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from skillqg.errors import SkillQGError
from skillqg.export.selection import Selection
from skillqg.records import Question, Row
from skillqg.text.locate import as_written, cuts_a_word
from skillqg.text.sentences import Span

_NOT_A_SPAN = "the answer is not a span of the passage"


class _Answered(NamedTuple):
    record: Question
    span: Span


def _places(passage: str, phrase: str) -> list[Span]:
    """Where `phrase` stands as it is, though not inside a word: "art" is not in "start"."""
    places, start = [], passage.find(phrase)
    while start >= 0:
        span = Span(start, start + len(phrase))
        if not cuts_a_word(passage, span):
            places.append(span)
        start = passage.find(phrase, start + 1)
    return places


def answer_span(record: Question) -> Span | None:
    """A place in the evidence comes first. Case, spacing and closing punctuation may differ."""
    answer = record.answer.strip()
    for offset, text in ((record.evidence_start, record.evidence), (0, record.passage)):
        places = _places(text, answer)
        if not places and (written := as_written(answer, text)) and _alike(written, answer):
            places = _places(text, written)
        if places:
            return Span(offset + places[0].start, offset + places[0].end)
    return None


def _alike(written: str, answer: str) -> bool:
    """The same words can be another answer: "-5" and "5", or "1.5" and "1-5"."""
    first, second = (
        re.sub(r"[\s\"'‘’“”]", "", each).rstrip(".,;:!?") for each in (written, answer)
    )
    return first.casefold() == second.casefold()


def _answered(selection: Selection) -> Iterator[_Answered]:
    for record in selection:
        if span := answer_span(record):
            yield _Answered(record, span)
        else:
            selection.left_out[selection.split, _NOT_A_SPAN] += 1


def _entry(record: Question, span: Span) -> Row:
    answer = {"text": span.of(record.passage), "answer_start": span.start}
    return {
        "id": record.id,
        "question": record.question,
        "answers": [answer],
        "skill": record.skill,
    }


def write_squad(path: Path, selection: Selection) -> None:
    documents = groupby(_answered(selection), lambda each: each.record.doc_id)
    written = 0
    # ASCII, as SQuAD itself is, since many of its scripts open files in the locale's encoding.
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write('{"version": "1.1", "data": [')
        for written, (doc_id, answered) in enumerate(documents, 1):
            file.write(f'{"," * (written > 1)}\n{{"title": {json.dumps(doc_id)}, "paragraphs": [')
            passages = groupby(answered, lambda each: each.record.passage)
            for index, (passage, group) in enumerate(passages):
                paragraph = {"context": passage, "qas": [_entry(*each) for each in group]}
                file.write(f"{',' * bool(index)}\n{json.dumps(paragraph)}")
            file.write("]}")
        left_out = selection.left_out[selection.split, _NOT_A_SPAN]
        file.write(f'], "non_span_answers_left_out": {left_out}}}\n')
    if not written:
        where = f" in the {selection.split} split" if selection.split else ""
        raise SkillQGError(f"no answer{where} is a span of its passage, as SQuAD needs; try chat")
