"""The commands that run a job: read everything, run the job, write, report."""

import sys
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from skillqg.batch.jobs import ElicitJob, ElicitRequest, GenerateJob, Item, Job, Result, WhyJob
from skillqg.batch.placement import run_job
from skillqg.batch.row_jobs import AnswerJob, AskJob
from skillqg.batch.sharding import Items
from skillqg.cli.display import progress_bar, question_lines, summary_lines
from skillqg.corpus.documents import PASSAGE_COLUMNS, read_documents
from skillqg.corpus.passages import cut_passages
from skillqg.corpus.tables import read_table
from skillqg.discourse.reading import read_for_why
from skillqg.discourse.relations import Signal
from skillqg.engine.memory import keep_freed_memory
from skillqg.errors import SkillQGError
from skillqg.export.output import OutputFile
from skillqg.knowledge.stored import KNOWLEDGE_SCHEMA
from skillqg.models.folder import KnowledgeSettings, ModelFolder
from skillqg.models.tokenizer import Tokenizer
from skillqg.options import GenerateOptions, ModelOptions
from skillqg.records import QUESTION_SCHEMA, Passage, Question
from skillqg.skills import Skill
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
        self.models, self.workers, self.address = models, workers, address
        self.output = OutputFile(output, overwrite) if output else None
        self.tally = Tally()
        self._started = time.monotonic()

    def results(
        self, job: Job[Item, Result], items: Items[Item], unit: str
    ) -> Generator[list[Result], None, None]:
        outcomes = run_job(job, self.models, items, self.workers, self.address)
        with progress_bar(unit, len(items)) as advance, closing(outcomes):
            for results, tally in outcomes:
                self.tally.add(tally)
                advance(tally.processed)
                yield results

    def deliver(self, questions: Generator[list[Question], None, None], unit: str) -> None:
        """Write or print the questions, and report. Having none is an error."""

        def at_least_one() -> Generator[list[Question], None, None]:
            yield from questions
            if not self.tally.kept:
                self.report(f"No questions from {self.tally.processed:,} {unit}", written=False)
                raise SkillQGError("no candidate passed; the counts above give the reasons")

        with closing(at_least_one()) as batches:
            if self.output:
                rows = ([each.to_row() for each in batch] for batch in batches)
                self.output.write(rows, QUESTION_SCHEMA)
            else:
                for line in question_lines(each for batch in batches for each in batch):
                    print(line)
        self.report(f"{self.tally.kept.total():,} question(s) from {self.tally.processed:,} {unit}")

    def report(self, done: str, written: bool = True) -> None:
        headline = f"{done} in {time.monotonic() - self._started:.0f} s"
        if self.output and written:
            headline += f", written to {self.output.path}"
        print(*summary_lines(self.tally, headline), sep="\n", file=sys.stderr)


@dataclass(frozen=True)
class Corpus:
    inputs: Sequence[Path]
    text_column: str | None
    id_column: str | None

    def passages(self, model: ModelFolder, tally: Tally) -> Iterator[Passage]:
        """Cut to fit `model`. Having none is an error."""
        documents = read_documents(self.inputs, tally, self.text_column, self.id_column)
        count, passage = Tokenizer(model.weights).count, None
        for passage in cut_passages(documents, count, model.info.max_passage_tokens, tally):
            yield passage
        if passage is None:
            raise self.nothing_usable(tally)

    def nothing_usable(self, tally: Tally) -> SkillQGError:
        reasons = ", ".join(+tally.skipped) or "no rows"
        nothing = f"{', '.join(map(str, self.inputs[:3]))}: no text to ask about ({reasons})"
        return SkillQGError(tally.problems[0] if tally.problems else nothing)


def run_generate(run: Run, corpus: Corpus, options: GenerateOptions) -> None:
    job = GenerateJob(options)
    with spooled(corpus.passages(job.check(run.models), run.tally)) as passages:
        run.deliver(run.results(job, passages, "passages"), "passage(s)")


def run_why(run: Run, corpus: Corpus, signals: Sequence[Signal]) -> None:
    job, tally, columns = WhyJob(), run.tally, (corpus.text_column, corpus.id_column)
    seen: set[str] = set()

    def distinct(batch: Sequence[Question]) -> Iterator[Question]:
        """Several causes of one effect give one question, and so one id."""
        for question in batch:
            if question.id in seen:
                tally.dropped["repeat"] += 1
            else:
                seen.add(question.id)
                tally.kept[str(question.skill)] += 1
                yield question

    with spooled(
        read_for_why(corpus.inputs, signals, job.check(run.models), tally, columns)
    ) as items:
        if not items:
            raise corpus.nothing_usable(tally)
        unit = "relation(s) or passage(s)"
        with closing(run.results(job, items, unit)) as batches:
            run.deliver((list(distinct(batch)) for batch in batches), unit)


def run_elicit(
    run: Run, corpus: Corpus, skills: tuple[Skill, ...], settings: KnowledgeSettings
) -> None:
    job = ElicitJob(settings)
    # The default model cuts the passages, so that their ids are those of `generate`.
    passages = corpus.passages(job.check(run.models), run.tally)
    with spooled(ElicitRequest(passage, skills) for passage in passages) as requests:
        assert run.output
        with closing(run.results(job, requests, "passages")) as batches:
            run.output.write(batches, KNOWLEDGE_SCHEMA)
    run.report(f"{run.tally.kept.total():,} piece(s) from {run.tally.processed:,} passage(s)")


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
