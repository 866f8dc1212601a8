"""Keeps the newest generation loaded for the questions of one process."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future

from geoqa.kg.engine import Engine
from geoqa.kg.snapshot import Snapshot

_PING_SECONDS = 0.3


class SnapshotCache:
    """However many questions find the snapshot stale, one thread loads the next."""

    def __init__(self, engine: Engine, load: Callable[[Snapshot | None], Snapshot]) -> None:
        self._engine = engine
        self._load = load
        self._snapshot: Snapshot | None = None
        self._loading: Future[Snapshot] | None = None
        self._lock = threading.Lock()

    async def current(self) -> Snapshot:
        if self._snapshot is not None and self._snapshot.view.is_current():
            return self._snapshot
        loading, began = self._begin()
        snapshot = await self._wait(loading)
        if not began and not snapshot.view.is_current():  # that load began before the latest commit
            snapshot = await self._wait(self._begin()[0])
        return snapshot

    def clear(self) -> None:
        self._snapshot = self._loading = None

    def _begin(self) -> tuple[Future[Snapshot], bool]:
        with self._lock:
            if self._loading is not None and not self._loading.done():
                return self._loading, False
            self._loading = Future()
            self._loading.set_running_or_notify_cancel()
            # A daemon, so that a frozen database cannot keep the process from exiting.
            threading.Thread(target=self._run, args=(self._loading,), name="geoqa-catalog", daemon=True).start()
            return self._loading, True

    def _run(self, loading: Future[Snapshot]) -> None:
        try:
            self._snapshot = snapshot = self._load(self._snapshot)
        except BaseException as error:
            loading.set_exception(error)
        else:
            loading.set_result(snapshot)

    async def _wait(self, loading: Future[Snapshot]) -> Snapshot:
        """A large catalog takes seconds, so a time limit cannot tell it from a frozen database. A ping can."""
        waiting = asyncio.wrap_future(loading)
        try:
            while not (await asyncio.wait([waiting], timeout=_PING_SECONDS))[0]:
                await self._engine.ping()
            return waiting.result()
        finally:
            waiting.cancel()
