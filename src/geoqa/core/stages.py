"""Where the time of one question goes, stage by stage."""

from contextvars import ContextVar
from time import perf_counter

_current: ContextVar[Timer | None] = ContextVar("stages", default=None)


class Timer:
    """Times the question asked inside its `with` block. Each asyncio task sees its own."""

    __slots__ = ("_token", "last", "seconds")

    def __enter__(self) -> dict[str, float]:
        self.seconds: dict[str, float] = {}
        self.last = perf_counter()
        self._token = _current.set(self)
        return self.seconds

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)


def lap(stage: str) -> None:
    """Adds the time since the last lap to `stage`. Does nothing outside a `Timer`."""
    timer = _current.get()
    if timer is not None:
        now = perf_counter()
        timer.seconds[stage] = timer.seconds.get(stage, 0.0) + now - timer.last
        timer.last = now
