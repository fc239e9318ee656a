"""A system's predictions: made by a model, or read from anyone's file."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from skillqg.batch.jobs import FreeAskJob, Job
from skillqg.batch.placement import run_job
from skillqg.batch.row_jobs import AnswerJob, AskJob, RowJob, RowRequest
from skillqg.corpus.contents import read_text, require_suffix
from skillqg.corpus.rows import PASSAGE_COLUMNS, TableRow, find_column
from skillqg.corpus.tables import TABLE_SUFFIXES, read_table
from skillqg.datasets.example import Example, passages_of
from skillqg.errors import SkillQGError
from skillqg.evaluation.catalogue import EvaluationTask
from skillqg.evaluation.items import Prediction
from skillqg.options import ModelOptions
from skillqg.records import Row
from skillqg.text.words import words

_ROW_JOBS: dict[EvaluationTask, RowJob] = {
    EvaluationTask.ASK: AskJob(),
    EvaluationTask.ANSWER: AnswerJob(),
}


def job_for(task: EvaluationTask) -> Job[Any, Row]:
    return _ROW_JOBS.get(task, FreeAskJob())


def requests_for(task: EvaluationTask, examples: Sequence[Example]) -> Sequence[RowRequest | str]:
    """What a system may see of the examples."""
    if (job := _ROW_JOBS.get(task)) is None:
        return passages_of(examples)
    columns = ("passage", job.given_column, "skill")
    return [
        job.request(TableRow("", number, {name: str(getattr(each, name)) for name in columns}))
        for number, each in enumerate(examples, 1)
    ]


def predict(
    task: EvaluationTask,
    requests: Sequence[RowRequest | str],
    options: ModelOptions,
    workers: int | None = None,
    address: str | None = None,
    advance: Callable[[int], None] = lambda _: None,
) -> list[Row]:
    """Inputs and predictions, in the form that `read_predictions` takes."""
    rows: list[Row] = []
    with closing(run_job(job_for(task), options, requests, workers, address)) as results:
        for found, tally in results:
            rows += found
            advance(tally.processed + tally.rejected)
    return rows


def predictions_in(rows: Sequence[Row], task: EvaluationTask) -> list[Prediction]:
    column = "answer" if task is EvaluationTask.ANSWER else "question"
    return [Prediction(row["passage"], row[column] or "") for row in rows]


def read_predictions(
    path: Path, task: EvaluationTask, examples: Sequence[Example]
) -> list[Prediction]:
    if (job := _ROW_JOBS.get(task)) is None:
        return list(_read_questions(path, examples))
    texts = _read_one_each(path, job, examples)
    return [Prediction(each.passage, text) for each, text in zip(examples, texts, strict=True)]


def _read_questions(path: Path, examples: Sequence[Example]) -> Iterator[Prediction]:
    known = {tuple(words(passage)): passage for passage in passages_of(examples)}
    for row in read_table(path, PASSAGE_COLUMNS):
        if not row.is_blank():
            if (passage := known.get(tuple(words(row.text(PASSAGE_COLUMNS))))) is None:
                raise SkillQGError(f"{row.place}: the data does not have this passage")
            yield Prediction(passage, row.text(["prediction", "question"]).strip())


def _read_one_each(path: Path, job: RowJob, examples: Sequence[Example]) -> list[str]:
    """In the order of `examples`. Rows that repeat the inputs may come in any order."""
    if require_suffix(path, (".txt", *TABLE_SUFFIXES)) == ".txt":
        lines = read_text(path).removesuffix("\n").split("\n")
        # Empty lines are empty predictions, but for those that pad the end of the file.
        while len(lines) > len(examples) and not lines[-1].strip():
            lines.pop()
        return _counted(path, lines, examples)
    names = ["prediction", job.new_column]
    rows = list(read_table(path, names))
    if len(rows) != len(examples):
        rows = [row for row in rows if not row.is_blank()]
    texts = _counted(path, [row.text(names) for row in rows], examples)
    if find_column(rows[0].values, [job.given_column]) is None:
        return texts
    return [texts[index] for index in _places(path, rows, examples, job.given_column)]


def _counted(path: Path, texts: list[str], examples: Sequence[Example]) -> list[str]:
    if len(texts) != len(examples):
        raise SkillQGError(
            f"{path}: holds {len(texts):,} prediction(s), but the data has {len(examples):,} row(s)"
        )
    return texts


def _places(
    path: Path, rows: Sequence[TableRow], examples: Sequence[Example], given: str
) -> list[int]:
    """For each example, the index of its row."""
    theirs = [tuple(words(row.text([given]))) for row in rows]
    ours = [tuple(words(getattr(example, given))) for example in examples]
    if theirs == ours:
        return list(range(len(rows)))
    unused = defaultdict(list)
    for index, (row, key) in enumerate(zip(rows, theirs, strict=True)):
        unused[key, *words(row.optional_text(PASSAGE_COLUMNS))].append(index)
    places = []
    for number, (example, key) in enumerate(zip(examples, ours, strict=True), 1):
        if not (waiting := unused[key, *words(example.passage)]):
            raise SkillQGError(
                f"{path}: its rows are not in the data's order, and none has the passage and "
                f"{given} of the data's row {number} ({getattr(example, given)!r:.60})"
            )
        places.append(waiting.pop(0))
    return places
