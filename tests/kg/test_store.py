"""Putting, replacing, deleting and restoring, on each engine."""

import io
import threading
import zipfile
from pathlib import Path

import pytest

from geoqa.app.settings import Settings
from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, NotFoundError, StoreUnavailableError, TooLargeError
from geoqa.kg import ladybug_files, starter, stored
from geoqa.kg.backup import restore_backup, write_backup
from geoqa.kg.corrections import NewFact, add_fact, correct_fact, list_changes, withdraw_fact
from geoqa.kg.graph import StaleCatalogError
from geoqa.kg.manifest import Manifest, Version
from geoqa.kg.store import Store, open_store
from geoqa.kg.table import FactTable
from tests.kg.helpers import put, said, write

pytestmark = pytest.mark.anyio


@pytest.fixture
def edition(tmp_path: Path, monkeypatch: pytest.MonkeyPatch):
    """Stands a small graph in for the bundled one, as a release of geoqa would ship it."""
    monkeypatch.setattr(starter, "starter_files", lambda: [tmp_path / "edition"])
    return lambda *rows: write(tmp_path, "\n".join(["subject,predicate,object", *rows]), "edition")


async def after_restart(settings: Settings, subject: str) -> list[tuple[str, str]]:
    store = settings.open_store()
    try:
        return await said(store, subject)
    finally:
        await store.aclose()


async def test_a_put_replaces_whole_and_the_old_version_can_be_restored(store: Store, tmp_path: Path) -> None:
    put(store, tmp_path, "a", "石英,硬度,6", "石英,颜色,无色")
    assert put(store, tmp_path, "a", "石英,硬度,7").replaced == 2
    assert await said(store, "石英") == [("7", "a")]
    store.restore("source", "a")
    assert await said(store, "石英") == [("6", "a"), ("无色", "a")]
    store.restore("source", "a")
    assert await said(store, "石英") == [("7", "a")]


async def test_a_delete_can_be_undone_and_a_purge_cannot(store: Store, tmp_path: Path) -> None:
    put(store, tmp_path, "a", "石英,硬度,7")
    store.delete("source", "a")
    assert await said(store, "石英") == []
    assert store.listing("source") == []
    assert [item.deleted for item in store.listing("source", deleted=True)] == [True]
    store.restore("source", "a")
    assert await said(store, "石英") == [("7", "a")]
    store.delete("source", "a", purge=True)
    assert not store.engine.versions()
    for action in store.restore, store.delete:
        with pytest.raises(NotFoundError):
            action("source", "a")


async def test_sources_overlap(store: Store, tmp_path: Path) -> None:
    put(store, tmp_path, "a", "石英,硬度,7")
    put(store, tmp_path, "b", "石英,硬度,7", "石英,硬度,7.5")
    assert await said(store, "石英") == [("7", "b"), ("7.5", "b"), ("7", "a")]
    store.delete("source", "b")
    assert await said(store, "石英") == [("7", "a")]


async def test_only_the_live_and_the_restorable_version_are_kept(store: Store, tmp_path: Path) -> None:
    for n in range(4):
        put(store, tmp_path, "a", f"石英,硬度,{n}")
    assert len(store.engine.versions()) == 2


async def test_a_dry_run_and_a_refused_file_change_nothing(store: Store, tmp_path: Path) -> None:
    put(store, tmp_path, "a", "石英,硬度,7")
    before = store.engine.manifest()
    report = store.put_source("a", write(tmp_path, "subject,predicate,object\n萤石,硬度,4"), dry_run=True)
    assert (report.added, report.replaced, report.dry_run) == (1, 1, True)
    with pytest.raises(InvalidInputError, match="line 3"):
        put(store, tmp_path, "a", "萤石,硬度,4", "方解石,硬度")
    assert store.engine.manifest() == before
    assert len(store.engine.versions()) == 1


async def test_another_worker_answers_with_a_change_at_once(store: Store, settings: Settings, tmp_path: Path) -> None:
    other = settings.open_store(starter=False)
    for n in range(3):
        put(store, tmp_path, "a", f"石英{n},硬度,{n}")
        assert await said(other, f"石英{n}") == [(str(n), "a")]
    await other.aclose()


async def test_a_question_stays_with_the_generation_it_began_in(store: Store, tmp_path: Path) -> None:
    put(store, tmp_path, "a", "石英,硬度,0")
    graph = await store.graph()
    old = await graph.outgoing(["石英"])
    put(store, tmp_path, "a", "石英,硬度,1")
    assert await graph.outgoing(["石英"]) == old
    put(store, tmp_path, "a", "石英,硬度,2")  # now its version is deleted: it must not look like no data
    try:
        assert await graph.outgoing(["石英"]) == old
    except StaleCatalogError:
        assert await said(store, "石英") == [("2", "a")]


