"""The `submit` and `cluster` commands."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from skillqg.errors import require_package


def submit(
    context: typer.Context,
    command: Annotated[list[str], Argument(help="A skillqg command, after --.")],
    address: Annotated[str, Option(help="The cluster's Jobs API, as http://HOST:8265.")],
    detach: Annotated[bool, Option("--detach", help="Print the job's id, and return.")] = False,
) -> None:
    """Run a command on a Ray cluster, show its log, and end with its exit status."""
    require_package("aiohttp_cors", extra="cluster")
    from skillqg.cli.submission import prepare
    from skillqg.clusters.submitting import follow, send

    with prepare(context.find_root(), command) as submission:
        client, job = send(address, submission)
        if detach:
            print(job)
        print(f"submitted {job}; `ray job stop --address {address} {job}` ends it", file=sys.stderr)
        status = follow(client, job, submission, detach)
    raise typer.Exit(status)


def cluster(
    nodes: Annotated[int, Option(min=1, help="The most worker nodes, of one CPU each.")] = 2,
    port: Annotated[int, Option(min=1, max=65535, help="Of the Jobs API.")] = 8265,
    idle_seconds: Annotated[float, Option(min=1, help="An idle node goes after this long.")] = 60,
) -> None:
    """Run an autoscaling Ray cluster of several nodes on this machine, until Ctrl-C."""
    require_package("aiohttp_cors", extra="cluster")
    from skillqg.clusters.local import run_local_cluster

    run_local_cluster(nodes, port, idle_seconds, lambda line: print(line, flush=True))
