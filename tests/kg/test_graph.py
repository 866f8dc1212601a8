"""Every way of reading, on each engine, against a plain-Python oracle on random graphs."""

import random
from collections import deque
from pathlib import Path

import pytest

from geoqa.app.settings import Settings
from geoqa.core import limits
from geoqa.kg import ladybug_files
from geoqa.kg.corrections import withdraw_fact
from geoqa.kg.embedded import EmbeddedView
from geoqa.kg.engine import Neo4jAddress
from geoqa.kg.memo import Memo, Result
from geoqa.kg.model import Fact
from geoqa.kg.neo4j_engine import Neo4jView
from geoqa.kg.store import Store, open_store
from tests.kg.helpers import ask, csv_text, put, write
from tests.neo4j_server import run_cypher

pytestmark = pytest.mark.anyio

AWKWARD = [
    "Co",
    "CO",
    "a'b",
    'a"b',
    "a\\",
    "x}) DETACH DELETE (n) //",
    "$name",
    "NULL",
    "两\n行",
    "𠀀",
    "a,b",
    "\\u0041",
]
RELATIONS = ["属于", "位于", "r`) RETURN 1"]
ATTRIBUTES = ["硬度", "别名", "定义", "位于"]


@pytest.fixture(autouse=True)
def _patience(monkeypatch: pytest.MonkeyPatch) -> None:
    """On a busy machine, a cold server takes seconds to plan each new statement."""
    monkeypatch.setattr(limits, "QUERY_SECONDS", 60.0)


def load_random_graph(store: Store, folder: Path, seed: int) -> tuple[list[str], list[Fact]]:
    """Three overlapping sources, with cycles, loops, values spelt like entities, and a few facts withdrawn."""
    chance = random.Random(seed)
    names = AWKWARD + [f"实体{n}" for n in range(chance.choice([8, 40, 150]))]
    values = [*names[:14], "7", "长" * 40, "长" * 9000]
    facts: list[Fact] = []
    for source in "abc":
        own: dict[tuple[str, str, str], Fact] = {}
        for _ in range(chance.choice([3, 60, 200])):
            relation = chance.random() < 0.5
            s, p = chance.choice(names), chance.choice(RELATIONS if relation else ATTRIBUTES)
            o = chance.choice(names if relation else values)
            own.setdefault((s, p, o), Fact(s, p, o, source, relation, chance.choice(["", "某书"])))
        rows = [(f.subject, f.predicate, f.object, "T" * f.relation, f.citation) for f in own.values()]
        header = ("subject", "predicate", "object", "object_type", "citation")
        store.put_source(source, write(folder, csv_text([header, *rows])))
        facts = [*own.values(), *facts]
    for fact in chance.sample(facts, 3):
        withdraw_fact(store, (fact.subject, fact.predicate, fact.object), fact.source)
        facts.remove(fact)
    return names, facts


def closure(facts: list[Fact], start: str, predicates: list[str], near: str, far: str) -> list[Fact]:
    found, seen, level = [], {start}, {start}
    while level:
        step = [f for f in facts if f.relation and f.predicate in predicates and getattr(f, near) in level]
        found += step
        level = {getattr(fact, far) for fact in step} - seen
        seen |= level
    return found


def distance(facts: list[Fact], start: str, end: str) -> int:
    """0 if there is no path."""
    hops, queue = {start: 0}, deque([start])
    while queue:
        name = queue.popleft()
        for fact in facts:
            for here, there in (fact.subject, fact.object), (fact.object, fact.subject):
                if fact.relation and here == name and there not in hops:
                    hops[there] = hops[name] + 1
                    queue.append(there)
    return hops.get(end, 0)


def found_by_value(fact: Fact) -> bool:
    return fact.predicate == "别名" or (fact.predicate != "定义" and len(fact.object) <= limits.SHORT_VALUE_CHARS)


@pytest.mark.parametrize("seed", range(6))
async def test_reading_matches_the_oracle(
    store: Store, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, seed: int
) -> None:
    if seed % 2:  # the plans of a large source
        monkeypatch.setattr("geoqa.kg.embedded._LISTED_NAMES", 2)
    names, facts = load_random_graph(store, tmp_path, seed)
    chance, graph = random.Random(seed), await store.graph()
    for _ in range(25):
        some = chance.sample([*names, "7", "长" * 40, "无"], chance.choice([1, 1, 3, 15]))
        name, other = chance.sample(names, 2)
        predicates = chance.sample(RELATIONS + ATTRIBUTES, chance.randint(1, 3))
        for wanted in None, predicates:
            chosen = [f for f in facts if wanted is None or f.predicate in wanted]
            assert await graph.outgoing(some, wanted) == [f for f in chosen if f.subject in some]
            assert await graph.incoming(some, wanted) == [
                f for f in chosen if f.object in some and (f.relation or found_by_value(f))
            ]
        assert await graph.under(predicates) == [f for f in facts if f.predicate in predicates]
        assert await graph.around(name) == [f for f in facts if f.subject == name] + [
            f for f in facts if f.relation and f.object == name != f.subject
        ]
        assert await graph.ancestors(name, predicates) == closure(facts, name, predicates, "subject", "object")
        assert await graph.descendants(name, predicates) == closure(facts, name, predicates, "object", "subject")

        path, hops = await graph.path(name, other), distance(facts, name, other)
        if hops == 1:
            assert path == [f for f in facts if f.relation and {f.subject, f.object} == {name, other}]
            continue
        assert len(path) == (hops if hops <= limits.PATH_HOPS else 0)
        for fact in path:
            assert fact in facts and fact.relation and name in (fact.subject, fact.object)
            name = fact.object if fact.subject == name else fact.subject
        assert not path or name == other
    assert not graph.truncated