async def test_what_is_unchanged_is_the_same_object_in_the_next_catalog(store: Store, tmp_path: Path) -> None:
    threads = []
    store.on_catalog = lambda catalog: threads.append(threading.current_thread())
    put(store, tmp_path, "a", "石英,硬度,7")
    store.put_dictionary("d", write(tmp_path, "浸出\tRELA\t淋滤"))
    first = (await store.graph()).catalog
    put(store, tmp_path, "b", "萤石,硬度,4")
    second = (await store.graph()).catalog
    assert second.sources[1] is first.sources[0] and second.dictionaries[0] is first.dictionaries[0]
    assert (first.dictionaries[0].terms, first.dictionaries[0].aliases) == ({"浸出": "RELA"}, {"淋滤": ["浸出"]})
    assert len(threads) == 2 and threading.current_thread() not in threads


@pytest.mark.parametrize("name", ["", "..", "a/b", "a\\b", " a", "a\n", "\ud800", "长" * 101])
def test_a_bad_name_is_refused(tmp_path: Path, name: str) -> None:
    with pytest.raises(InvalidInputError, match="cannot be a name"):
        open_store(tmp_path, starter=False).put_source(name, write(tmp_path, "s,p,o\na,b,c"))


def test_the_number_of_sources_is_limited(store: Store, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, "COLLECTIONS", 1)
    put(store, tmp_path, "a", "石英,硬度,7")
    put(store, tmp_path, "a", "石英,硬度,7")
    with pytest.raises(TooLargeError):
        put(store, tmp_path, "b", "石英,硬度,7")


async def test_a_release_refreshes_the_starter_graph_and_corrections_outlive_it(settings: Settings, edition) -> None:
    edition("石英,硬度,6", "石英,颜色,黑色")
    store = settings.open_store()
    correct_fact(store, NewFact("石英", "硬度", "7"))
    withdraw_fact(store, ("石英", "颜色", "黑色"))
    store.close()
    edition("石英,硬度,6", "石英,颜色,黑色", "石英,光泽,玻璃光泽")
    assert await after_restart(settings, "石英") == [("7", "corrections"), ("玻璃光泽", "starter")]


async def test_a_replaced_or_deleted_starter_graph_stays_so(settings: Settings, tmp_path: Path, edition) -> None:
    edition("石英,硬度,6")
    store = settings.open_store()
    assert (await store.graph()).catalog.bundled_starter
    put(store, tmp_path, "starter", "石英,硬度,自己的")
    assert not (await store.graph()).catalog.bundled_starter
    edition("石英,硬度,7")
    assert await after_restart(settings, "石英") == [("自己的", "starter")]
    store.delete("source", "starter", purge=True)
    assert await after_restart(settings, "石英") == []
    put(store, tmp_path, "mine", "石英,硬度,7.5")
    store.put_starter()
    assert await after_restart(settings, "石英") == [("7.5", "mine"), ("7", "starter")]
    assert (await store.graph()).catalog.bundled_starter
    await store.aclose()


async def test_one_fact_is_added_corrected_and_withdrawn(store: Store, tmp_path: Path) -> None:
    put(store, tmp_path, "a", "石英,颜色,无色", "石英,颜色,黑色", "石英,别名,错名", "石英,共生,长石", "长石,硬度,6")
    (added,) = add_fact(store, NewFact("石英", "共生", "云母", citation="某书")).added
    assert added.relation and added.citation == "某书"
    with pytest.raises(InvalidInputError, match="which object"):
        correct_fact(store, NewFact("石英", "颜色", "白色"))
    with pytest.raises(NotFoundError, match="无色"):
        withdraw_fact(store, ("石英", "颜色", "紫色"))
    with pytest.raises(NotFoundError, match=r"Its predicates are .*'颜色'"):
        correct_fact(store, NewFact("石英", "色彩", "白色"))
    with pytest.raises(InvalidInputError, match="empty"):
        correct_fact(store, NewFact("石英", "颜色", " "), old="黑色")
    correct_fact(store, NewFact("石英", "颜色", "白色"), old="黑色")
    assert await said(store, "石英", "颜色") == [("白色", "corrections"), ("无色", "a")]

    withdraw_fact(store, ("石英", "别名", "错名"))
    assert all(not index.aliases for index in (await store.graph()).catalog.sources)
    assert [fact.object for fact in list_changes(store).withdrawn] == ["黑色", "错名"]
    add_fact(store, NewFact("石英", "别名", "错名"))
    assert await said(store, "石英", "别名") == [("错名", "a")]

    withdraw_fact(store, ("石英", "颜色", "白色"))
    withdraw_fact(store, ("石英", "共生", "云母"))
    assert [item.name for item in store.listing("source")] == ["a"]


