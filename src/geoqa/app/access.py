"""Who may call what. A path that is not listed as open is taken to reveal the graph."""

import secrets
from collections.abc import Sequence
from typing import Literal

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from geoqa.app.admission import OverloadedError, Turnstile
from geoqa.app.problems import problem, refusal
from geoqa.core import limits

_BODY_BYTES = {"/ask": limits.ASK_BODY_BYTES, "/ask/batch": limits.BATCH_BODY_BYTES}
_FORM_BYTES = 64 * 1024  # what multipart adds around the files
_OPEN_PATHS = frozenset({"/", "/favicon.ico", "/healthz", "/readyz", "/docs", "/openapi.json"})
_OPEN_FOLDERS = ("/static/", "/static-offline-docs/")


def route_path(scope: Scope) -> str:
    """As the router sees it: behind a proxy, the path may or may not begin with the prefix of the service."""
    path: str = scope["path"]
    root = scope.get("root_path")
    return path[len(root) :] if root and f"{path}/".startswith(f"{root}/") else path


def level(path: str) -> Literal["open", "ask", "admin"]:
    if f"{path}/".startswith("/admin/"):
        return "admin"
    return "open" if path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS) else "ask"


def _header(scope: Scope, name: bytes) -> bytes:
    headers: Sequence[tuple[bytes, bytes]] = scope["headers"]
    for key, value in headers:
        if key == name:
            return value
    return b""


def _has_token(scope: Scope, tokens: Sequence[bytes]) -> bool:
    scheme, _, given = _header(scope, b"authorization").partition(b" ")
    return scheme.lower() == b"bearer" and any(secrets.compare_digest(given.strip(), token) for token in tokens)


def _at_most(limit: int, detail: str, scope: Scope, receive: Receive) -> Receive:
    """Reading a larger body raises 413, before it is all in memory. `detail` is the message."""
    declared, left = _header(scope, b"content-length"), limit

    async def counted() -> Message:
        nonlocal left
        if declared.isdigit() and (len(declared) > 18 or int(declared) > limit):
            raise HTTPException(413, detail)
        message = await receive()
        left -= len(message.get("body", b""))
        if left < 0:
            raise HTTPException(413, detail)
        return message

    return counted


class AskGate:
    """Guards what lies outside /admin. With no `tokens`, anyone may ask."""

    def __init__(self, app: ASGIApp, tokens: Sequence[str], turnstile: Turnstile) -> None:
        self._app = app
        self._tokens = [token.encode() for token in tokens]
        self._turnstile = turnstile

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or level(path := route_path(scope)) != "ask":
            await self._app(scope, receive, send)
            return
        if self._tokens and not _has_token(scope, self._tokens):
            detail = "This service needs a token. Send it as the header Authorization: Bearer TOKEN."
            await problem(detail, 401)(scope, receive, send)
            return
        # A question takes its turn once its body is read. Metrics are wanted most when others are refused.
        if scope["method"] == "GET" and path != "/metrics":
            try:
                await self._turnstile.enter()
            except OverloadedError as error:
                await refusal(error)(scope, receive, send)
                return
        limit = _BODY_BYTES.get(path, limits.OTHER_BODY_BYTES)
        await self._app(scope, _at_most(limit, f"The request has more than {limit:,} bytes.", scope, receive), send)


class AdminGate:
    """Middleware, because FastAPI reads a body before it runs a route's dependencies."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._tokens = [token.encode()]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or level(route_path(scope)) != "admin":
            await self._app(scope, receive, send)
            return
        if not _has_token(scope, self._tokens):
            await problem("Send the admin token, as the header Authorization: Bearer TOKEN.", 401)(scope, receive, send)
            return
        upload = _header(scope, b"content-type").lower().startswith(b"multipart/form-data")
        limit = limits.UPLOAD_BYTES if upload else limits.OTHER_BODY_BYTES
        detail = f"{'An upload' if upload else 'A request that is not a multipart upload'} has at most {limit:,} bytes."
        await self._app(scope, _at_most(limit + (_FORM_BYTES if upload else 0), detail, scope, receive), send)
