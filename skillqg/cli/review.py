"""The `review` command."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from skillqg.cli.parameters import Host, Overwrite, Port, listed
from skillqg.errors import SkillQGError, require_package

if TYPE_CHECKING:
    from skillqg.review.study import Request


def review(
    inputs: Annotated[
        list[str] | None,
        Argument(help="An output file or run folder for each system. The first is the baseline."),
    ] = None,
    db: Annotated[Path, Option(help="The study's SQLite file.")] = Path("review.db"),
    tasks: Annotated[
        list[str] | None,
        Option(help="Any of compare,quality,skill,knowledge. Default: all that the inputs allow."),
    ] = None,
    sample: Annotated[
        int | None, Option(min=1, max=2000, help="Items for each system and task. Default: 100.")
    ] = None,
    seed: Annotated[
        int | None, Option(help="Draws the sample, its order and the sides. Default: 0.")
    ] = None,
    report: Annotated[bool, Option("--report", help="Print the report; do not serve.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .json file for the report. Implies --report.")
    ] = None,
    overwrite: Overwrite = False,
    port: Port = 8001,
    host: Host = "127.0.0.1",
) -> None:
    """Have people judge questions blind, in a browser. The same command reopens the study."""
    for package in ("fastapi", "uvicorn"):
        require_package(package, extra="serve")
    from skillqg.review.study import Request
    from skillqg.review.tasks import Task
    from skillqg.settings import one_of

    chosen = [Task(one_of("task", each, list(map(str, Task)))) for each in listed(tasks)]
    request = Request(inputs or (), chosen, sample, seed)
    if report or output:
        _report(db, request, output, overwrite)
    else:
        _serve(db, request, host, port)


def _serve(db: Path, request: "Request", host: str, port: int) -> None:
    from skillqg.cli.display import printable, summary_lines
    from skillqg.review.server import StudyServer, listen
    from skillqg.review.study import open_study
    from skillqg.review.tasks import Task
    from skillqg.tally import Tally

    # A refused address should not leave a new study behind.
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        tally = Tally()
        store = open_study(db, request, tally)
        counts = (f"{task} {count:,}" for task, count in store.item_counts().items())
        for line in summary_lines(tally, printable(f"{db}: items to judge: {', '.join(counts)}")):
            typer.echo(line)
        baseline, *others = store.plan.systems
        for system in others if Task.COMPARE in store.plan.tasks else ():
            if not system.different_pairs:
                cause = "they have no passage in common on which their questions differ"
                typer.echo(
                    printable(f"{system.name} is not compared with {baseline.name}: {cause}")
                )
        server = StudyServer(store, listener)
        typer.echo(f"for raters: {server.url}")
        typer.echo(f"the report, which names the systems: {server.report_url}")
        typer.echo("answers are saved as they are given; Ctrl-C stops it")
        server.run([listener])


def _report(db: Path, request: "Request", output: Path | None, overwrite: bool) -> None:
    from skillqg.cli.display import print_tables
    from skillqg.export.output import WholeFile
    from skillqg.review.report import make_report
    from skillqg.review.study import open_study
    from skillqg.review.tables import LEGEND, report_tables
    from skillqg.tally import Tally

    if output and (output.suffix.lower() != ".json" or output.resolve() == db.resolve()):
        raise SkillQGError(f"{output}: name a .json file of its own for the report")
    file = WholeFile(output, overwrite) if output else None
    report = make_report(open_study(db, request, Tally(), create=False))
    if file:
        with file.draft() as draft:
            draft.write_text(report.model_dump_json(indent=2) + "\n", encoding="utf-8")
    print_tables(report_tables(report), LEGEND)
