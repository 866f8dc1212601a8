"""What only Neo4j has: other people's data beside ours, and a server that dies or freezes."""

import asyncio
import io
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

from geoqa.core.errors import InvalidInputError, StoreUnavailableError
from geoqa.kg import cypher
from geoqa.kg.engine import Anchor, Neo4jAddress
from geoqa.kg.export import FORMATS
from geoqa.kg.neo4j_driver import blocking_driver
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers.neo4j_graph import read_neo4j
from geoqa.kg.store import open_store
from tests.kg.helpers import csv_text, put, read, said
from tests.neo4j_server import Neo4jServer, empty, run_cypher

pytestmark = pytest.mark.anyio

FOREIGN = """
CREATE (q:Mineral {name: '石英', 硬度: 7, colours: ['无色', '白色'], version: 'x'}), (g:Rock {id: 3, 名称: '花岗岩'}),
  (:Entity {weight: 2.5}), (g)-[:CONTAINS {share: 0.3}]->(q), (q)-[:REL {name: '产于'}]->(g)
"""
EVERYTHING_FOREIGN = """
MATCH (n) WHERE none(label IN labels(n) WHERE label STARTS WITH 'Geoqa') OPTIONAL MATCH (n)-[r]-()
RETURN elementId(n) AS n, labels(n), properties(n), elementId(r) AS r, properties(r) ORDER BY n, r
"""
HANG = 20  # seconds after which a test gives up; the product's own limit is far below


async def test_foreign_data_is_neither_touched_nor_answered_from(neo4j_address: Neo4jAddress, tmp_path: Path) -> None:
    run_cypher(neo4j_address, FOREIGN)
    before = run_cypher(neo4j_address, EVERYTHING_FOREIGN)
    store = open_store(tmp_path, neo4j_address, starter=False)
    for n in range(3):
        put(store, tmp_path, "a", f"石英,硬度,{n}", "石英,属于,矿物")
    assert await said(store, "石英") == [("2", "a"), ("矿物", "a")]
    store.delete("source", "a", purge=True)
    assert run_cypher(neo4j_address, EVERYTHING_FOREIGN) == before
    left = run_cypher(neo4j_address, "MATCH (n) UNWIND labels(n) AS l WITH l WHERE l STARTS WITH 'Geoqa' RETURN l")
    assert sorted(left) == [["GeoqaLock"], ["GeoqaStore"]]
    await store.aclose()


def test_an_existing_graph_is_read_with_its_own_labels(neo4j_address: Neo4jAddress, tmp_path: Path) -> None:
    store = open_store(tmp_path, neo4j_address, starter=False)
    put(store, tmp_path, "ours", "萤石,硬度,4")
    store.close()
    run_cypher(neo4j_address, FOREIGN)
    before = run_cypher(neo4j_address, EVERYTHING_FOREIGN)
    table, report = read_neo4j(neo4j_address, ReadOptions(predicates={"version": ""}, types={"Rock": "GENT"}))
    assert {row[:4] for row in table.rows()} == {
        ("石英", "硬度", "7", False),
        ("石英", "colours", "无色", False),
        ("石英", "colours", "白色", False),
        ("花岗岩", "CONTAINS", "石英", True),
        ("石英", "产于", "花岗岩", True),
    }
    assert table.types == {"石英": "Mineral", "花岗岩": "GENT"}
    assert report.skipped == 1
    assert run_cypher(neo4j_address, EVERYTHING_FOREIGN) == before


def test_an_exported_script_builds_the_same_graph(neo4j_address: Neo4jAddress, tmp_path: Path) -> None:
    rows = [
        ("subject", "predicate", "object", "subject_type", "object_type", "citation"),
        ("a'\"`\\", "x`]->() DETACH DELETE s //", "\\u0022;\n]", "T`", "", "某书"),
        ("a'\"`\\", "属于", "$row", "", "ENTITY", ""),
        ("孤立", "", "", "GENT", "", ""),
    ]
    table, _ = read(tmp_path, csv_text(rows))
    script = io.BytesIO()
    FORMATS["cypher"].write(table, script)
    for statement in script.getvalue().decode().split(";\n")[:-1]:
        run_cypher(neo4j_address, statement)
    again, _ = read_neo4j(neo4j_address)
    assert (set(again.rows()), again.types) == (set(table.rows()), table.types)


