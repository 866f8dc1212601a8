"""The embedded store: a folder of immutable versions, one manifest, and a Ladybug database for each source.

The databases are caches. Their files do not open across engine releases, so they are rebuilt from the versions.
"""

import csv
import logging
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import compress
from pathlib import Path
from typing import Any, cast

import ladybug
from filelock import FileLock, Timeout

from geoqa.core import limits
from geoqa.core.errors import StoreUnavailableError
from geoqa.kg import cypher, stored
from geoqa.kg.engine import Hit, Lookup, Progress, StaleCatalogError, no_progress
from geoqa.kg.manifest import Manifest
from geoqa.kg.model import Query
from geoqa.kg.table import FactTable

logger = logging.getLogger(__name__)

_MIB = 1 << 20
# One scan for a list of names costs about as much as one indexed query for every 400 facts. The list is taken ten
# times sooner than that, which keeps the queries shown with an answer few.
_FACTS_PER_NAME = 4_000

_Stamp = tuple[int, int, int] | None


class EmbeddedEngine:
    def __init__(self, data_dir: Path) -> None:
        self._root = data_dir / "store"
        self._versions = self._root / "versions"
        self._manifest = self._root / "manifest.json"
        self._open: dict[str, _Database] = {}

    def prepare(self) -> None:
        with _disk(self._root):
            self._versions.mkdir(parents=True, exist_ok=True)
        if self.versions() - self.manifest().held_ids():
            with suppress(Timeout, OSError), self._lock().acquire(blocking=False):
                self._sweep()

    def manifest(self) -> Manifest:
        with _disk(self._root):
            try:
                return Manifest.loads(self._manifest.read_bytes())
            except FileNotFoundError:
                return Manifest()

    def blob(self, version: str) -> bytes:
        with _disk(self._root):
            try:
                return self._blob_path(version).read_bytes()
            except FileNotFoundError:
                raise StaleCatalogError from None

    def versions(self) -> set[str]:
        with _disk(self._root):
            return {path.name.partition(".")[0] for path in self._versions.iterdir()}

    @contextmanager
    def writer(self) -> Iterator["EmbeddedEngine"]:
        with _disk(self._root), self._lock():
            self._versions.mkdir(parents=True, exist_ok=True)
            try:
                yield self
            finally:
                self._sweep()

    def write(self, version: str, blob: bytes, table: FactTable | None, progress: Progress) -> None:
        _write_whole(self._blob_path(version), blob)
        if table is not None:
            _build(self._database_path(version), table, progress)

    def commit(self, manifest: Manifest) -> None:
        _write_whole(self._manifest, manifest.dumps().encode())

    def view(self, manifest: Manifest) -> "EmbeddedView":
        stamp = _stamp(self._manifest)
        if self.manifest().generation != manifest.generation:
            raise StaleCatalogError
        self._open = {v.id: self._open.get(v.id) or self._database(v.id, v.size) for _, v in manifest.sources()}
        return EmbeddedView(self._manifest, stamp, self._open)

    async def ping(self) -> None:
        """A folder does not freeze."""

    def close(self) -> None:
        """A database closes when the last question that reads it lets go."""
        self._open = {}

    async def aclose(self) -> None:
        self.close()

    def _database(self, version: str, facts: int) -> "_Database":
        path = self._database_path(version)
        with suppress(OSError, RuntimeError):
            return _Database(path, facts)
        with _disk(self._root), self._lock():
            with suppress(OSError, RuntimeError):  # another worker got the lock first
                return _Database(path, facts)
            logger.info("Rebuilding %s", path)
            table = stored.load_table(self.blob(version))
            for outdated in self._versions.glob(f"{version}.ladybug-*"):
                _remove(outdated)
            _build(path, table, no_progress)
            return _Database(path, facts)

    def _lock(self) -> FileLock:
        return FileLock(self._root / "writer.lock")

    def _sweep(self) -> None:
        held = self.manifest().held_ids()
        for path in self._versions.iterdir():
            if path.name.partition(".")[0] not in held:
                _remove(path)

    def _blob_path(self, version: str) -> Path:
        return self._versions / f"{version}.json.gz"

    def _database_path(self, version: str) -> Path:
        return self._versions / f"{version}.ladybug-{ladybug.__version__}"


