"""What a person sees: questions, tables, progress and the closing summary."""

import re
import shutil
import sys
import textwrap
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich import box, progress, table
from rich.console import Console

from skillqg.records import Question
from skillqg.reports import Table
from skillqg.tally import Tally

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_WIDEST = 100
_SECONDS_BETWEEN_LINES = 60


def printable(text: str) -> str:
    """One line, without the characters that a terminal would take as commands."""
    return _CONTROL_CHARACTERS.sub("\ufffd", " ".join(text.split()))


@contextmanager
def progress_bar(unit: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields the function that advances it. Outside a terminal it is a line now and then."""
    console = Console(stderr=True)
    bar = progress.Progress(
        progress.TextColumn(unit),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        # Otherwise questions printed to a pipe would follow the bar to the terminal.
        redirect_stdout=Console().is_terminal,
        speed_estimate_period=300,
    )
    task, last_line = bar.add_task(unit, total=total), time.monotonic()

    def advance(count: int) -> None:
        nonlocal last_line
        bar.advance(task, count)
        if bar.disable and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            print(f"{bar.tasks[0].completed:,.0f} of {total:,} {unit}", file=sys.stderr)

    with bar:
        yield advance


def question_lines(questions: Iterable[Question]) -> Iterator[str]:
    width = min(shutil.get_terminal_size().columns, _WIDEST)

    def wrapped(label: str, text: str) -> str:
        return textwrap.fill(
            printable(text), width, initial_indent=f"{label:12}", subsequent_indent=" " * 12
        )

    passage_id = None
    for question in questions:
        if question.passage_id != passage_id:
            passage_id = question.passage_id
            place = ", ".join(filter(None, (question.doc_id, question.location)))
            opening = textwrap.shorten(printable(question.passage), 60, placeholder=" ...")
            yield f"== {printable(place)}: {opening}\n"
        yield wrapped(question.skill, question.question)
        for letter, option in zip("ABCDEF", question.choices or (), strict=False):
            yield wrapped("", f"{letter}. {option}")
        yield wrapped("", f"-> {question.answer}") + "\n"


def print_tables(tables: Iterable[Table], legend: str) -> None:
    """A title takes the place of an empty first heading, and otherwise has a line of its own."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000
    for title, (first, *others), rows in tables:
        if first:
            console.print(printable(title), style="bold")
        # A narrow terminal wraps a figure; cutting it short would hide digits.
        columns = (table.Column(name, overflow="fold") for name in (first or title, *others))
        grid = table.Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for row in rows:
            grid.add_row(*map(printable, row))
        console.print(grid, "")
    console.print(legend)


def _counts(counter: Counter[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in (+counter).most_common())


def summary_lines(tally: Tally, headline: str) -> Iterator[str]:
    yield headline
    for label, counter in (
        ("kept", tally.kept),
        ("dropped", tally.dropped),
        ("skipped input", tally.skipped),
    ):
        if counter.total():
            yield f"  {label} {counter.total():,}: {_counts(counter)}"
    if tally.skipped["duplicate of another passage"]:
        yield "    a run's folder lists each with its original; --keep-duplicates keeps them"
    if tally.short_passages:
        yield f"  {tally.short_passages:,} passage(s) had too few good candidates to fill the count"
    if tally.rejected:
        yield f"  could not use {tally.rejected:,} file(s) or row(s):"
        yield from (f"    {printable(problem)}" for problem in tally.problems)
        if tally.rejected > len(tally.problems):
            yield f"    and {tally.rejected - len(tally.problems):,} more"
