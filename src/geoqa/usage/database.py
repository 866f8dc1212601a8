"""A private, versioned SQLite file that several processes share."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import get_type_hints

from filelock import FileLock, Timeout

from geoqa.core.errors import StoreUnavailableError

FORMAT = 1
WAIT_SECONDS = 5.0

# No write-ahead log, and no temporary files: both would keep copies of erased text.
_PRAGMAS = "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = ON;"


@dataclass(frozen=True)
class Database:
    """Opened for one job at a time, so the file can be copied, replaced or deleted under a running service."""

    path: Path
    schema: str
    remedy: str  # for a damaged file

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A file that is not there reads as empty, and is not made."""
        if self.path.exists():
            with self._locked(), closing(self._open(self.path)) as db:
                yield db
        else:
            with closing(self._open(":memory:")) as db:
                yield db

    @contextmanager
    def writing(self, *, afresh: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction. `afresh` first empties the file, which works on a damaged one and on a full disk."""
        with self._locked():
            if afresh:
                Path(f"{self.path}-journal").unlink(missing_ok=True)
                self.path.unlink(missing_ok=True)
            self.path.touch(0o600)
            with suppress(PermissionError):  # another user's file, or a file system without modes
                self.path.chmod(0o600)
            with closing(self._open(self.path)) as db, db:
                yield db

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """SQLite's own locks do not cover deleting the file."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), WAIT_SECONDS, mode=0o600):
                yield
        except Timeout:
            raise StoreUnavailableError(f"{self.path} is busy. Try again in a moment.") from None
        except OSError as error:
            raise StoreUnavailableError(f"{self.path} cannot be used: {error.strerror}.") from error
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # the latter: SQLite quotes a damaged schema
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise StoreUnavailableError(f"{self.path} is damaged. {self.remedy}") from error
            raise StoreUnavailableError(f"{self.path} cannot be used: {error}.") from error

    def _open(self, path: Path | str) -> sqlite3.Connection:
        db = sqlite3.connect(path, timeout=WAIT_SECONDS)
        try:
            db.executescript(_PRAGMAS)
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise StoreUnavailableError(
                    f"{self.path} has format {version}, and this geoqa reads {FORMAT}. Upgrade geoqa."
                )
            if not version:
                db.executescript(f"BEGIN; {self.schema} PRAGMA user_version = {FORMAT}; COMMIT;")
        except BaseException:
            db.close()
            raise
        return db


def typed[T](kind: type[T], rows: Iterable[tuple[object, ...]]) -> list[T]:
    """Rows as dataclasses. SQLite does not notice damage that leaves a cell of another type."""
    types, listed = get_type_hints(kind).values(), list(rows)
    if not all(all(map(isinstance, row, types, strict=True)) for row in listed):
        raise sqlite3.DatabaseError
    return [kind(*row) for row in listed]


def scrub(db: sqlite3.Connection) -> None:
    """Commits and rewrites the file: `secure_delete` misses the copies that moving rows between pages leaves."""
    db.commit()
    db.execute("VACUUM")
