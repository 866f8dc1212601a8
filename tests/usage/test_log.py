"""The counts, and the file that holds them."""

import logging
import sqlite3
import subprocess
import sys
from contextlib import closing
from random import Random
from types import SimpleNamespace

import pytest
from filelock import FileLock

from geoqa.core.errors import StoreUnavailableError
from geoqa.qa.dialogue import Context
from geoqa.qa.reply import Entity
from geoqa.usage import database
from geoqa.usage import log as log_module
from geoqa.usage import recorder as recorder_module
from geoqa.usage.gaps import Asked, Gap, gaps
from geoqa.usage.log import Flag, QuestionLog
from geoqa.usage.recorder import Recorder

DAY = 86_400
REPLY = SimpleNamespace(status="answered", confidence=0.9, intent="End2Rel", entities=(), context=None)


class Clock:
    now = 1_700_000_000.0

    def __call__(self):
        self.now += 0.001
        return self.now


@pytest.fixture
def log(tmp_path):
    return QuestionLog(tmp_path, 90, Clock())


def ask(log, *questions):
    log.add([Asked(question, log.clock(), "answered", 0.9, "End2Rel") for question in questions])


def unknown(log, name):
    entities = [Entity(name, 0, len(name), "GENT", None)]
    return Asked(f"{name}是什么", log.clock(), "unknown_entity", 0.9, "definition", entities)


def counts(log):
    return {row.question: row.count for row in log.listed("hot", 10_000)}


def on_disk(log):
    return b"".join(path.read_bytes() for path in log.file.path.parent.iterdir())


def test_spellings_of_one_question_count_together(log):
    ask(log, "SiO2的硬度？", "ＳｉＯ２ 的硬度", "長石", "长石", "sio2的硬度\n")
    assert counts(log) == {"sio2的硬度": 3, "长石": 2}


def test_the_latest_asking_decides_the_status_whichever_worker_writes_first(log):
    earlier, later = log.clock(), log.clock()
    log.add([Asked("石英", later, "answered", 0.9, "definition")])
    log.add([Asked("石英", earlier, "unknown_entity", 0.5, None)])
    assert log.listed("hot", 9) == [
        log_module.Counted("石英", 2, "answered", 0.9, "definition", 0, "2023-11-14T22:13:20Z")
    ]
    assert log.listed("unanswered", 9) == []


def test_the_file_is_private_and_reading_does_not_make_it(log):
    assert counts(log) == {}
    assert not list(log.file.path.parent.iterdir())
    ask(log, "石英")
    assert log.file.path.stat().st_mode & 0o777 == 0o600
    log.file.path.chmod(0o644)  # as when it is restored from a copy
    ask(log, "石英")
    assert log.file.path.stat().st_mode & 0o777 == 0o600


def test_a_newer_format_is_refused_and_left_alone(log):
    ask(log, "石英")
    with closing(sqlite3.connect(log.file.path)) as db:
        db.execute("PRAGMA user_version = 2")
    before = on_disk(log)
    for action in lambda: counts(log), lambda: ask(log, "长石"):
        with pytest.raises(StoreUnavailableError, match=r"format 2.*Upgrade"):
            action()
    assert on_disk(log) == before


def test_rare_questions_make_room_and_hot_ones_stay(log, monkeypatch):
    monkeypatch.setattr(log_module, "QUESTIONS", 100)
    ask(log, "石英", "石英")
    for batch in range(10):
        log.add([unknown(log, f"矿{batch}-{n}") for n in range(50)])
    kept = counts(log)
    assert (kept["石英"], kept["矿9-49是什么"]) == (2, 1)
    assert len(kept) <= 100
    assert len(log.missing(facts=False, limit=1000)) == len(kept) - 1


def test_a_flood_of_flags_displaces_no_count_and_no_flag_on_an_asked_question(log):
    ask(log, "石英", "长石")
    log.add([], [Flag("石英", log.clock())])
    log.add([], [Flag(f"spam {n // 2}", log.clock()) for n in range(6 * log_module.FLAGS)])
    flagged = log.listed("flagged", 100_000)
    assert counts(log) == {"石英": 1, "长石": 1}
    assert (flagged[0].question, flagged[0].flags) == ("石英", 1)
    assert len(flagged) <= log_module.FLAGS


def test_old_questions_leave_the_lists_and_the_disk(log):
    log.add([unknown(log, "陈年矿"), unknown(log, "常问矿")], [Flag("陈年矿是什么", log.clock())])
    log.clock.now += 89 * DAY
    log.add([unknown(log, "常问矿")])
    log.clock.now += 2 * DAY
    assert counts(log) == {"常问矿是什么": 2}
    assert log.listed("flagged", 9) == []
    assert [each.subject for each in log.missing(facts=False, limit=9)] == ["常问矿"]
    assert "陈年矿".encode() in on_disk(log)
    with Recorder(log, enabled=False).running():
        pass
    assert "陈年矿".encode() not in on_disk(log)


