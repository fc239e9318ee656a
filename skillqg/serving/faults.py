"""Faults as HTTP answers, and as log entries that hold none of the user's text."""

import logging
import traceback

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

_RETRY_SECONDS = 5
_LONGEST_DETAIL = 400


def try_later(status: int, reason: str) -> HTTPException:
    detail = f"{reason}; try again in {_RETRY_SECONDS} seconds"
    return HTTPException(status, detail, {"Retry-After": str(_RETRY_SECONDS)})


def fault_response(fault: HTTPException) -> JSONResponse:
    # A message may quote the request, which may be long, and need not be valid Unicode.
    detail = fault.detail[:_LONGEST_DETAIL].encode(errors="backslashreplace").decode()
    return JSONResponse({"detail": detail}, fault.status_code, fault.headers)


def log_fault(error: BaseException) -> None:
    """Its type and place. Its message is left out, since that may quote a passage."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("ray.serve").error("%s at\n%s", type(error).__name__, frames)
