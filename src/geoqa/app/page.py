"""The web page: its files, and the routes that only it needs."""

import mimetypes
from os import PathLike, stat_result
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import Scope

from geoqa.app.explore_routes import explore_routes
from geoqa.app.services import Services

STATIC = Path(__file__).parent / "static"

# A browser refuses a file of the wrong type, and Windows takes types from a registry that other programs edit.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class _Files(StaticFiles):
    """Always revalidated, so that an upgrade never leaves a browser with modules of two releases."""

    def file_response(
        self, full_path: str | PathLike[str], stat_result: stat_result, scope: Scope, status_code: int = 200
    ) -> Response:
        response = super().file_response(full_path, stat_result, scope, status_code)
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount_page(app: FastAPI, services: Services) -> None:
    for suffix, media_type in _TYPES.items():
        mimetypes.add_type(media_type, suffix)
    files = _Files(directory=STATIC)

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def index(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    app.mount("/static", GZipMiddleware(files, compresslevel=4))
    app.include_router(explore_routes(services))
