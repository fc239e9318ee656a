"""`generate`, `ask` and `answer`: read everything, run the job, write, report."""

import sys
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from skillqg.batch.jobs import AnswerJob, AskJob, GenerateJob, Item, Job, Result
from skillqg.batch.placement import run_job
from skillqg.batch.sharding import Items
from skillqg.cli.display import progress_bar, question_lines, summary_lines
from skillqg.corpus.documents import PASSAGE_COLUMNS, read_documents
from skillqg.corpus.passages import cut_passages
from skillqg.corpus.tables import read_table
from skillqg.engine.memory import keep_freed_memory
from skillqg.errors import SkillQGError
from skillqg.export.output import OutputFile
from skillqg.models.tokenizer import Tokenizer
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import QUESTION_SCHEMA, Question
from skillqg.spool import spooled
from skillqg.tally import Tally


class Run:
    def __init__(
        self,
        models: ModelOptions,
        output: Path | None,
        overwrite: bool,
        workers: int | None,
        address: str | None,
    ) -> None:
        keep_freed_memory()
        self.models, self._workers, self._address = models, workers, address
        self.output = OutputFile(output, overwrite) if output else None
        self.tally = Tally()
        self._started = time.monotonic()

    def results(
        self, job: Job[Item, Result], items: Items[Item], unit: str
    ) -> Generator[list[Result], None, None]:
        outcomes = run_job(job, self.models, items, self._workers, self._address)
        with progress_bar(unit, len(items)) as advance, closing(outcomes):
            for results, tally in outcomes:
                self.tally.add(tally)
                advance(tally.processed)
                yield results

    def report(self, done: str, written: bool = True) -> None:
        headline = f"{done} in {time.monotonic() - self._started:.0f} s"
        if self.output and written:
            headline += f", written to {self.output.path}"
        print(*summary_lines(self.tally, headline), sep="\n", file=sys.stderr)


def run_generate(
    run: Run,
    inputs: Sequence[Path],
    options: GenerateOptions,
    text_column: str | None,
    id_column: str | None,
) -> None:
    job, tally = GenerateJob(options), run.tally
    model = job.check(run.models)
    documents = read_documents(inputs, tally, text_column, id_column)
    count = Tokenizer(model.weights).count
    with spooled(cut_passages(documents, count, model.info.max_passage_tokens, tally)) as passages:
        if not passages:
            reasons = ", ".join(+tally.skipped) or "no rows"
            nothing = f"{', '.join(map(str, inputs[:3]))}: no text to ask about ({reasons})"
            raise SkillQGError(tally.problems[0] if tally.problems else nothing)

        def at_least_one() -> Generator[list[Question], None, None]:
            yield from run.results(job, passages, "passages")
            if not tally.kept:
                run.report(f"No questions from {tally.processed:,} passage(s)", written=False)
                raise SkillQGError("no candidate passed; the counts above give the reasons")

        with closing(at_least_one()) as batches:
            if run.output:
                run.output.write(
                    ([each.to_row() for each in batch] for batch in batches), QUESTION_SCHEMA
                )
            else:
                for line in question_lines(each for batch in batches for each in batch):
                    print(line)
    run.report(f"{tally.kept.total():,} question(s) from {tally.processed:,} passage(s)")


def run_rows(run: Run, command: str, path: Path) -> None:
    job = AskJob() if command == "ask" else AnswerJob()
    job.check(run.models)
    # A spreadsheet saves its unused lines as rows of empty cells.
    padded = path.suffix.lower() == ".csv"
    rows = (row for row in read_table(path, PASSAGE_COLUMNS) if not (padded and row.is_blank()))
    with spooled(map(job.request, rows)) as requests:
        if not requests:
            raise SkillQGError(f"{path}: holds no rows")
        assert run.output
        with closing(run.results(job, requests, "rows")) as batches:
            run.output.write(batches)
    run.report(f"{run.tally.processed:,} row(s)")