def test_statements_use_indexes_even_when_planned_on_a_tiny_graph(neo4j_address: Neo4jAddress, tmp_path: Path) -> None:
    """The server keeps a plan, and the next load may be a million facts."""
    store = open_store(tmp_path, neo4j_address, starter=False)
    put(store, tmp_path, "a", "石英,硬度,7", "石英,属于,矿物")
    store.close()
    statements = [cypher.neo4j_select(anchor, filtered=True) for anchor in get_args(Anchor)]
    with blocking_driver(neo4j_address) as driver, driver.session(database=neo4j_address.database) as session:
        for statement in *statements, cypher.WRITE_RELATIONS, cypher.WRITE_ATTRIBUTES, *cypher.DELETE_VERSION:
            plan = str(session.run(f"CYPHER replan=force EXPLAIN {statement}").consume().plan)
            assert "Seek" in plan and "Scan" not in plan, statement


def test_text_that_would_split_a_batch_is_refused(neo4j_address: Neo4jAddress, tmp_path: Path) -> None:
    """Readers clean it away, but a backup is not read by them."""
    store = open_store(tmp_path, neo4j_address, starter=False)
    table, report = read(tmp_path, "s,p,o\n石英,硬度,7")
    for separator in cypher.ROW_END, cypher.CELL_END:
        with pytest.raises(InvalidInputError, match="control character"):
            store.put_table("a", replace(table, objects=[f"7{separator}8"]), report)
    assert not store.engine.versions()
    store.close()


async def test_a_frozen_server_is_reported_and_recovered_from(
    neo4j_server: Neo4jServer, neo4j_address: Neo4jAddress, tmp_path: Path
) -> None:
    store, loading = (open_store(tmp_path, neo4j_address, starter=False) for _ in range(2))
    put(store, tmp_path, "a", "石英,硬度,7")
    await said(store, "石英")
    with neo4j_server.frozen():
        async with asyncio.timeout(HANG):
            # A query, a refusal that runs none, a catalog still to be loaded, and a write.
            outcomes = await asyncio.gather(
                said(store, "石英"),
                said(store, "无"),
                said(loading, "石英"),
                asyncio.to_thread(store.delete, "source", "a"),
                return_exceptions=True,
            )
    assert [type(outcome) for outcome in outcomes] == [StoreUnavailableError] * 4
    for each in store, loading:
        assert await said(each, "石英") == [("7", "a")]
        await each.aclose()


async def test_a_server_killed_during_a_load_loses_nothing(
    neo4j_server: Neo4jServer, neo4j_address: Neo4jAddress, tmp_path: Path
) -> None:
    store, idle = (open_store(tmp_path, neo4j_address, starter=False) for _ in range(2))
    put(store, tmp_path, "a", "石英,硬度,7")
    await asyncio.gather(*(said(each, "石英") for each in (store, idle, idle, idle)))
    table, report = read(tmp_path, "s,p,o\n石英,属于,矿物\n石英,硬度,8")
    with pytest.raises(StoreUnavailableError):
        store.put_table("a", table, report, progress=lambda stage, rows: neo4j_server.kill() if rows else None)
    with pytest.raises(StoreUnavailableError):
        await said(store, "石英")
    started_while_down = open_store(tmp_path, neo4j_address, starter=False)
    with pytest.raises(StoreUnavailableError):
        await started_while_down.graph()

    neo4j_server.start()
    assert len(store.engine.versions()) == 2
    for each in store, idle, started_while_down:
        assert await said(each, "石英") == [("7", "a")]
    put(store, tmp_path, "b", "萤石,硬度,4")
    assert store.engine.versions() == store.engine.manifest().held_ids()
    for each in store, idle, started_while_down:
        await each.aclose()


async def test_a_database_emptied_under_the_service(neo4j_address: Neo4jAddress, tmp_path: Path) -> None:
    store = open_store(tmp_path, neo4j_address, starter=False)
    put(store, tmp_path, "a", "石英,硬度,7")
    await said(store, "石英")
    empty(neo4j_address)
    assert await said(store, "石英") == []
    put(store, tmp_path, "a", "石英,硬度,8")
    assert await said(store, "石英") == [("8", "a")]
    await store.aclose()


async def test_wrong_settings_are_named(neo4j_address: Neo4jAddress, tmp_path: Path) -> None:
    store = open_store(tmp_path, replace(neo4j_address, user="nobody", password="wrong-password"), starter=False)
    with pytest.raises(StoreUnavailableError, match="password"):
        await store.graph()
    await store.aclose()
    with pytest.raises(InvalidInputError, match="bolt://"):
        open_store(tmp_path, replace(neo4j_address, uri=neo4j_address.uri.replace("bolt", "http")))
