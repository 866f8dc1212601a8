"""Takes the questions of one worker in turn, and refuses those that would wait too long.

An answer holds the event loop, so only one is ever "in flight", while the rest queue unseen in sockets. Here one
question starts in each pass of the loop. The loop reads new requests in between, and their waiting can be measured.
"""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from geoqa.core.errors import GeoqaError

# The loop accepts one connection in a pass. So while requests keep arriving, up to this many passes go by between two
# questions, and a flood of new connections is refused here and does not pile up in the listen queue.
_LISTENING_PASSES = 64
_QUIET_PASSES = 3  # a connection takes some passes from being accepted to having its request read


class OverloadedError(GeoqaError):
    def __init__(self) -> None:
        super().__init__("The service is too busy. Try again in a moment.")


class Turnstile:
    def __init__(self, max_wait: float) -> None:
        self._max_wait = max_wait
        self._waiting: deque[tuple[float, asyncio.Future[None]]] = deque()
        self._turning: asyncio.AbstractEventLoop | None = None  # the loop that has `_turn` scheduled
        self._arrived = False

    async def enter(self, *, admitted: bool = False) -> None:
        """Returns at once if nobody is waiting. Work that was `admitted` before waits too, but is never refused."""
        loop = asyncio.get_running_loop()
        if self._turning is not loop:
            self._turning = loop
            loop.call_soon(self._turn, loop, _LISTENING_PASSES)
            return
        self._arrived = not admitted or self._arrived
        now = monotonic()
        # Half, since the queue is longer now than when its first joined it.
        if not admitted and self._waiting and now - self._waiting[0][0] > self._max_wait / 2:
            raise OverloadedError
        turn = loop.create_future()
        self._waiting.append((now, turn))
        await turn
        if not admitted and monotonic() - now > self._max_wait:
            raise OverloadedError

    def _turn(self, loop: asyncio.AbstractEventLoop, passes: int, quiet: int = 0) -> None:
        quiet, self._arrived = 0 if self._arrived else quiet + 1, False
        if quiet <= _QUIET_PASSES and passes:
            loop.call_soon(self._turn, loop, passes - 1, quiet)
            return
        while self._waiting:
            _, turn = self._waiting.popleft()
            if not turn.done():  # else its task was cancelled
                turn.set_result(None)
                loop.call_soon(self._turn, loop, _LISTENING_PASSES)
                return
        self._turning = None


class Places:
    """Bounds the work that has begun and is waiting on something else, such as a slow database."""

    def __init__(self, count: int) -> None:
        self._free = count

    @contextmanager
    def taken(self) -> Iterator[None]:
        if not self._free:
            raise OverloadedError
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1
