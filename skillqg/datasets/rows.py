"""Examples from tables: the user's own files, and Hugging Face data sets."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from skillqg.corpus.rows import PASSAGE_COLUMNS, Names, TableRow
from skillqg.corpus.tables import read_table
from skillqg.datasets.example import Example
from skillqg.errors import SkillQGError
from skillqg.skills import parse_skill, skill_of_unlabelled

Columns = dict[Literal["passage", "question", "answer", "skill"], str]


def read_rows(path: Path, columns: Columns) -> Iterator[Example]:
    return examples_of(read_table(path, _passage_names(columns)), columns)


def _passage_names(columns: Columns) -> Names:
    return [columns["passage"]] if "passage" in columns else PASSAGE_COLUMNS


def _first_answer(value: Any) -> Any:
    """SQuAD-style sets hold `{"text": [...]}`, others a list; an empty one means no answer."""
    if isinstance(value, dict) and "text" in value:
        return _first_answer(value["text"])
    if isinstance(value, list):
        return _first_answer(value[0]) if value else ""
    return value


def examples_of(rows: Iterable[TableRow], columns: Columns) -> Iterator[Example]:
    answer_names = [columns["answer"]] if "answer" in columns else ["answer", "answers"]
    for row in rows:
        if row.is_blank():
            continue
        passage = row.text(_passage_names(columns))
        question = row.text([columns.get("question", "question")]).strip()
        if not (passage.strip() and question):
            raise SkillQGError(f"{row.place}: the passage or the question is empty")
        flat = {column: _first_answer(value) for column, value in row.values.items()}
        answer = row._replace(values=flat).text(answer_names).strip()
        label = row.text([columns["skill"]]) if "skill" in columns else row.optional_text(["skill"])
        skill = parse_skill(label, row.place) if label.strip() else skill_of_unlabelled(question)
        yield Example(passage, question, answer, skill)
