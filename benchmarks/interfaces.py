"""Each kind of work through each of its interfaces, on one item and on a large input.

The library and the service are timed with their models loaded. A command is timed whole.
"""

import multiprocessing
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path

import typer

from benchmarks.measuring import CORES, Measured, measure, print_table
from benchmarks.memory import watching_children
from benchmarks.service import serving
from benchmarks.workloads import STORY
from benchmarks.works import CLI, HTTP, LIBRARY, RAY, WORKS, Inputs, Work
from skillqg import QuestionGenerator
from skillqg.engine.memory import keep_freed_memory

Runner = Callable[[Work], Measured]


@cache
def _generator() -> QuestionGenerator:
    keep_freed_memory()
    generator = QuestionGenerator(device="cpu")
    generator.generate(STORY.read_text())
    return generator


def _in_library(work: Work) -> Measured:
    return measure(partial(work.in_library, _generator()))


def _as_command(workers: int, work: Work) -> Measured:
    output = Path(tempfile.mkdtemp(dir=work.folder), work.output)
    where = ["--workers", workers] if RAY in work.interfaces else []
    command = list(
        map(str, [sys.executable, "-m", "skillqg", *work.command(), "-o", output, *where])
    )
    measured = measure(partial(subprocess.run, command, capture_output=True, text=True))
    if measured.output.returncode:
        sys.exit(f"{work.name} failed: {measured.output.stderr}")
    measured.output = work.written(output)
    return measured


@contextmanager
def _runner(interface: str) -> Iterator[Runner]:
    """All work is done by child processes, whose memory is watched."""
    with ExitStack() as stack:
        if interface == LIBRARY:
            process = stack.enter_context(
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            )
            yield lambda work: process.submit(_in_library, work).result()
        elif interface == HTTP:
            service = stack.enter_context(serving("--device", "cpu"))
            service.questions([STORY.read_text()])
            yield lambda work: measure(partial(work.over_http, service))
        else:
            yield partial(_as_command, CORES if interface == RAY else 0)


def _row(interface: str, run: Runner, works: Sequence[Work], known: dict[str, int]) -> list[str]:
    """`known` has the operations of each kind of work, which only the library can count."""
    small, large = works
    one = run(small)
    with watching_children() as peaks:
        many = run(large)
    many.operations = known.setdefault(large.name, many.operations)
    return [
        f"`{large.name}`, {large.count:,} {large.unit}",
        interface,
        f"{one.seconds:.2f}",
        f"{many.seconds:.1f}",
        f"{peaks.together / 1e9:.1f}",
        many.share_of_rate,
        large.quality(many.output),
    ]


def main(
    fairytaleqa: Path,
    book: Path,
    work: list[str] | None = None,
    interface: list[str] | None = None,
    scale: float = 1,
) -> None:
    work, interface = work or list(WORKS), interface or [LIBRARY, CLI, RAY, HTTP]
    inputs, known = Inputs(fairytaleqa, book, scale), dict[str, int]()
    rows: dict[str, list[list[str]]] = {name: [] for name in work}
    with tempfile.TemporaryDirectory() as scratch:
        works = {
            name: [
                WORKS[name](inputs, large, Path(tempfile.mkdtemp(dir=scratch)))
                for large in (False, True)
            ]
            for name in work
        }
        for each in interface:
            with _runner(each) as run:
                for name in work:
                    if each in WORKS[name].interfaces:
                        rows[name].append(_row(each, run, works[name], known))
                        print(*rows[name][-1], sep="; ", flush=True)
    print_table(
        "Interfaces",
        ["Work", "Interface", "One, s", "All, s", "Peak GB", "Of the matrix rate", "Result"],
        (row for own in rows.values() for row in own),
    )


if __name__ == "__main__":
    typer.run(main)
