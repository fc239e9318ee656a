"""The `serve` command."""

import signal
import threading
from contextlib import suppress
from typing import Annotated

import typer
from typer import Option

from skillqg import defaults
from skillqg.cli.parameters import (
    Address,
    AnswerModel,
    Beams,
    Device,
    Host,
    Model,
    Port,
    Precision,
    Seed,
    SkillModel,
    Verifier,
)
from skillqg.errors import require_package


def serve(
    port: Port = 8000,
    host: Host = "127.0.0.1",
    model: Model = defaults.MODEL,
    skill_model: SkillModel = defaults.SKILL_MODEL,
    answer_model: AnswerModel = defaults.MODEL,
    verifier: Verifier = defaults.VERIFIER,
    beams: Beams = None,
    seed: Seed = 0,
    device: Device = "auto",
    precision: Precision = "auto",
    min_replicas: Annotated[
        int, Option(min=0, help="Of the generator. 0 unloads every model when idle.")
    ] = 1,
    max_replicas: Annotated[
        int | None, Option(min=1, help="Of the generator. Default: one for every four cores.")
    ] = None,
    idle_seconds: Annotated[
        float, Option(min=0, help="How long a replica must be spare before it is stopped.")
    ] = 120,
    max_pending: Annotated[
        int, Option(min=1, help="Requests and passages in progress, beyond which it answers 429.")
    ] = 128,
    address: Address = None,
) -> None:
    """Serve the web page and the HTTP API."""
    require_package("fastapi_offline", extra="serve")
    from skillqg.options import ModelOptions

    named = dict(model=model, skill_model=skill_model, answer_model=answer_model, verifier=verifier)
    models = ModelOptions.checked(
        named | dict(beams=beams, seed=seed, device=device, precision=precision)
    )
    from skillqg.serving.running import Capacity, running

    capacity = Capacity(min_replicas, max_replicas, idle_seconds, max_pending)
    typer.echo("starting Ray and loading the models", err=True)
    with suppress(KeyboardInterrupt), running(models, capacity, host, port, address) as url:
        # This is how a service is stopped, but Ray's handler would print a stack trace.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        typer.echo(f"serving at {url} (API docs at {url}/docs); Ctrl-C stops it")
        threading.Event().wait()
