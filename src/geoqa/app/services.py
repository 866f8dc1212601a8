"""What the routes work with."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from anyio import CapacityLimiter, to_thread

from geoqa.app.settings import Settings
from geoqa.core.errors import StoreUnavailableError, TooLargeError
from geoqa.kg.store import Store
from geoqa.qa.answerer import Answerer


class Worker:
    """Runs the store's blocking calls off the event loop, one large job at a time so that memory stays bounded."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._limiter = CapacityLimiter(1)

    async def run[T](self, job: Callable[[], T]) -> T:
        try:
            return await to_thread.run_sync(job, limiter=self._limiter)
        except MemoryError:
            raise TooLargeError("The server has too little memory for this. Nothing was changed.") from None

    async def change[T](self, job: Callable[[], T]) -> T:
        """Then loads the new catalog, so that the next question does not wait for it."""
        result = await self.run(job)
        with suppress(StoreUnavailableError):  # the change is committed all the same
            await self.store.graph()
        return result


@dataclass(frozen=True)
class Services:
    settings: Settings
    store: Store
    answerer: Answerer
    worker: Worker
