"""What counting costs, in CPU time, against one SQLite commit for each question. About twenty seconds.

python -m benchmarks.question_log
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from time import process_time
from types import SimpleNamespace

from geoqa.qa.reply import Entity
from geoqa.usage.log import QUESTIONS, QuestionLog
from geoqa.usage.recorder import Recorder

BATCH = 500  # a busy worker's second
ROUNDS = 10


def asked(start, count):
    """The dearest case: every question is new, and names a missing entity."""
    for name in (f"第{n * 7919 % 1_000_003}号矿" for n in range(start, start + count)):
        entities = [Entity(name, 0, len(name), "GENT", None)]
        reply = SimpleNamespace(status="unknown_entity", confidence=0.9, intent=None, entities=entities, context=None)
        yield f"{name}的硬度是多少", reply


def seconds(job, *arguments, **options):
    began = process_time()
    job(*arguments, **options)
    return process_time() - began


def each(record, pairs):
    for pair in pairs:
        record(*pair)


def one_commit_each(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE questions (text PRIMARY KEY, count, status);")

        def record(question, reply):
            with db:
                db.execute(
                    "INSERT INTO questions VALUES (?, 1, ?) ON CONFLICT (text) DO UPDATE SET count = count + 1",
                    (question, reply.status),
                )

        return seconds(each, record, list(asked(0, BATCH))) / BATCH


def measure(folder, rows):
    log = QuestionLog(folder, 90)
    recorder, recording, writing = Recorder(log), 0.0, 0.0
    for start in range(0, rows, BATCH):
        pairs = list(asked(start, BATCH))
        costs = seconds(each, recorder.record, pairs), seconds(recorder.flush)
        if start >= rows - ROUNDS * BATCH:
            recording, writing = recording + costs[0], writing + costs[1]
    print(
        f"{rows:6,} questions, {log.file.path.stat().st_size / 1e6:4.1f} MB: "
        f"{1e6 * recording / ROUNDS / BATCH:.1f} µs in /ask, {1e6 * writing / ROUNDS / BATCH:.0f} µs later; "
        f"hot list {1e3 * seconds(log.listed, 'hot', 50):.0f} ms, "
        f"gaps {1e3 * seconds(log.missing, facts=False, limit=2000):.0f} ms, "
        f"erasing one {1e3 * seconds(log.erase, pairs[0][0]):.0f} ms"
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        print(f"one commit each: {1e6 * one_commit_each(Path(folder, 'usual.sqlite')):.0f} µs in /ask")
        for rows in QUESTIONS // 10, QUESTIONS:
            measure(Path(folder, str(rows)), rows)


if __name__ == "__main__":
    main()
