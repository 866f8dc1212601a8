"""The OpenAPI document, completed with what middleware adds to the routes, and Swagger UI."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html

from geoqa.app.access import level
from geoqa.app.observer import POLICY

_PROBLEM = {"type": "object", "required": ["detail"], "properties": {"detail": {"type": "string"}}}
_PROBLEMS = {
    "400": "The body cannot be read",
    "401": "The token is missing or wrong",
    "404": "There is nothing by that name",
    "413": "Past a limit",
    "422": "Malformed",
    "429": "Too busy; try again after Retry-After",
    "503": "The database does not answer",
}
_SCHEME = {"type": "http", "scheme": "bearer", "description": "The admin token, or for asking GEOQA_ASK_TOKEN"}


def mount_docs(app: FastAPI, *, private: bool) -> None:
    generate = app.openapi
    app.openapi = cache(lambda: _completed(generate(), private))  # type: ignore[method-assign]

    @app.get("/docs", include_in_schema=False)
    async def swagger(request: Request) -> Response:
        root = request.scope.get("root_path", "").rstrip("/")
        page = get_swagger_ui_html(
            title="geoqa API",
            openapi_url=f"{root}/openapi.json",
            swagger_js_url=f"{root}/static-offline-docs/swagger-ui-bundle.js",
            swagger_css_url=f"{root}/static-offline-docs/swagger-ui.css",
            swagger_favicon_url=f"{root}/static-offline-docs/favicon.png",
            swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None, "showExtensions": False},
        )
        (script,) = re.findall(rb"<script>(.*?)</script>", page.body, re.DOTALL)
        digest = b64encode(sha256(script).digest()).decode()
        page.headers["Content-Security-Policy"] = f"{POLICY}; script-src 'self' 'sha256-{digest}'"
        return page


def _completed(document: dict[str, Any], private: bool) -> dict[str, Any]:
    components = document["components"]
    components["securitySchemes"] = {"HTTPBearer": _SCHEME}
    components["schemas"]["Problem"] = _PROBLEM
    for unused in "HTTPValidationError", "ValidationError":
        components["schemas"].pop(unused, None)
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path, operations in document["paths"].items():
        guarded = level(path) == "admin" or (private and level(path) == "ask")
        for operation in operations.values():
            has_body, reads_store = "requestBody" in operation, path not in ("/healthz", "/metrics")
            has_input = has_body or "parameters" in operation
            applies = {
                "400": has_body,
                "401": guarded,
                "404": has_input and not path.startswith("/ask"),
                "413": has_input,
                "422": has_input,
                "429": level(path) == "ask" and reads_store,
                "503": reads_store,
            }
            operation["responses"] |= {
                status: {"description": text, "content": content}
                for status, text in _PROBLEMS.items()
                if applies[status]
            }
            if guarded:
                operation["security"] = [{"HTTPBearer": []}]
    return document