class EmbeddedView:
    def __init__(self, manifest: Path, stamp: _Stamp, databases: dict[str, "_Database"]) -> None:
        self._manifest = manifest
        self._stamp = stamp
        self._databases = databases

    def is_current(self) -> bool:
        return _stamp(self._manifest) == self._stamp

    async def confirm(self, log: list[Query]) -> None:
        """The manifest was looked at when the question began, and open databases outlive their files."""

    async def select(self, lookup: Lookup, log: list[Query]) -> list[Hit]:
        filtered = lookup.predicates is not None
        common: dict[str, Any] = {"predicates": list(lookup.predicates or ())} if filtered else {}
        hits: list[Hit] = []
        for version, names in lookup.names.items():
            database = self._databases[version]
            many = len(names) > max(4, database.facts // _FACTS_PER_NAME)
            statement = cypher.embedded_select(lookup.anchor, many=many, filtered=filtered)
            if lookup.anchor == "predicate":
                calls = [common]
            else:
                calls = [{"names": list(names), **common}] if many else [{"name": name, **common} for name in names]
            for parameters in calls:
                log.append(Query(statement, parameters))
                hits += [
                    (version, n, s, p, o, relation, citation or "")  # COPY reads "" as NULL
                    for n, s, p, o, relation, citation in database.run(statement, parameters)
                ]
        return hits


class _Database:
    """One version's graph, read-only: that takes no lock, so any number of processes can share it."""

    def __init__(self, path: Path, facts: int) -> None:
        self.facts = facts
        size = path.stat().st_size
        # Both sizes are reserved as address space, so they follow the file: the engine's defaults are terabytes.
        database = ladybug.Database(
            path,
            read_only=True,
            max_num_threads=1,
            buffer_pool_size=min(24 * _MIB + 4 * size, 256 * _MIB),
            max_db_size=max(8 * _MIB, 1 << size.bit_length()),
        )
        self._connection = ladybug.Connection(database)
        self._connection.set_query_timeout(int(limits.QUERY_SECONDS * 1000))

    def run(self, statement: str, parameters: dict[str, Any]) -> list[list[Any]]:
        try:
            with cast(ladybug.QueryResult, self._connection.execute(statement, parameters)) as result:
                return cast(list[list[Any]], result.get_all())
        except RuntimeError as error:
            raise StoreUnavailableError(f"The embedded store could not answer: {error}") from error


def _build(path: Path, table: FactTable, progress: Progress) -> None:
    """Bulk-load a new database by way of CSV files, which is 18 times as fast as parameters."""
    keys = {value: cypher.value_key(value) for value in compress(table.objects, (not r for r in table.relations))}
    files: dict[str, Iterable[Iterable[object]]] = {
        "GeoqaEntity": table.types.items(),
        "GeoqaValue": ((key, value) for value, key in keys.items()),
        "REL": ((s, o, p, n, cited) for n, (s, p, o, relation, cited) in enumerate(table.rows()) if relation),
        "HAS": ((s, keys[o], p, n, cited) for n, (s, p, o, relation, cited) in enumerate(table.rows()) if not relation),
    }
    with tempfile.TemporaryDirectory(prefix=f"{path.name}.", dir=path.parent) as folder:
        progress("writing", 0)
        for name, rows in files.items():
            with Path(folder, f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
        text_bytes = sum(file.stat().st_size for file in Path(folder).iterdir())
        draft = Path(folder, "graph")
        try:
            with (
                closing(
                    ladybug.Database(
                        draft,
                        max_num_threads=1,
                        buffer_pool_size=min(96 * _MIB + 3 * text_bytes, 512 * _MIB),
                        max_db_size=1 << (32 * _MIB + 3 * text_bytes).bit_length(),
                    )
                ) as database,
                closing(ladybug.Connection(database)) as connection,
            ):
                for statement in cypher.EMBEDDED_SCHEMA:
                    connection.execute(statement)
                for name in files:
                    connection.execute(cypher.embedded_copy(name, Path(folder, f"{name}.csv")))
                connection.execute("CHECKPOINT")  # closing would do it too, but would keep a failure to itself
        except RuntimeError as error:
            raise StoreUnavailableError(f"The embedded store could not be written: {error}") from error
        _publish(draft, path)
        progress("writing", len(table))


def _write_whole(path: Path, data: bytes) -> None:
    draft = path.with_name(f"{path.name}.draft")
    draft.write_bytes(data)
    _publish(draft, path)


def _publish(draft: Path, path: Path) -> None:
    """Rename a finished file into place, so that neither a kill nor a power cut leaves half of it there."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    draft.replace(path)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that a worker has open; the next sweep gets it
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


@contextmanager
def _disk(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreUnavailableError(f"The data folder {root} cannot be used: {error.strerror or error}.") from error
