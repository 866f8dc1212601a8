"""The store: sources and dictionaries, each replaced whole or not at all, on either engine."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from geoqa.core.errors import StoreUnavailableError
from geoqa.kg import starter as bundled
from geoqa.kg import stored
from geoqa.kg.engine import Engine, Neo4jAddress, Progress, StaleCatalogError, Writer, no_progress
from geoqa.kg.graph import Graph
from geoqa.kg.manifest import Kind, Manifest, Version, check_name, new_id
from geoqa.kg.model import STARTER, Catalog, Dictionary
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers import Files, read_dictionary, read_source
from geoqa.kg.readers.report import Report
from geoqa.kg.serving import SnapshotCache
from geoqa.kg.snapshot import Snapshot, load_snapshot
from geoqa.kg.table import FactTable

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listing:
    name: str
    size: int  # facts or terms
    updated: str
    restorable: bool
    deleted: bool = False
    bundled: bool = False  # the model-written starter graph
    withdrawn: int = 0


@dataclass(frozen=True)
class Transaction:
    """Changes to `manifest` are committed together when the block ends without an error."""

    manifest: Manifest
    writer: Writer

    def write_table(self, table: FactTable, progress: Progress = no_progress) -> Version:
        version = Version(len(table))
        progress("writing", 0)
        self.writer.write(version.id, stored.dump_table(table), table, progress)
        return version

    def write_dictionary(self, dictionary: Dictionary, progress: Progress = no_progress) -> Version:
        version = Version(len(dictionary.terms))
        progress("writing", 0)
        self.writer.write(version.id, stored.dump_dictionary(dictionary), None, progress)
        return version


class Store:
    """`graph` is for questions. Every other method blocks: call it off the event loop."""

    def __init__(self, engine: Engine, *, starter: bool) -> None:
        self.engine = engine
        self.on_catalog: Callable[[Catalog], object] | None = None  # called in a thread, before a catalog is served
        self._wants_starter = starter
        self._prepared = False
        self._snapshots = SnapshotCache(engine, self._load)

    async def graph(self) -> Graph:
        return Graph(await self._snapshots.current())

    def close(self) -> None:
        self._snapshots.clear()
        self.engine.close()

    async def aclose(self) -> None:
        self._snapshots.clear()
        await self.engine.aclose()

    def prepare(self) -> None:
        """Set an empty database up, and install or refresh the starter graph."""
        self.engine.prepare()
        manifest = self.engine.manifest()
        if self._wants_starter and _starter_is_due(manifest):
            try:
                with self._transaction() as transaction:
                    if _starter_is_due(transaction.manifest):  # another worker may have got the lock first
                        transaction.manifest.live["source"][STARTER] = _write_starter(
                            transaction, bundled.starter_table()
                        )
                        transaction.manifest.starter_seen = True
            except StoreUnavailableError as error:
                if not manifest.starter_seen:
                    raise
                logger.warning("The starter graph stays at its earlier edition. %s", error)
        self._prepared = True

    def put_source(
        self,
        name: str,
        files: Files,
        options: ReadOptions | None = None,
        *,
        dry_run: bool = False,
        progress: Progress = no_progress,
    ) -> Report:
        check_name(name)
        table, report = read_source(files, options, progress)
        return self.put_table(name, table, report, dry_run=dry_run, progress=progress)

    def put_table(
        self, name: str, table: FactTable, report: Report, *, dry_run: bool = False, progress: Progress = no_progress
    ) -> Report:
        return self._put(name, lambda change: change.write_table(table, progress), report, dry_run)

    def put_dictionary(
        self,
        name: str,
        files: Files,
        options: ReadOptions | None = None,
        *,
        dry_run: bool = False,
        progress: Progress = no_progress,
    ) -> Report:
        check_name(name)
        dictionary, report = read_dictionary(name, files, options, progress)
        return self._put(name, lambda change: change.write_dictionary(dictionary, progress), report, dry_run)

    def put_starter(self, *, dry_run: bool = False) -> Report:
        """Bring the bundled graph back, after the user replaced or deleted it."""
        table, report = bundled.read_starter()
        return self._put(STARTER, lambda change: _write_starter(change, table), report, dry_run)

    def delete(self, kind: Kind, name: str, *, purge: bool = False) -> None:
        """With `purge`, nothing is kept to restore."""
        with self.transaction() as transaction:
            (transaction.manifest.purge if purge else transaction.manifest.delete)(kind, name)

    def restore(self, kind: Kind, name: str) -> None:
        """Swap the live version for the one that it displaced."""
        with self.transaction() as transaction:
            transaction.manifest.restore(kind, name)

    def listing(self, kind: Kind, *, deleted: bool = False) -> list[Listing]:
        manifest = self.read(lambda manifest: manifest)
        live, displaced = manifest.live[kind], manifest.displaced[kind]
        return [
            Listing(
                name,
                v.size - len(v.withdrawn),
                v.created,
                name in displaced,
                name not in live,
                bool(v.bundled),
                len(v.withdrawn),
            )
            for name, v in sorted((displaced | live if deleted else live).items())
        ]

    def tables(self, names: Sequence[str] | None = None) -> dict[str, FactTable]:
        """The named sources, or all in the order of answers, less what was withdrawn."""

        def load(manifest: Manifest) -> dict[str, FactTable]:
            chosen = manifest.sources() if names is None else [(n, manifest.get("source", n)) for n in names]
            return {name: self.stored_table(version).without(version.withdrawn) for name, version in chosen}

        return self.read(load)

    def stored_table(self, version: Version) -> FactTable:
        return stored.load_table(self.engine.blob(version.id))

    def dictionary(self, name: str) -> Dictionary:
        return self.read(lambda m: stored.load_dictionary(name, self.engine.blob(m.get("dictionary", name).id)))

    def read[T](self, action: Callable[[Manifest], T]) -> T:
        """Run `action` on the current manifest, and again if a writer deletes a version from under it."""
        if not self._prepared:
            self.prepare()
        manifest = self.engine.manifest()
        while True:
            try:
                return action(manifest)
            except StaleCatalogError:
                last, manifest = manifest, self.engine.manifest()
                if manifest.generation == last.generation:
                    raise _missing_version() from None

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        if not self._prepared:
            self.prepare()
        with self._transaction() as transaction:
            yield transaction

    @contextmanager
    def _transaction(self) -> Iterator[Transaction]:
        with self.engine.writer() as writer:
            manifest = self.engine.manifest()
            before, was_live = manifest.dumps(), manifest.live_ids()
            try:
                yield Transaction(manifest, writer)
            except StaleCatalogError:
                raise _missing_version() from None
            if manifest.dumps() != before:
                manifest.previous = manifest.generation if was_live <= manifest.held_ids() else ""
                manifest.generation = new_id()
                writer.commit(manifest)

    def _put(self, name: str, write: Callable[[Transaction], Version], report: Report, dry_run: bool) -> Report:
        kind = report.kind
        check_name(name)
        if dry_run:
            displaced = self.read(lambda manifest: manifest.live[kind].get(name))
        else:
            with self.transaction() as transaction:
                transaction.manifest.check_room(kind, name)
                displaced = transaction.manifest.live[kind].get(name)
                transaction.manifest.put(kind, name, write(transaction))
        return replace(report, name=name, dry_run=dry_run, replaced=displaced.size if displaced else None)

    def _load(self, last: Snapshot | None) -> Snapshot:
        if self._prepared and last and not self.engine.manifest().generation:  # the database was emptied under us
            self.prepare()
        snapshot = self.read(lambda manifest: load_snapshot(self.engine, manifest, last))
        if self.on_catalog is not None:
            self.on_catalog(snapshot.catalog)
        return snapshot


def open_store(data_dir: Path, neo4j: Neo4jAddress | None = None, *, starter: bool = True) -> Store:
    """The embedded store in `data_dir`, or Neo4j. A Neo4j that is down is set up when it first answers."""
    if neo4j is None:
        from geoqa.kg.embedded import EmbeddedEngine

        store = Store(EmbeddedEngine(data_dir), starter=starter)
        store.prepare()
        return store

    from geoqa.kg.neo4j_engine import Neo4jEngine

    store = Store(Neo4jEngine(neo4j), starter=starter)
    try:
        store.prepare()
    except StoreUnavailableError as error:
        logger.warning("%s", error)
    return store


def _starter_is_due(manifest: Manifest) -> bool:
    installed = manifest.live["source"].get(STARTER)
    if installed is None:
        return not manifest.starter_seen
    return installed.bundled not in ("", bundled.fingerprint())


def _write_starter(transaction: Transaction, table: FactTable) -> Version:
    """What the user withdrew from an earlier edition stays withdrawn."""
    manifest = transaction.manifest
    editions = (shelf["source"].get(STARTER) for shelf in (manifest.live, manifest.displaced))
    withdrawn = next((edition.withdrawn for edition in editions if edition and edition.bundled), ())
    return replace(transaction.write_table(table), bundled=bundled.fingerprint(), withdrawn=withdrawn)


def _missing_version() -> StoreUnavailableError:
    return StoreUnavailableError("A stored version is missing. Delete its source or dictionary, or restore a backup.")