@pytest.mark.parametrize("direction", ["in", "out"])
async def test_a_backup_moves_everything_between_stores(store: Store, tmp_path: Path, direction: str) -> None:
    embedded = open_store(tmp_path / "other", starter=False)
    origin, target = (embedded, store) if direction == "in" else (store, embedded)
    put(origin, tmp_path, "a", "石英,硬度,旧")
    put(origin, tmp_path, "a", "石英,硬度,6", "石英,属于,矿物")
    correct_fact(origin, NewFact("石英", "硬度", "7"))
    origin.put_dictionary("d", write(tmp_path, "浸出\tRELA"))
    put(target, tmp_path, "here", "萤石,硬度,4")
    with (tmp_path / "backup").open("wb") as out:
        write_backup(origin, out)

    restore_backup(target, tmp_path / "backup")
    assert target.tables() == origin.tables()
    assert await said(target, "石英") == [("7", "corrections"), ("矿物", "a")]
    assert target.dictionary("d").terms == {"浸出": "RELA"}
    target.restore("source", "a")
    target.restore("source", "here")
    assert await said(target, "石英") == [("7", "corrections"), ("旧", "a")]
    assert await said(target, "萤石") == [("4", "here")]


def test_a_damaged_backup_is_refused_and_changes_nothing(tmp_path: Path) -> None:
    store = open_store(tmp_path / "data", starter=False)
    put(store, tmp_path, "a", "石英,硬度,7")
    out = io.BytesIO()
    write_backup(store, out)
    whole, before = out.getvalue(), store.tables()
    refused = 0
    for position in range(0, len(whole), 7):
        try:
            restore_backup(store, write(tmp_path, whole[:position] + b"\xff" + whole[position + 1 :]))
        except InvalidInputError:
            refused += 1
        assert store.tables() == before
    assert refused > len(whole) / 7 / 2


@pytest.mark.parametrize(
    "table",
    [
        FactTable(["a"], ["p"], ["o"], [True], [""], {"a": ""}),
        FactTable(["a", "a"], ["p"], ["o"], [False], [""], {"a": ""}),
        FactTable(["a"], [7], ["o"], [False], [""], {"a": ""}),
    ],
)
def test_a_backup_that_could_not_be_served_is_refused(tmp_path: Path, table: FactTable) -> None:
    manifest, version = Manifest(), Version(1)
    manifest.put("source", "a", version)
    with zipfile.ZipFile(tmp_path / "backup", "w") as archive:
        archive.writestr("manifest.json", manifest.dumps())
        archive.writestr(f"versions/{version.id}.json.gz", stored.dump_table(table))
    with pytest.raises(InvalidInputError, match="not a whole"):
        restore_backup(open_store(tmp_path, starter=False), tmp_path / "backup")


async def test_more_sources_than_stay_open(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(ladybug_files, "_MOST_OPEN", 2)
    store = open_store(tmp_path, starter=False)
    for name in "abcd":
        put(store, tmp_path, name, f"石英,硬度,{name}")
    for _ in range(2):
        assert await said(store, "石英") == [(name, name) for name in "dcba"]


async def test_the_embedded_engine_rebuilds_its_cache(tmp_path: Path) -> None:
    folder = tmp_path / "it's [a] 文件夹*"
    store = open_store(folder, starter=False)
    put(store, tmp_path, "a", "石英,硬度,7")
    put(store, tmp_path, "b", "石英,硬度,8")
    damaged, outdated = folder.glob("store/versions/*.ladybug-*")
    damaged.write_bytes(b"not a database")
    outdated.rename(outdated.with_name(outdated.name.partition("-")[0] + "-0.1"))
    assert await said(store, "石英") == [("8", "b"), ("7", "a")]
    assert len(list(folder.glob("store/versions/*"))) == 4


def test_a_newer_format_is_not_misread(tmp_path: Path) -> None:
    put(open_store(tmp_path, starter=False), tmp_path, "a", "石英,硬度,7")
    manifest = tmp_path / "store" / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(StoreUnavailableError, match="Upgrade"):
        open_store(tmp_path)
