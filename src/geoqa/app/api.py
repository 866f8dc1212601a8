"""The HTTP service."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import PlainTextResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from geoqa.app import problems
from geoqa.app.access import AskGate
from geoqa.app.admin import mount_admin
from geoqa.app.admission import Turnstile
from geoqa.app.api_docs import mount_docs
from geoqa.app.ask import mount_ask
from geoqa.app.extract_routes import mount_extract
from geoqa.app.metrics import Metrics
from geoqa.app.observer import Observer
from geoqa.app.page import mount_page
from geoqa.app.services import Services, Worker
from geoqa.app.settings import Settings
from geoqa.app.tokens import asking_tokens
from geoqa.app.usage_routes import mount_usage
from geoqa.core.errors import StoreUnavailableError
from geoqa.qa.answerer import Answerer

logger = logging.getLogger(__name__)


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    tokens = asking_tokens(settings)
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
        openapi_tags=[{"name": "ask"}],  # first in Swagger
        docs_url=None,
        redoc_url=None,
        exception_handlers=problems.HANDLERS,
    )
    services = Services(settings, store, answerer, Worker(store))
    turnstile, metrics = Turnstile(settings.max_wait_seconds), Metrics()
    mount_ask(app, answerer, mount_usage(app, services), turnstile, metrics)
    _mount_health(app, answerer, metrics)
    mount_docs(app, private=bool(tokens))
    mount_admin(app, services)
    mount_extract(app, services)
    mount_page(app, services)

    # From the inside outwards: a browser's preflight carries no token, and a refusal is counted like any response.
    app.add_middleware(AskGate, tokens, turnstile)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["Authorization"],
            expose_headers=["Retry-After", "Content-Disposition"],
        )
    app.add_middleware(Observer, metrics, access_log=settings.access_log)
    return app


def _mount_health(app: FastAPI, answerer: Answerer, metrics: Metrics) -> None:
    @app.get("/healthz", tags=["health"], summary="The process is alive")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz", tags=["health"], summary="The models are loaded and the store answers")
    async def readyz() -> dict[str, str]:
        await answerer.check_store()
        return {"status": "ready"}

    @app.get("/metrics", tags=["health"], summary="Prometheus metrics", response_class=PlainTextResponse)
    async def prometheus() -> Response:
        return Response(metrics.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
