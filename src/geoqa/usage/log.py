"""The counts: each question's text, how often it was asked and flagged, and how it last fared. Never who asked."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from geoqa.core.text import fold
from geoqa.usage.database import Database, scrub, typed
from geoqa.usage.gaps import Asked, gaps
from geoqa.usage.text import checked, key_of, one_line

QUESTIONS = 50_000
GAPS = 50_000
FLAGS = 2_000  # in a table of their own, so that no number of them displaces a count
BUCKETS = 256

# `erasures` tells other workers to drop what they still hold in memory of an erased question. It names the question
# by one byte of its hash, which gives nothing of the text away.
_SCHEMA = """
CREATE TABLE questions (key TEXT PRIMARY KEY, question TEXT, count INT, last REAL, status TEXT, confidence REAL,
    intent TEXT);
CREATE TABLE flags (key TEXT PRIMARY KEY, question TEXT, count INT, last REAL);
CREATE TABLE gaps (key TEXT REFERENCES questions ON DELETE CASCADE, folded TEXT, predicate TEXT, subject TEXT,
    count INT, last REAL, PRIMARY KEY (key, folded, predicate));
CREATE TABLE erasures (bucket INTEGER PRIMARY KEY, time REAL);
"""
# Workers write out of order, so the later asking decides the status.
_COUNT = """INSERT INTO questions VALUES (?, ?, 1, ?, ?, ?, ?) ON CONFLICT (key) DO UPDATE SET count = count + 1,
    question = iif(excluded.last < last, question, excluded.question),
    status = iif(excluded.last < last, status, excluded.status),
    confidence = iif(excluded.last < last, confidence, excluded.confidence),
    intent = iif(excluded.last < last, intent, excluded.intent), last = max(last, excluded.last)"""
_ONE_MORE = "DO UPDATE SET count = count + 1, last = max(last, excluded.last)"

_STAMP = "strftime('%Y-%m-%dT%H:%M:%SZ', {}.last, 'unixepoch')"
_ASKED = f"""SELECT q.question, q.count, status, confidence, intent, ifnull(f.count, 0), {_STAMP.format("q")}
    FROM questions q LEFT JOIN flags f ON f.key = q.key AND f.last >= :since WHERE q.last >= :since"""
_VIEWS = {
    "hot": f"{_ASKED} ORDER BY q.count DESC, q.last DESC",
    "unanswered": f"{_ASKED} AND status != 'answered' ORDER BY q.count DESC, q.last DESC",
    "unsure": f"{_ASKED} ORDER BY confidence, q.count DESC",
    "flagged": f"""SELECT f.question, ifnull(q.count, 0), status, confidence, intent, f.count, {_STAMP.format("f")}
        FROM flags f LEFT JOIN questions q ON q.key = f.key AND q.last >= :since WHERE f.last >= :since
        ORDER BY q.count IS NULL, f.count DESC, f.last DESC""",
}


class Flag(NamedTuple):
    question: str
    time: float


@dataclass(frozen=True, slots=True)
class Counted:
    """A question that was flagged but never asked here has count 0 and no status."""

    question: str
    count: int
    status: str | None
    confidence: float | None
    intent: str | None
    flags: int
    last: str


@dataclass(frozen=True, slots=True)
class Missing:
    subject: str
    predicate: str
    count: int
    example: str  # the commonest question that wanted it


class QuestionLog:
    def __init__(self, data_dir: Path, days: int, clock: Callable[[], float] = time.time) -> None:
        remedy = "`geoqa questions erase --all` or DELETE /admin/questions starts it afresh."
        self.file = Database(data_dir / "questions.sqlite", _SCHEMA, remedy)
        self.clock = clock
        self._seconds = days * 86_400

    def add(self, asked: Sequence[Asked], flags: Sequence[Flag] = ()) -> None:
        with self.file.writing() as db:
            erased = dict(db.execute("SELECT * FROM erasures"))
            now = self.clock()

            def stands(key: str, time: float) -> bool:
                return not time <= erased.get(_bucket(key), 0) <= now  # a clock set back must not stop the counting

            kept = [(key, each) for each in asked if stands(key := key_of(each.question), each.time)]
            db.executemany(
                _COUNT, [(key, one_line(a.question), a.time, a.status, a.confidence, a.intent) for key, a in kept]
            )
            db.executemany(
                f"INSERT INTO gaps VALUES (?, ?, ?, ?, 1, ?) ON CONFLICT (key, folded, predicate) {_ONE_MORE}",
                [(key, fold(gap.subject), gap.predicate, gap.subject, a.time) for key, a in kept for gap in gaps(a)],
            )
            db.executemany(
                f"INSERT INTO flags VALUES (?, ?, 1, ?) ON CONFLICT (key) {_ONE_MORE}",
                [(key, *flag) for flag in flags if stands(key := key_of(flag.question), flag.time)],
            )
            _trim(db, "questions", QUESTIONS, "count, last")
            _trim(db, "gaps", GAPS, "count, last")
            _trim(db, "flags", FLAGS, "key IN (SELECT key FROM questions), count, last")

    def forget_old(self) -> None:
        if self.file.path.exists():
            with self.file.writing() as db:
                if _delete(db, ("questions", "flags", "gaps"), "last < ?", self._since()):
                    scrub(db)

    def listed(self, view: str, limit: int) -> list[Counted]:
        with self.file.reading() as db:
            rows = db.execute(f"{_VIEWS[view]} LIMIT :limit", {"since": self._since(), "limit": limit})
            return typed(Counted, rows)

    def missing(self, *, facts: bool, limit: int) -> list[Missing]:
        """Most wanted first."""
        # Beside one max(), SQLite takes the bare columns from the row that has the maximum.
        query = """SELECT subject, predicate, sum(g.count) AS total, question, max(g.count) FROM gaps g
            JOIN questions USING (key) WHERE (predicate != '') = ? AND g.last >= ? GROUP BY folded, predicate
            ORDER BY total DESC, folded, predicate LIMIT ?"""
        with self.file.reading() as db:
            return typed(Missing, (row[:4] for row in db.execute(query, (facts, self._since(), limit))))

    def dismiss(self, question: str) -> bool:
        """Clears a question's flags, and keeps its count."""
        key = key_of(checked(question))
        with self.file.writing() as db:
            return bool(_delete(db, ["flags"], "key = ?", key))

    def erase(self, question: str) -> bool:
        key = key_of(checked(question))
        with self.file.writing() as db:
            found = _delete(db, ("questions", "flags"), "key = ?", key)
            self._mark_erased(db, [_bucket(key)])
            scrub(db)
        return bool(found)

    def erase_all(self) -> None:
        with self.file.writing(afresh=True) as db:
            self._mark_erased(db, range(BUCKETS))

    def _mark_erased(self, db: sqlite3.Connection, buckets: Iterable[int]) -> None:
        db.executemany("REPLACE INTO erasures VALUES (?, ?)", [(bucket, self.clock()) for bucket in buckets])

    def _since(self) -> float:
        return self.clock() - self._seconds


def _bucket(key: str) -> int:
    return crc32(key.encode()) % BUCKETS


def _delete(db: sqlite3.Connection, tables: Iterable[str], condition: str, value: object) -> int:
    return sum(db.execute(f"DELETE FROM {table} WHERE {condition}", (value,)).rowcount for table in tables)


def _trim(db: sqlite3.Connection, table: str, most: int, worth: str) -> None:
    """Down to nine tenths, so that a new question has time to be asked again before the next trim."""
    (rows,) = db.execute(f"SELECT count(*) FROM {table}").fetchone()
    if rows > most:
        _delete(db, [table], f"rowid IN (SELECT rowid FROM {table} ORDER BY {worth} LIMIT ?)", rows - most * 9 // 10)
