"""Which loads are running, as files in the data folder, so that every worker and command sees the same.

A load holds a lock beside its file. The system frees the lock of a killed process, which shows its file to be stale.
"""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from geoqa.kg.engine import Progress
from geoqa.kg.manifest import new_id

_SHOWN_ROWS = 50_000  # a smaller load is over before anyone looks
_SHOWN_SECONDS = 1.0


@dataclass(frozen=True)
class Load:
    name: str
    stage: str  # waiting, reading, writing or indexing
    rows: int  # done in this stage


@contextmanager
def announced(data_dir: Path, name: str, show: Progress) -> Iterator[Progress]:
    """Lists the load until the block ends. A long one also goes to `show`, once a second. No load fails for this."""
    path = data_dir / "loads" / f"{time.time_ns()}-{new_id()}.json"
    shown_stage, shown_at = "", 0.0

    def progress(stage: str, rows: int) -> None:
        nonlocal shown_stage, shown_at
        with suppress(OSError):
            draft = path.with_suffix(".draft")
            draft.write_text(json.dumps(asdict(Load(name, stage, rows))), encoding="ascii")
            draft.replace(path)
        if rows >= _SHOWN_ROWS and (stage != shown_stage or time.monotonic() > shown_at + _SHOWN_SECONDS):
            shown_stage, shown_at = stage, time.monotonic()
            show(stage, rows)

    with ExitStack() as stack:
        stack.callback(_forget, path)
        with suppress(OSError):
            stack.enter_context(FileLock(path.with_suffix(".lock")))
        progress("waiting", 0)
        yield progress


def running_loads(data_dir: Path) -> list[Load]:
    """The oldest first."""
    loads = []
    for path in sorted((data_dir / "loads").glob("*.json")):
        with suppress(OSError, ValueError, TypeError):  # it ended meanwhile
            try:
                with FileLock(path.with_suffix(".lock"), blocking=False):
                    pass
            except Timeout:
                loads.append(Load(**json.loads(path.read_bytes())))
            else:
                _forget(path)
    return loads


def _forget(path: Path) -> None:
    for suffix in ".json", ".draft", ".lock":
        with suppress(OSError):
            path.with_suffix(suffix).unlink()