def test_erased_text_is_in_no_file(log):
    rng = Random(0)
    names = [f"矿{rng.getrandbits(60):x}" for _ in range(1500)]
    for _ in range(6):  # rows that grow and move between pages
        some = rng.sample(names, 700)
        log.add([unknown(log, name) for name in some], [Flag(f"{name}是什么", log.clock()) for name in some[:200]])
    for name in some[:20]:
        assert name.encode() in on_disk(log)
        assert log.erase(f"{name}是什么？")
        assert name.encode() not in on_disk(log)
    assert not log.erase("没人问过")
    assert f"{some[20]}是什么" in counts(log)
    log.erase_all()
    assert "矿".encode() not in on_disk(log)


def test_another_worker_does_not_write_back_what_was_erased(log):
    other = Recorder(log)
    other.record("秘密", REPLY)
    other.flag("秘密")
    other.record("石英", REPLY)
    log.erase("秘密")
    other.flush()
    assert counts(log) == {"石英": 1}
    assert "秘密".encode() not in on_disk(log)
    other.record("长石", REPLY)
    log.erase_all()
    other.record("秘密", REPLY)
    other.flush()
    assert counts(log) == {"秘密": 1}


WORKER = """
import sys
from pathlib import Path
from geoqa.usage.gaps import Asked
from geoqa.usage.log import QuestionLog
log = QuestionLog(Path(sys.argv[1]), 90)
print(flush=True)
input()
for _ in range(30):
    log.add([Asked("quartz", log.clock(), "answered", 1.0, None)] * 2)
"""


def test_processes_that_start_together_lose_no_count(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    workers = [subprocess.Popen([sys.executable, "-c", WORKER, tmp_path], **pipes) for _ in range(3)]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.write(b"\n")
    for worker in workers:
        worker.communicate(timeout=60)
    assert counts(QuestionLog(tmp_path, 90)) == {"quartz": 180}


def test_on_a_full_disk_counts_wait_in_bounded_memory_and_the_log_says_so_once(log, monkeypatch, caplog):
    ask(log, "石英")
    recorder = Recorder(log)
    monkeypatch.setattr(recorder_module, "PENDING_QUESTIONS", 600)
    with monkeypatch.context() as patch, caplog.at_level(logging.WARNING):
        patch.setattr(database, "_PRAGMAS", database._PRAGMAS + "PRAGMA max_page_count = 1;")
        for batch in range(3):
            for n in range(400):
                recorder.record(f"问题{batch}-{n}", REPLY)
            assert not recorder.flush()
        assert counts(log) == {"石英": 1}
    assert ["disk is full" in message for message in caplog.messages] == [True]
    assert recorder.flush()
    assert len(counts(log)) == 601


def test_a_busy_file_holds_up_no_question_and_loses_none(log, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.01)
    recorder = Recorder(log)
    with FileLock(log.file.path.with_suffix(".lock")):
        recorder.record("石英", REPLY)
        assert not recorder.flush()
    assert recorder.flush()
    assert counts(log) == {"石英": 1}


def test_any_damage_gives_a_message_or_sound_rows(log):
    log.add([unknown(log, f"矿{n}") for n in range(40)], [Flag("矿1是什么", log.clock())])
    sound, rng, refused = log.file.path.read_bytes(), Random(0), 0
    used = [index for index, byte in enumerate(sound) if byte]
    for _ in range(150):
        damaged = bytearray(sound)
        for index in rng.sample(used, 3):
            damaged[index] = rng.randrange(256)
        log.file.path.write_bytes(damaged)
        try:
            assert all(isinstance(row.question + row.last, str) for row in log.listed("hot", 99))
            log.missing(facts=False, limit=99)
        except StoreUnavailableError:
            refused += 1
    assert refused > 15


@pytest.mark.parametrize(
    ("status", "entities", "context", "wanted"),
    [
        (
            "unknown_entity",
            [("石英", "GENT", "石英"), ("某矿", "GENT", None), ("价", "RELA", None)],
            None,
            {Gap("某矿")},
        ),
        ("no_data", [("熔点", "RELA", None)], Context("", "熔点呢", ["石英"]), {Gap("石英", "熔点")}),
        ("no_data", [("西藏", "GARE", "西藏")], Context("请问", "的人口是多少？", ["西藏"]), {Gap("西藏", "人口")}),
        ("no_data", [("硬度", "RELA", "硬度")], Context("", "是19的矿物"), set()),
        ("answered", [("硬度", "RELA", "硬度")], Context("", "的硬度", ["石英"]), set()),
        ("out_of_scope", [("某人", "GENT", None)], None, set()),
    ],
)
def test_what_a_question_wanted(status, entities, context, wanted):
    spans = [Entity(text, 0, 0, type_, name) for text, type_, name in entities]
    assert gaps(Asked("", 0, status, 0.9, None, spans, context)) == wanted
