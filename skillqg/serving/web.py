"""The ingress's web application: the API, its docs and the page."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse

from skillqg.errors import SkillQGError
from skillqg.serving.documents import document_routes
from skillqg.serving.faults import fault_response
from skillqg.serving.generating import generating_routes
from skillqg.serving.graph import Graph, Handles
from skillqg.serving.guard import Guard
from skillqg.serving.load import Load
from skillqg.serving.monitoring import Measuring, Monitor
from skillqg.serving.options import ServiceOptions
from skillqg.serving.schemas import Fault

_PAGE = Path(__file__).parent / "page"
_FAULTS = {
    400: "The body cannot be read.",
    401: "The API key is missing or wrong.",
    403: "There is no API key, and the request is not from this machine.",
    413: "The body or the document is too large.",
    422: "A value is wrong or over its limit, or there is no usable text.",
    429: "The service is busy. `Retry-After` gives the seconds to wait.",
    503: "A model is not answering. `Retry-After` gives the seconds to wait.",
}


def _first_fault(error: RequestValidationError) -> str:
    """Without the input, which FastAPI's own answer would send back whole."""
    fault = error.errors()[0]
    if fault["type"] == "json_invalid" or isinstance(fault.get("input"), bytes):
        return "the body must be JSON, sent with `Content-Type: application/json`"
    place = ".".join(map(str, fault["loc"][1:])) or fault["loc"][0]
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}"


async def _refuse(_: Request, error: Exception) -> Response:
    detail = _first_fault(error) if isinstance(error, RequestValidationError) else str(error)
    return fault_response(HTTPException(422, detail))


def web_app(
    options: ServiceOptions,
    key_digest: str | None,
    handles: Handles,
    fewest_replicas: Mapping[str, int],
) -> FastAPI:
    load = Load(options.max_pending)
    graph, monitor = Graph(handles, options.models, load), Monitor(load, fewest_replicas)
    # FastAPI's own docs page would load its scripts from another site.
    app = FastAPIOffline(
        title="skillqg",
        summary="Verified, skill-labelled question-answer pairs from English text.",
        version=version("skillqg"),
        redoc_url=None,
        static_url="/docs/static",
        exception_handlers={RequestValidationError: _refuse, SkillQGError: _refuse},
    )
    faults: dict[int | str, dict[str, Any]] = {
        status: {"model": Fault, "description": text} for status, text in _FAULTS.items()
    }
    # The guard checks the key, before any body is read. This only tells the docs of it.
    bearer = [Depends(HTTPBearer(auto_error=False))] if key_digest else []
    api = APIRouter(prefix="/v1", responses=faults, dependencies=bearer)
    api.include_router(generating_routes(graph, monitor))
    api.include_router(document_routes(graph))
    app.include_router(api)
    app.include_router(monitor.routes())
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    app.add_middleware(Guard, key_digest=key_digest, load=load)
    measured = frozenset(path for path in app.openapi()["paths"] if path.startswith("/v1/"))
    app.add_middleware(Measuring, monitor=monitor, paths=measured)
    return app
