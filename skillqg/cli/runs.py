"""The commands that run a job: choose where its results go, and report."""

import sys
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from skillqg.batch.estimates import estimate
from skillqg.batch.jobs import Job, as_rows
from skillqg.batch.placement import Placement, Where
from skillqg.batch.runs import Run
from skillqg.batch.sources import Source
from skillqg.cli.display import progress_bar, question_lines, summary_lines
from skillqg.engine.memory import keep_freed_memory
from skillqg.errors import SkillQGError
from skillqg.export.output import OutputFile
from skillqg.options import ModelOptions
from skillqg.storage.locations import Location, locate


@dataclass(frozen=True)
class Delivery:
    output: str | None
    overwrite: bool = False
    shard_size: int | None = None
    dry_run: bool = False

    def folder(self) -> Location | None:
        if self.output is None:
            return None
        location = locate(self.output)
        is_folder = isinstance(location, Path) and location.is_dir()
        if not (is_folder or self.output.endswith("/") or not location.suffix):
            return None
        if not is_folder and location.exists():
            raise SkillQGError(f"{location}: is a file; name a folder, or end the name in .jsonl")
        return location


def execute(
    command: str,
    job: Job[Any, Any],
    source: Source[Any],
    options: ModelOptions,
    where: Where,
    delivery: Delivery,
) -> None:
    keep_freed_memory()
    started, folder = time.monotonic(), delivery.folder()
    output = locate(delivery.output) if delivery.output else None
    file = OutputFile(output, delivery.overwrite) if output and not folder else None

    def report(headline: str) -> None:
        print(*summary_lines(run.tally, headline), sep="\n", file=sys.stderr)

    def amount() -> str:
        tally, seconds = run.tally, time.monotonic() - started
        made = f"{tally.kept.total():,} {job.product} from " if job.product else ""
        return f"{made}{tally.processed:,} {source.unit} in {seconds:.0f} s"

    def require_questions() -> None:
        if job.product == "question(s)" and not run.tally.kept:
            report(amount())
            raise SkillQGError("no candidate passed; the counts above give the reasons")

    def results() -> Generator[list[Any], None, None]:
        yield from run.stream(output)
        require_questions()

    with Placement(where) as placement:
        run = Run(command, job, source, options, placement, progress_bar, delivery.shard_size)
        if delivery.dry_run:
            print(*summary_lines(run.tally, _forecast(run)), sep="\n")
            return
        had = 0
        if folder:
            had = run.into_folder(folder)
            require_questions()
        elif file:
            with closing(results()) as batches:
                file.write(map(as_rows, batches), job.fixed_schema)
        else:
            with closing(results()) as batches:
                for line in question_lines(each for batch in batches for each in batch):
                    print(line)
    resumed = f", which already had {had:,} shard(s)" if had else ""
    report(amount() + (f", written to {output}{resumed}" if output else ""))


def _forecast(run: Run[Any, Any]) -> str:
    found = estimate(run)
    alone, together = (
        timedelta(seconds=round(found.worker_seconds / n)) for n in (1, found.workers)
    )
    return (
        f"{found.items:,} {run.source.unit} would give about {found.results:,} record(s) in about "
        f"{together} on {found.workers:,} {run.options.device} worker(s), or {alone} on one. "
        f"That is from a sample of {found.sampled:,}; nothing was written."
    )
