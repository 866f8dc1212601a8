"""The outermost middleware: safety headers on every response, and its metrics and log line."""

import logging
from http import HTTPMethod
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from geoqa.app.access import level, route_path
from geoqa.app.metrics import Metrics

logger = logging.getLogger("geoqa.request")

POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_POLICY_HEADER = (b"content-security-policy", POLICY.encode())
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"referrer-policy", b"no-referrer")]
_METHODS = frozenset(method.value for method in HTTPMethod)


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics, *, access_log: bool) -> None:
        self._app = app
        self._metrics = metrics
        self._access_log = access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, status, path = perf_counter(), 500, route_path(scope)

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], [*message.get("headers", ()), *_HEADERS]
                message["headers"] = headers if _POLICY_HEADER[0] in dict(headers) else [*headers, _POLICY_HEADER]
            await send(message)

        try:
            await self._app(scope, receive, sending)
        finally:
            self._report(scope, path, status, perf_counter() - began)

    def _report(self, scope: Scope, path: str, status: int, seconds: float) -> None:
        """By the route's template. The path and the query may hold a question, and there is no end to them."""
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route, admin = getattr(scope.get("route"), "path", ""), level(path) == "admin"
        if admin:  # a route in a router does not know the router's prefix
            route = "/admin" + route.removeprefix("/admin")
        self._metrics.served(method, route or "other", status, seconds)
        if self._access_log or status == 500 or (admin and method != "GET" and status != 401):
            fields = {"method": method, "route": route or "other", "status": status, "ms": round(seconds * 1e3, 1)}
            logger.info("request", extra=fields)
