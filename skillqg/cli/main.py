"""The list of commands, and how one ends."""

import atexit
import errno
import gc
import io
import os
import signal
import sys

import typer

from skillqg.cli import clusters, download, evaluate, export, generating, review, serve, train
from skillqg.errors import SkillQGError

_OBJECTS_BETWEEN_COLLECTIONS = 20_000

app = typer.Typer(
    help="Turn English text into verified, skill-labelled question-answer pairs.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    generating.generate,
    generating.ask,
    generating.answer,
    generating.elicit,
    generating.why,
    export.export,
    serve.serve,
    review.review,
    evaluate.evaluate,
    train.train,
    clusters.submit,
    clusters.cluster,
    download.download,
):
    app.command()(command)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "the output's disk or the temporary one (TMPDIR) is full; make room, and run again"
    return str(error)


def main() -> None:
    # Searching torch's and transformers' objects for cycles, while they load and again at the end,
    # would take a second.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # torch's threads spin while they wait for each other, which by default makes a command many
    # times slower when other programs hold some of the cores.
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    # Unwinding stops Ray's processes and removes unfinished files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="skillqg")
    except (SkillQGError, OSError) as error:
        from skillqg.cli.display import printable

        sys.exit(f"error: {printable(_message(error))}")
