"""`geoqa serve`: uvicorn, and the processes that it runs."""

import logging
import os
import signal
import sys
import tempfile
import threading
import time
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn

from geoqa.app import logs, process
from geoqa.app.settings import Settings
from geoqa.core.errors import GeoqaError, InvalidInputError

if TYPE_CHECKING:
    from starlette.types import ASGIApp

logger = logging.getLogger(__name__)

_RUN_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_IDLE_SECONDS = 75  # longer than most proxies keep a connection, so that they close it first
_SILENT_SECONDS = 120  # before a worker counts as hung; parsing a large source holds the interpreter for a while
# A question gives the interpreter up at each model and query. During an upload, the default would cost 5 ms each time.
_SWITCH_SECONDS = 0.0005


def serve(host: str, port: int, workers: int) -> None:
    settings = Settings()
    logs.configure(settings)
    _warn_of_misspelt_settings()
    run = partial(
        uvicorn.run,
        f"{__name__}:worker",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        ws="none",
        log_config=None,
        access_log=False,  # it would hold query strings, and so questions
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=settings.shutdown_seconds,
        timeout_worker_healthcheck=_SILENT_SECONDS,
    )
    if workers == 1:
        os.environ.pop(_RUN_FOLDER, None)
        run()
        return
    with tempfile.TemporaryDirectory(prefix="geoqa-") as folder:
        os.environ[_RUN_FOLDER] = folder
        failure = Path(folder, "failure")
        threading.Thread(target=_stop_on, args=(failure,), daemon=True).start()
        run()
        if failure.exists():
            raise InvalidInputError(failure.read_text("utf-8"))


def worker() -> ASGIApp:
    """One of several that cannot start leaves the reason for the parent, and waits to be stopped with the others.

    Were it to exit, uvicorn might wait out all of `_SILENT_SECONDS` for its answer to a health check.
    """
    process.prepare(answering=True)
    from geoqa.app.api import create_app
    from geoqa.app.problems import problem

    settings = Settings()
    logs.configure(settings)
    sys.setswitchinterval(_SWITCH_SECONDS)
    logger.info("Opening the store. The first start also loads the starter graph into it.")
    try:
        return create_app(settings)
    except GeoqaError as error:
        if _RUN_FOLDER not in os.environ:
            raise
        folder = Path(os.environ[_RUN_FOLDER])
        draft = folder / f"failure.{os.getpid()}"
        draft.write_text(str(error), "utf-8", "replace")
        draft.replace(folder / "failure")
        return problem("The service could not start. Its log says why.", 503)


def _stop_on(failure: Path) -> None:
    while not failure.exists():
        time.sleep(0.5)
    signal.raise_signal(signal.SIGTERM)


def _warn_of_misspelt_settings() -> None:
    """GEOQA_ASK_TOKN would leave a private graph open."""
    known = [name.upper() for name in Settings.model_fields]
    for name in os.environ:
        prefix, _, rest = name.upper().partition("_")
        if prefix == "GEOQA" and rest not in known and not rest.startswith(("TEST_", "IMPORT_")):
            for meant in get_close_matches(rest, known, n=1, cutoff=0.7):
                logger.warning("%s is not a setting, and is ignored. Is GEOQA_%s meant?", name, meant)