async def test_both_engines_take_the_same_path(neo4j_address: Neo4jAddress, tmp_path: Path) -> None:
    paths = []
    for address in None, neo4j_address:
        store = open_store(tmp_path, address, starter=False)
        names, _ = load_random_graph(store, tmp_path, seed=5)
        graph = await store.graph()
        paths.append([await graph.path(start, end) for start in names[:6] for end in names[6:16]])
        await store.aclose()
    assert paths[0] == paths[1]
    assert max(map(len, paths[0])) > 2


async def test_a_path_stops_at_the_hop_limit(store: Store, tmp_path: Path) -> None:
    put(store, tmp_path, "chain", *(f"n{n},属于,n{n + 1}" for n in range(10)))
    graph = await store.graph()
    assert len(await graph.path("n0", f"n{limits.PATH_HOPS}")) == limits.PATH_HOPS
    assert await graph.path("n0", f"n{limits.PATH_HOPS + 1}") == []
    assert await graph.path("n0", "n0") == []


async def test_the_row_limit_keeps_the_first_rows_and_says_so(store: Store, tmp_path: Path) -> None:
    put(store, tmp_path, "big", *(f"n{n},属于,根" for n in range(limits.QUERY_ROWS + 5)))
    for _ in "asked", "remembered":
        graph = await store.graph()
        await graph.outgoing(["n0"])
        assert [fact.subject for fact in await graph.incoming(["根"])] == [f"n{n}" for n in range(limits.QUERY_ROWS)]
        assert graph.truncated


async def test_a_repeated_look_up_is_remembered_but_a_remote_store_is_still_asked_once(
    store: Store, settings: Settings, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    put(store, tmp_path, "a", "甲,属于,乙", "乙,属于,丙", "丙,属于,丁")
    first, second = await store.graph(), await store.graph()
    facts = await first.ancestors("甲", ["属于"])
    (await first.outgoing(["乙"])).clear()
    view = Neo4jView if settings.neo4j_uri else EmbeddedView
    select, lookups = view.select, []
    monkeypatch.setattr(view, "select", lambda self, lookup, log: lookups.append(lookup) or select(self, lookup, log))
    assert await second.ancestors("甲", ["属于"]) == facts
    assert await second.outgoing(["乙"]) == facts[1:2]
    assert second.queries == first.queries
    assert len(lookups) == (1 if settings.neo4j_uri else 0)


def test_the_memo_forgets_the_least_recently_used() -> None:
    memo, result = Memo(), Result([Fact("甲", "定义", "长" * 20_000, "a", False)] * 100, [], False)
    for key in range(20):
        memo.put(key, result, 1)
        memo.get(0)
    assert [key for key in range(20) if memo.get(key)] == [0, *range(13, 20)]


async def test_scans_leave_the_embedded_buffer_free(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(ladybug_files, "_BUFFER", 64 << 20)
    store = open_store(tmp_path, starter=False)
    rows = (row for n in range(25_000) for row in (f"n{n},属于,n{n // 2}", f"n{n},编号,第{n}号"))
    put(store, tmp_path, "a", *rows)
    graph, names = await store.graph(), [f"n{n}" for n in range(1000)]
    for predicates in None, ["属于", "编号"], ["属于"], ["编号"]:
        for ask_for in graph.outgoing, graph.incoming:
            assert len(await ask_for(names + [f"第{n}号" for n in range(1000)], predicates)) >= 1000
    assert len(await graph.under(["属于", "编号"])) == limits.QUERY_ROWS


async def test_a_plain_look_up_is_one_query_that_holds_no_user_text(store: Store, tmp_path: Path) -> None:
    put(store, tmp_path, "a", "石英,硬度,7")
    put(store, tmp_path, "b", "萤石,硬度,4")
    graph = await store.graph()
    await graph.outgoing(["石英"], ["硬度"])
    await graph.confirm()
    (query,) = graph.queries
    assert "石英" in str(query.parameters)
    assert query.cypher.isascii()


async def test_every_query_shown_runs_on_neo4j(settings: Settings, neo4j_address: Neo4jAddress, tmp_path: Path) -> None:
    rows = [f"n{n},属于,根" for n in range(9)] + ["n0,硬度,7"]
    target = open_store(tmp_path, neo4j_address, starter=False)
    put(target, tmp_path, "a", *rows)
    store = settings.open_store(starter=False)
    if settings.neo4j_uri is None:
        put(store, tmp_path, "a", *rows)
    graph = await store.graph()
    await graph.outgoing([f"n{n}" for n in range(9)])
    await graph.incoming(["7", "根"])
    await graph.under(["硬度"])
    await graph.ancestors("n0", ["属于"])
    for query in graph.queries:
        assert "n0" in str(run_cypher(neo4j_address, query.cypher, **query.parameters))
    await store.aclose()
    target.close()


async def test_the_catalog_describes_a_source(store: Store, tmp_path: Path) -> None:
    put(
        store,
        tmp_path,
        "a",
        "石英,硬度,7",
        "石英,属于,矿物",
        "石英,别名,水晶",
        "石英,定义,一种矿物",
        f"石英,用途,{'长' * 40}",
    )

    async def catalog(graph):
        return graph.catalog

    (index,) = (await ask(store, catalog)).sources
    assert index.types == {"石英": "", "矿物": ""}
    assert index.outgoing == {"石英": ("硬度", "属于", "别名", "定义", "用途")}
    assert index.incoming == {"矿物": ("属于",)}
    assert (index.aliases, index.parents) == ({"水晶": ("石英",)}, {"石英": ("矿物",)})
    assert (index.values, index.definitions) == ({"7": ("硬度",)}, {"石英": "一种矿物"})
