"""The HTTP service."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline

from geoqa.app.admin import mount_admin
from geoqa.app.ask import mount_ask
from geoqa.app.extract_routes import mount_extract
from geoqa.app.page import mount_page
from geoqa.app.services import Services, Worker
from geoqa.app.settings import Settings
from geoqa.app.usage_routes import mount_usage
from geoqa.core.errors import GeoqaError, InvalidInputError, NotFoundError, StoreUnavailableError, TooLargeError
from geoqa.qa.answerer import Answerer

logger = logging.getLogger(__name__)

_STATUS = {TooLargeError: 413, InvalidInputError: 422, NotFoundError: 404, StoreUnavailableError: 503}


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    store = settings.open_store()
    answerer = Answerer(store, settings.model_dir)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        try:
            await answerer.warm_up()
        except StoreUnavailableError as error:
            logger.warning("%s Questions get 503 until it answers.", error)
        yield
        await store.aclose()

    app = FastAPIOffline(
        title="geoqa",
        summary="Answers Chinese geology questions from a knowledge graph, or says why it cannot.",
        version=version("geoqa"),
        lifespan=lifespan,
        redoc_url=None,
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
        exception_handlers={GeoqaError: _refused, RequestValidationError: _malformed},
    )
    services = Services(settings, store, answerer, Worker(store))
    mount_ask(app, answerer, mount_usage(app, services))

    @app.get("/healthz", tags=["health"], summary="The process is alive")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz", tags=["health"], summary="The models are loaded and the store answers")
    async def readyz() -> dict[str, str]:
        await answerer.check_store()
        return {"status": "ready"}

    mount_admin(app, services)
    mount_extract(app, services)
    mount_page(app, services)
    return app


async def _refused(_: Request, error: GeoqaError) -> Response:
    status = next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 422)
    return _problem(str(error), status)


async def _malformed(_: Request, error: RequestValidationError) -> Response:
    """Without the input that FastAPI would echo, which may be huge or not even encodable."""
    causes = [f"{'.'.join(map(str, each['loc'])) or 'body'}: {each['msg']}" for each in error.errors()[:5]]
    return _problem("; ".join(causes), 422)


def _problem(detail: str, status: int) -> Response:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)
