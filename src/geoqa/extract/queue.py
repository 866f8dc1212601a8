"""The review queue: one SQLite file in the data folder, which any number of processes can share."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from geoqa.core.errors import NotFoundError, StoreUnavailableError, TooLargeError
from geoqa.extract.candidates import Candidate

FORMAT = 1
QUEUED = 200_000
_WAIT_SECONDS = 60  # for another process, which may be accepting into a large source

_FIELDS = (
    *("subject", "predicate", "object", "confidence", "start", "end"),
    *("sentence", "object_type", "document", "page", "id"),
)
_COLUMNS = ", ".join(f'"{name}"' for name in _FIELDS)
# AUTOINCREMENT, so that an id on a reviewer's screen can never come to mean another candidate.
_SCHEMA = """CREATE TABLE candidates (
    id INTEGER PRIMARY KEY AUTOINCREMENT, subject TEXT, predicate TEXT, object TEXT, confidence REAL,
    start INTEGER, "end" INTEGER, sentence TEXT, object_type TEXT, document TEXT, page INTEGER,
    UNIQUE (subject, predicate, object, document))"""
_FIND = f"SELECT {_COLUMNS} FROM candidates WHERE subject = ? AND predicate = ? AND object = ? AND document = ?"
_INSERT = f"INSERT INTO candidates ({_COLUMNS}) VALUES ({', '.join('?' * len(_FIELDS))})"


class ReviewQueue:
    """Every method blocks. The file is made by the first call."""

    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "review.sqlite3"

    def add(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """All or none. A fact that already waits from the same document is returned as it waits."""
        found = list(islice(candidates, QUEUED + 1))  # before the lock is taken, as extracting them can take minutes
        queued: dict[int | None, Candidate] = {}
        with self._transaction() as database:
            for each in found:
                row = database.execute(_FIND, (each.subject, each.predicate, each.object, each.document)).fetchone()
                if row:
                    queued.setdefault(row[-1], Candidate(*row))
                else:
                    number = database.execute(_INSERT, [getattr(each, name) for name in _FIELDS]).lastrowid
                    queued[number] = replace(each, id=number)
            if max(_count(database), len(found)) > QUEUED:
                raise TooLargeError(f"At most {QUEUED:,} candidates can wait. Accept or reject some first.")
        return list(queued.values())

    def page(self, limit: int, offset: int = 0) -> tuple[int, list[Candidate]]:
        """How many wait, and some of them, oldest first."""
        with self._transaction(write=False) as database:
            rows = database.execute(f"SELECT {_COLUMNS} FROM candidates ORDER BY id LIMIT ? OFFSET ?", (limit, offset))
            return _count(database), [Candidate(*row) for row in rows]

    def reject(self, ids: Iterable[int]) -> int:
        """How many were still there."""
        with self._transaction() as database:
            return _delete(database, ids)

    @contextmanager
    def taken(self, ids: Sequence[int]) -> Iterator[list[Candidate]]:
        """They leave the queue only if the block ends without an error. No one else can take them meanwhile."""
        with self._transaction() as database:
            select = f"SELECT {_COLUMNS} FROM candidates WHERE id = ?"
            rows = {number: database.execute(select, (number,)).fetchone() for number in ids}
            if missing := [str(number) for number, row in rows.items() if row is None]:
                raise NotFoundError(
                    f"No candidate waits under the id {', '.join(missing[:10])}: it may have been reviewed already. "
                    "Nothing was accepted."
                )
            _delete(database, ids)
            yield [Candidate(*rows[number]) for number in ids]

    @contextmanager
    def _transaction(self, *, write: bool = True) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)) as database:
                database.execute("BEGIN IMMEDIATE" if write or not _format(database) else "BEGIN")
                if not (found := _format(database)):
                    database.execute(_SCHEMA)
                    database.execute(f"PRAGMA user_version = {FORMAT}")
                elif found != FORMAT:
                    raise StoreUnavailableError(
                        f"The review queue is in format {found}, and this release reads format {FORMAT}. Upgrade geoqa."
                    )
                yield database
                database.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            raise StoreUnavailableError(f"The review queue in {self.path} cannot be used: {error}.") from error


def _format(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _count(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT count(*) FROM candidates").fetchone()[0])


def _delete(database: sqlite3.Connection, ids: Iterable[int]) -> int:
    return database.executemany("DELETE FROM candidates WHERE id = ?", ((number,) for number in ids)).rowcount
