"""Questions from an output file or a run's folder."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import fields, replace
from typing import Any

from skillqg.corpus.contents import suffix_of
from skillqg.corpus.files import MANIFEST_FILE, InputFile, find_files
from skillqg.corpus.huggingface import data_set_at
from skillqg.corpus.rows import PASSAGE_COLUMNS, TableRow, find_column
from skillqg.corpus.tables import TABLE_SUFFIXES, read_table
from skillqg.errors import SkillQGError
from skillqg.export.csv import without_guards
from skillqg.export.occurrences import Occurrences
from skillqg.export.sheet import CHOICE_COLUMNS, TEACHING_COLUMNS
from skillqg.records import Question, Row, stable_id
from skillqg.skills import parse_skill, skill_of_unlabelled
from skillqg.storage.locations import Location, file_at, locate
from skillqg.tally import Tally
from skillqg.text.evidence import find_evidence
from skillqg.text.locate import cuts_a_word
from skillqg.text.sentences import Span

SHARD_SUFFIX = ".parquet"
_FIELDS = tuple(field.name for field in fields(Question))


def is_run_folder(location: Location) -> bool:
    return not file_at(location) and file_at(location / MANIFEST_FILE) is not None


class Records:
    """What `generate`, `why` or `ask` wrote. A row that is no question is named and passed over."""

    def __init__(self, given: str) -> None:
        self.tally = Tally()
        self.unfinished = False
        self.files = self._find(given)

    def _find(self, given: str) -> list[InputFile]:
        if data_set_at(given) or not is_run_folder(folder := locate(given)):
            return find_files([given], self.tally, TABLE_SUFFIXES)
        manifest = folder / MANIFEST_FILE
        try:
            self.unfinished = not json.loads(manifest.read_bytes())["finished"]
        except (ValueError, LookupError, TypeError):
            raise SkillQGError(
                f"{manifest}: damaged; name the shards: '{folder}/*.parquet'"
            ) from None
        # Earlier exports may lie beside the shards, or in folders under them.
        found = find_files([given], Tally(), [SHARD_SUFFIX])
        return [file for file in found if file.name.count("/") == 1]

    def __iter__(self) -> Iterator[Question]:
        with closing(Occurrences()) as ids:
            for question in self._questions():
                # Most formats look questions up by id, and users' own ids may repeat.
                while (count := ids.add(question.id)) > 1:
                    question = replace(question, id=f"{question.id}-{count}")
                yield question

    def _questions(self) -> Iterator[Question]:
        for file in self.files:
            guarded = suffix_of(file.name) == ".csv"
            for row in read_table(file.source, ["question"]):
                try:
                    if not row.is_blank():
                        values = without_guards(row.values) if guarded else row.values
                        yield _question(row._replace(values=values))
                except SkillQGError as fault:
                    # Unlike `reject`, this keeps no note of each row.
                    self.tally.add(Tally(rejected=1, problems=[str(fault)]))


def _required(row: TableRow, *names: str) -> str:
    if not (text := row.text(names)).strip():
        raise SkillQGError(f"{row.place}: the {names[0]} is empty")
    return text


def _question(row: TableRow) -> Question:
    question, answer = _required(row, "question"), _required(row, "answer")
    passage = _required(row, *PASSAGE_COLUMNS)
    # Rows that share a passage share a document, which keeps them in one split.
    doc_id = row.optional_text(["doc_id"]) or stable_id(passage)
    # In `ask`'s rows a `passage_id`, a `score` or `choices` is the user's, and may mean anything.
    is_record = "evidence_start" in row.values
    stated_id = row.optional_text(["passage_id"]) if is_record else ""
    passage_id = stated_id or stable_id(doc_id, passage)
    listed = _listed_choices(row)
    choices = _choices(listed, answer)
    if is_record and listed and not choices:
        raise SkillQGError(
            f"{row.place}: choices must list 2 to {len(CHOICE_COLUMNS)} options, "
            "with the answer once among them"
        )
    skill = row.optional_text(["skill"]).strip()
    evidence = _stated_evidence(row.values, passage) or find_evidence(passage, question, answer)
    return Question(
        id=row.optional_text(["id"]) or stable_id(passage_id, question),
        doc_id=doc_id,
        passage_id=passage_id,
        passage=passage,
        question=question,
        answer=answer,
        skill=parse_skill(skill, row.place) if skill else skill_of_unlabelled(question),
        evidence_start=evidence.start,
        evidence_end=evidence.end,
        score=_number(row.values.get("score")) if is_record else math.nan,
        location=row.optional_text(["location"]) or None,
        metadata=_metadata(row.values, is_record),
        knowledge=row.optional_text(["knowledge"]) or None,
        choices=choices,
    )


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _stated_evidence(values: Row, passage: str) -> Span | None:
    """The row's offsets, unless they no longer fit its passage, as after an edit."""
    start, end = _number(values.get("evidence_start")), _number(values.get("evidence_end"))
    if not 0 <= start < end <= len(passage):
        return None
    span = Span(int(start), int(end))
    return None if cuts_a_word(passage, span) else span


def _parsed(value: Any) -> Any:
    """Tables hold lists and objects as JSON text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _metadata(values: Row, is_record: bool) -> Row | None:
    """The row's `metadata`, and the columns that a record has no field for."""
    if is_record:
        used = {*_FIELDS, *TEACHING_COLUMNS}
    else:
        read: Sequence[Sequence[str]] = [PASSAGE_COLUMNS, *([name] for name in _FIELDS)]
        used = {find_column(values, names) or "" for names in read}
        used -= {"passage_id", "score", "choices"}
    others = {name: value for name, value in values.items() if name not in used}
    stored = _parsed(values.get("metadata"))
    if not isinstance(stored, dict):
        stored = {} if stored in (None, "") else {"metadata": values["metadata"]}
    return stored | others or None


def _listed_choices(row: TableRow) -> Any:
    """From `choices`, or from a workbook's column for each."""
    if CHOICE_COLUMNS[0] not in row.values:
        return _parsed(row.values.get("choices"))
    return [text for name in CHOICE_COLUMNS if name in row.values and (text := row.text([name]))]


def _choices(listed: Any, answer: str) -> tuple[str, ...] | None:
    choices = tuple(map(str, listed)) if isinstance(listed, list) else ()
    usable = choices.count(answer) == 1 and 1 < len(choices) <= len(CHOICE_COLUMNS)
    return choices if usable else None
