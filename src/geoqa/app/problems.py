"""Every error reply: a status, and {"detail": one sentence}."""

import logging
import time
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from geoqa.app.admission import OverloadedError
from geoqa.app.questions import causes
from geoqa.core.errors import GeoqaError, NotFoundError, StoreUnavailableError, TooLargeError

logger = logging.getLogger(__name__)

_STATUS = {TooLargeError: 413, NotFoundError: 404, OverloadedError: 429, StoreUnavailableError: 503}
_HEADERS: Mapping[int, Mapping[str, str]] = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}
_REPEAT_SECONDS = 10  # an outage fails every request, and is logged this often


def problem(detail: str, status: int) -> Response:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, _HEADERS.get(status))


def refusal(error: GeoqaError | HTTPException | ClientDisconnect) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.detail, error.status_code)
    if isinstance(error, ClientDisconnect):
        return problem("The request was cut short.", 400)
    status = next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 422)
    if status in (429, 503):
        _warn_once(str(error), status, time.monotonic() // _REPEAT_SECONDS)
    return problem(str(error), status)


@lru_cache(maxsize=16)
def _warn_once(detail: str, status: int, period: float) -> None:
    logger.warning("%s", detail, extra={"status": status})


async def _refused(_: Request, error: GeoqaError | ClientDisconnect) -> Response:
    return refusal(error)


async def _malformed(_: Request, error: RequestValidationError) -> Response:
    return problem(causes(error.errors()), 422)


async def _failed(_: Request, error: Exception) -> Response:
    """The server logs the traceback afterwards."""
    return problem("geoqa failed on this request. That is a bug, and its log says where.", 500)


HANDLERS: dict[int | type[Exception], Any] = {
    GeoqaError: _refused,
    RequestValidationError: _malformed,
    ClientDisconnect: _refused,
    Exception: _failed,
}
