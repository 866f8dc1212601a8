"""Nothing is lost: killed loads, a full disk, and two loads at once."""

import asyncio
import multiprocessing
import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path

import pytest

from geoqa.app.settings import Settings
from geoqa.core.errors import StoreUnavailableError
from geoqa.kg.engine import Neo4jAddress
from geoqa.kg.store import Store, open_store
from tests.kg.helpers import ask, csv_text, write
from tests.neo4j_server import Neo4jServer, run_cypher

pytestmark = pytest.mark.anyio

FACTS = 1000
KILLS = 40

# Children fork from a server that has the libraries loaded, so that starting one costs next to nothing.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["geoqa.kg.store", "geoqa.kg.embedded", "geoqa.kg.neo4j_engine", "pytest", __name__])


def load(store: Store, folder: Path, edition: str, name: str = "a", **keywords) -> None:
    """Every fact of an edition names it, so a mixture of two shows."""
    rows = [(f"{name}{n}", "属于" if n % 2 else "版本", edition) for n in range(FACTS)]
    store.put_source(name, write(folder, csv_text([("s", "p", "o"), *rows]), f"{name}-{edition}"), **keywords)


async def whole_edition(store: Store, name: str = "a") -> str:
    facts = [fact for fact in await ask(store, lambda graph: graph.under(["属于", "版本"])) if fact.source == name]
    (edition,) = {fact.object for fact in facts}
    assert len(facts) == FACTS
    return edition


def load_for_ever(settings: Settings, folder: Path, prefix: str, done: Connection) -> None:
    store = settings.open_store(starter=False)
    for n in count():
        done.send(f"{prefix}-{n - 1}")
        load(store, folder, f"{prefix}-{n}")


def load_some(settings: Settings, folder: Path, name: str) -> None:
    store = settings.open_store(starter=False)
    for n in range(3):
        load(store, folder, f"{name}{n}")
        load(store, folder, str(n), name)


def load_with_room(settings: Settings, folder: Path, room: int) -> bool:
    store = settings.open_store(starter=False)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    try:
        store.put_source("a", folder / "a-new")
    except StoreUnavailableError:
        return False
    return True


async def test_a_killed_load_leaves_the_old_version_or_the_new(
    store: Store, settings: Settings, tmp_path: Path
) -> None:
    chance, spent = random.Random(0), []
    for edition in "xyz":
        began = time.monotonic()
        load(store, tmp_path, edition)
        spent.append(time.monotonic() - began)
    before, interrupted = "z", 0
    for kill in range(KILLS):
        receiver, sender = processes.Pipe(duplex=False)
        child = processes.Process(target=load_for_ever, args=(settings, tmp_path, str(kill), sender))
        child.start()
        try:
            acknowledged = receiver.recv()
            asking = asyncio.create_task(whole_edition(store))
            await asyncio.sleep(chance.uniform(0, 2 * min(spent)))
        finally:
            child.kill()
            child.join()
        await asking
        while receiver.poll():
            acknowledged = receiver.recv()
        interrupted += store.engine.versions() != store.engine.manifest().held_ids()

        with store.transaction():  # waits for a commit that was on its way, then sweeps
            pass
        finished = int(acknowledged.partition("-")[2])
        edition = await whole_edition(store)
        assert edition in (acknowledged if finished >= 0 else before, f"{kill}-{finished + 1}")
        assert set(store.tables()["a"].objects) == {edition}
        assert len(store.engine.versions()) == 2
        before = edition
    assert interrupted, "no kill fell inside a load, so this showed nothing"
    if address := settings.neo4j_address():
        assert run_cypher(address, "MATCH (:GeoqaEntity)-[r]->() RETURN count(r)") == [[2 * FACTS]]


def test_a_start_clears_what_a_killed_load_left(tmp_path: Path) -> None:
    load(open_store(tmp_path, starter=False), tmp_path, "old")
    leftover = tmp_path / "store" / "versions" / "0123456789abcdef.ladybug-0.draft"
    leftover.mkdir()
    open_store(tmp_path, starter=False)
    assert not leftover.exists()


async def test_loads_at_once_all_land_while_questions_are_answered(
    store: Store, settings: Settings, tmp_path: Path
) -> None:
    load(store, tmp_path, "first")
    with ProcessPoolExecutor(2, mp_context=processes) as pool:
        loads = [pool.submit(load_some, settings, tmp_path, name) for name in "bc"]
        while not all(each.done() for each in loads):
            await whole_edition(store)
            await asyncio.sleep(0.02)
        for each in loads:
            each.result()
    assert await whole_edition(store) in ("b2", "c2")
    assert [await whole_edition(store, name) for name in "bc"] == ["2", "2"]
    assert len(store.engine.versions()) == 6


async def test_a_full_disk_refuses_the_load_and_keeps_the_old_version(tmp_path: Path) -> None:
    settings = Settings(data_dir=tmp_path / "data")
    store = settings.open_store(starter=False)
    load(store, tmp_path, "new")
    load(store, tmp_path, "old")
    refusals = 0
    for room in (int(100 * 1.8**n) for n in count()):  # so that the disk fills at each stage in turn
        with ProcessPoolExecutor(1, mp_context=processes) as pool:
            if pool.submit(load_with_room, settings, tmp_path, room).result():
                break
        refusals += 1
        assert await whole_edition(store) == "old"
        assert len(store.engine.versions()) == 2
    assert refusals > 10
    assert await whole_edition(store) == "new"


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
async def test_a_full_disk_under_neo4j_keeps_the_old_version(
    neo4j_server: Neo4jServer, neo4j_address: Neo4jAddress, tmp_path: Path
) -> None:
    store = open_store(tmp_path, neo4j_address, starter=False)
    load(store, tmp_path, "old")
    try:
        with pytest.raises(StoreUnavailableError):
            load(store, tmp_path, "new", progress=lambda stage, rows: neo4j_server.fill_disk() if rows else None)
    finally:
        neo4j_server.kill()
    neo4j_server.start()
    assert await whole_edition(store) == "old"
    await store.aclose()
