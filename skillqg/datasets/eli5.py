"""ELI5 in its public layouts. An answer is the passage, and the thread's title is the question."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from skillqg.corpus.rows import TableRow
from skillqg.datasets.example import Example
from skillqg.errors import SkillQGError
from skillqg.records import Row
from skillqg.skills import skill_of_unlabelled
from skillqg.text.sentences import sentence_spans

_TAG = re.compile(r"\A\W*eli5\b\W*", re.IGNORECASE)
_LINK = re.compile(r"\[([^\]]*)\]\(\s*_URL_\d+_\s*\)|_URL_\d+_")


def _question_and_answers(row: Row) -> tuple[Any, list[Any]]:
    if "answer_paragraph" in row:
        # The LFQA discourse set also has machine-written answers, and some judged invalid.
        usable = (
            row.get("dataset", "ELI5") == "ELI5" and str(row.get("is_valid")).lower() != "false"
        )
        return row["question"], [row["answer_paragraph"]] * usable
    if "title" in row:
        return row["title"], row["answers"]["text"]
    if "input" in row:
        return row["input"], [each.get("answer") for each in row.get("output") or ()]
    return row["question"], [row["answer"]]


def read_eli5(rows: Iterable[TableRow]) -> Iterator[Example]:
    """Each question with its first answer, which the releases make the best voted."""
    for row in rows:
        if row.is_blank():
            continue
        try:
            title, answers = _question_and_answers(row.values)
            question = " ".join(_TAG.sub("", title).split())
            passage = " ".join(_LINK.sub(r"\1", next(filter(None, answers), "")).split())
        except (KeyError, TypeError, AttributeError):
            columns = ", ".join(row.values)
            raise SkillQGError(f"{row.place}: not an ELI5 row; its columns are {columns}") from None
        # A title that is no question would teach the model to leave questions unfinished.
        if passage and question.endswith("?"):
            question = question[0].upper() + question[1:]
            opening = sentence_spans(passage)[0].of(passage)
            yield Example(passage, question, opening, skill_of_unlabelled(question))
