"""A system's predictions: made by a model, or read from anyone's file."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from skillqg.batch.jobs import AnswerJob, AskJob, RowJob
from skillqg.batch.placement import run_job
from skillqg.corpus.documents import PASSAGE_COLUMNS
from skillqg.corpus.files import TABLE_SUFFIXES, TEXT_SUFFIX, read_text, require_suffix
from skillqg.corpus.tables import TableRow, find_column, read_table
from skillqg.datasets.example import Example
from skillqg.errors import SkillQGError
from skillqg.evaluation.catalogue import EvaluationTask
from skillqg.options import ModelOptions
from skillqg.records import Row
from skillqg.text.words import words


def job_for(task: EvaluationTask) -> RowJob:
    return AskJob() if task is EvaluationTask.ASK else AnswerJob()


def _inputs(example: Example, job: RowJob) -> Row:
    """What a system may see of an example."""
    given = getattr(example, job.given_column)
    return {"passage": example.passage, job.given_column: given, "skill": str(example.skill)}


def predict(
    task: EvaluationTask,
    examples: Sequence[Example],
    options: ModelOptions,
    workers: int | None = None,
    address: str | None = None,
    advance: Callable[[int], None] = lambda _: None,
) -> list[Row]:
    """Each example's inputs and prediction, in the form that `read_predictions` takes."""
    job, rows = job_for(task), list[Row]()
    requests = [job.request(TableRow("", n, _inputs(e, job))) for n, e in enumerate(examples, 1)]
    with closing(run_job(job, options, requests, workers, address)) as results:
        for found, tally in results:
            rows += found
            advance(tally.processed)
    return rows


def read_predictions(path: Path, task: EvaluationTask, examples: Sequence[Example]) -> list[str]:
    """In the order of `examples`. Rows that repeat the inputs may come in any order."""
    job = job_for(task)
    if require_suffix(path, (TEXT_SUFFIX, *TABLE_SUFFIXES)) == TEXT_SUFFIX:
        lines = read_text(path).split("\n")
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
