"""Takes counting off the answer's path: a question joins a list in memory, and a thread writes the list out."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from geoqa.core.errors import GeoqaError
from geoqa.qa.reply import Reply
from geoqa.usage.gaps import Asked
from geoqa.usage.log import Flag, QuestionLog
from geoqa.usage.text import checked

logger = logging.getLogger(__name__)

PENDING_QUESTIONS = 10_000  # wait in memory while the file cannot be written; beyond that the oldest are dropped
PENDING_FLAGS = 500
FLUSH_SECONDS = 1.0
RETRY_SECONDS = 30.0
SWEEP_SECONDS = 3600.0


class Recorder:
    def __init__(self, log: QuestionLog, *, enabled: bool = True) -> None:
        self.enabled = enabled
        self._log = log
        self._asked: deque[Asked] = deque(maxlen=PENDING_QUESTIONS * enabled)
        self._flags: deque[Flag] = deque(maxlen=PENDING_FLAGS * enabled)
        self._unwritten: tuple[list[Asked], list[Flag]] = [], []
        self._flushing = threading.Lock()
        self._complaint = ""

    def record(self, question: str, reply: Reply) -> None:
        self._asked.append(
            Asked(
                question, self._log.clock(), reply.status, reply.confidence, reply.intent, reply.entities, reply.context
            )
        )

    def flag(self, question: str) -> None:
        self._flags.append(Flag(checked(question), self._log.clock()))

    def flush(self) -> bool:
        """Whether everything is written. What is not is kept for the next try."""
        with self._flushing:
            asked, flags = self._unwritten
            asked = (asked + [self._asked.popleft() for _ in range(len(self._asked))])[-PENDING_QUESTIONS:]
            flags = (flags + [self._flags.popleft() for _ in range(len(self._flags))])[-PENDING_FLAGS:]
            written = not (asked or flags) or self._attempt(lambda: self._log.add(asked, flags))
            self._unwritten = ([], []) if written else (asked, flags)
            return written

    @contextmanager
    def running(self) -> Iterator[None]:
        stopped = threading.Event()
        thread = threading.Thread(target=self._run, args=(stopped,), name="geoqa-questions", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()
            self.flush()

    def _run(self, stopped: threading.Event) -> None:
        """Old questions are forgotten even while none are asked, or none are kept."""
        next_sweep = monotonic()
        while True:
            if monotonic() >= next_sweep:
                self._attempt(self._log.forget_old)
                next_sweep = monotonic() + SWEEP_SECONDS
            if stopped.wait(FLUSH_SECONDS if self.flush() else RETRY_SECONDS):
                return

    def _attempt(self, job: Callable[[], None]) -> bool:
        try:
            job()
        except Exception as error:  # nothing that goes wrong here may end the thread
            if str(error) != self._complaint:
                logger.warning("Questions are not being counted: %s", error, exc_info=not isinstance(error, GeoqaError))
            self._complaint = str(error)
            return False
        self._complaint = ""
        return True
