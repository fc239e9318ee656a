"""The page and its API."""

import hmac
import unicodedata
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Header, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict
from starlette.exceptions import HTTPException

from skillqg.errors import SkillQGError, StorageError
from skillqg.review.desk import Desk, Entry, Sheet
from skillqg.review.report import make_report
from skillqg.review.store import Store
from skillqg.review.tables import LEGEND, report_tables
from skillqg.review.tasks import FORMS, Answer, Form, Task
from skillqg.serving.access import authorize
from skillqg.serving.faults import fault_response

_STATIC = Path(__file__).parent / "static"
_LONGEST_NAME = 40
# Room to mark every sentence of the longest passage.
_BODY_BYTES = 64 << 10
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Choice(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    aspect: str
    answer: Answer


def _desk(request: Request, rater: str) -> Desk:
    # A phone may capitalise a name that a laptop does not.
    name = " ".join(unicodedata.normalize("NFKC", rater).lower().split())
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise SkillQGError(f"a rater's name has 1 to {_LONGEST_NAME} printable characters")
    return Desk(request.app.state.store, name)


RatersDesk = Annotated[Desk, Depends(_desk)]


def _admit(request: Request, key_digest: str | None) -> None:
    # The page's own files hold nothing of the study, and must load to ask for the key.
    path = request.scope["path"]
    if key_digest is None or not (path == "/" or path.startswith("/static/")):
        authorize(request, key_digest)
    length = int(request.headers.get("content-length", 0))
    if length > _BODY_BYTES or "transfer-encoding" in request.headers:
        raise HTTPException(413, f"a body must state its length, of {_BODY_BYTES} bytes at most")


def _guard(app: FastAPI, key_digest: str | None) -> None:
    @app.middleware("http")
    async def guard(request: Request, route: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            _admit(request, key_digest)
            response = await route(request)
        except HTTPException as fault:
            response = fault_response(fault)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(SkillQGError)
    def refused(request: Request, error: SkillQGError) -> Response:
        status = 503 if isinstance(error, StorageError) else 422
        return fault_response(HTTPException(status, str(error)))

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        return fault_response(HTTPException(422, f"{place}: {fault['msg']}"))


def review_app(store: Store, key_digest: str | None, report_key: str) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.store = store
    app.mount("/static", StaticFiles(directory=_STATIC))
    _guard(app, key_digest)

    @app.get("/")
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/api/forms")
    def forms() -> dict[Task, Form]:
        return {task: FORMS[task] for task in store.plan.tasks}

    @app.get("/api/items")
    def entries(desk: RatersDesk) -> list[Entry]:
        return desk.entries()

    @app.get("/api/items/{number}")
    def sheet(desk: RatersDesk, number: int) -> Sheet:
        return desk.sheet(number)

    @app.put("/api/items/{number}")
    def judge(desk: RatersDesk, number: int, choice: Choice) -> Sheet:
        return desk.judge(number, choice.aspect, choice.answer)

    @app.post("/api/disputes")
    def begin_settling(desk: RatersDesk) -> list[Entry]:
        return desk.begin_settling()

    @app.get("/api/disputes/{number}")
    def dispute(desk: RatersDesk, number: int) -> Sheet:
        return desk.dispute(number)

    @app.put("/api/disputes/{number}")
    def settle(desk: RatersDesk, number: int, choice: Choice) -> Sheet:
        return desk.settle(number, choice.aspect, choice.answer)

    @app.get("/api/report")
    def report(x_report_key: Annotated[str, Header()] = "") -> dict[str, Any]:
        # A rater who watched the figures move could tell whose question was just judged.
        if not hmac.compare_digest(x_report_key.encode(), report_key.encode()):
            raise HTTPException(403, "the report needs the link that skillqg review last printed")
        made = make_report(store)
        tables = [table._asdict() for table in report_tables(made)]
        return {"tables": tables, "legend": LEGEND, "report": made.model_dump(mode="json")}

    return app
