"""The embedded store: a folder of immutable versions, one manifest, and a Ladybug database for each source.

The databases are caches. Their files do not open across engine releases, so they are rebuilt from the versions.
"""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from geoqa.core import limits
from geoqa.core.errors import StoreUnavailableError
from geoqa.kg import cypher, stored
from geoqa.kg.engine import Anchor, Hit, Lookup, Progress, StaleCatalogError
from geoqa.kg.ladybug_files import ENGINE_VERSION, Database, OpenDatabases, build_database
from geoqa.kg.manifest import Manifest
from geoqa.kg.model import Query
from geoqa.kg.table import FactTable

logger = logging.getLogger(__name__)

_LISTED_FACTS, _LISTED_NAMES = 100_000, 400  # testing against a list costs their product
_FACTS_PER_NAME = 500  # a join costs about as much as one indexed query for every so many facts

_Stamp = tuple[int, int, int] | None


class EmbeddedEngine:
    def __init__(self, data_dir: Path) -> None:
        self._root = data_dir / "store"
        self._versions = self._root / "versions"
        self._manifest = self._root / "manifest.json"
        self._checked: set[str] = set()  # versions whose database has been seen to open
        self.databases = OpenDatabases()
        self.database_path = lru_cache(limits.COLLECTIONS)(self._database_path)  # a new Path costs a tenth of a query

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
    def writer(self) -> Iterator[EmbeddedEngine]:
        with _disk(self._root), self._lock():
            self._versions.mkdir(parents=True, exist_ok=True)
            try:
                yield self
            finally:
                self._sweep()

    def write(self, version: str, blob: bytes, table: FactTable | None, progress: Progress) -> None:
        _write_whole(self._blob_path(version), blob)
        if table is not None:
            progress("writing", len(table))
            _build(self.database_path(version), table)

    def commit(self, manifest: Manifest) -> None:
        _write_whole(self._manifest, manifest.dumps().encode())

    def view(self, manifest: Manifest) -> EmbeddedView:
        stamp = _stamp(self._manifest)
        if self.manifest().generation != manifest.generation:
            raise StaleCatalogError
        sizes = {version.id: version.size for _, version in manifest.sources()}
        self.databases.close_all_but(map(self.database_path, sizes))
        for version in sizes.keys() - self._checked:
            self._open_or_rebuild(version)
        self._checked = set(sizes)
        return EmbeddedView(self, self._manifest, stamp, sizes)

    def database(self, version: str) -> Database:
        try:
            return self.databases.open(self.database_path(version))
        except OSError, RuntimeError:  # swept since the question began, or damaged
            self._checked.discard(version)
            raise StaleCatalogError from None

    async def ping(self) -> None:
        """A folder does not freeze."""

    def close(self) -> None:
        self.databases.close_all_but(())

    async def aclose(self) -> None:
        self.close()

    def _open_or_rebuild(self, version: str) -> None:
        with suppress(StaleCatalogError):
            self.database(version)
            return
        with _disk(self._root), self._lock():
            with suppress(StaleCatalogError):  # another worker may have got the lock first
                self.database(version)
                return
            path = self.database_path(version)
            logger.info("Rebuilding %s", path)
            table = stored.load_table(self.blob(version))
            for outdated in self._versions.glob(f"{version}.ladybug-*"):
                _remove(outdated)
            _build(path, table)
            try:
                self.databases.open(path)
            except RuntimeError as error:
                raise StoreUnavailableError(f"The embedded store could not be opened: {error}") from error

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
        return self._versions / f"{version}.ladybug-{ENGINE_VERSION}"


class EmbeddedView:
    remote = False

    def __init__(self, engine: EmbeddedEngine, manifest: Path, stamp: _Stamp, sizes: Mapping[str, int]) -> None:
        self._engine = engine
        self._manifest = manifest
        self._stamp = stamp
        self._sizes = sizes
        self._whole = True

    def is_current(self) -> bool:
        return self._whole and _stamp(self._manifest) == self._stamp

    async def confirm(self) -> None:
        """The manifest was looked at when the question began."""

    async def select(self, lookup: Lookup, log: list[Query]) -> list[Hit]:
        try:
            return [hit for version in lookup.names for hit in self._select(version, lookup, log)]
        except StaleCatalogError:
            self._whole = False
            raise

    def _select(self, version: str, lookup: Lookup, log: list[Query]) -> Iterator[Hit]:
        database, names, filtered = self._engine.database(version), lookup.names[version], lookup.predicates is not None
        plan = "all" if lookup.anchor == "predicate" else _plan(lookup.anchor, len(names), self._sizes[version])
        common: dict[str, Any] = {"predicates": list(lookup.predicates or ())} if filtered else {}
        if plan == "index":
            calls = [{"name": name, **common} for name in names]
        else:
            calls = [common if plan == "all" else {"names": list(names), **common}]
        for parameters in calls:
            # Sorting doubles the time of a small query, and matters only to one that the limit cuts.
            for ordered in False, True:
                statement = cypher.embedded_select(lookup.anchor, plan, filtered=filtered, ordered=ordered)
                rows = database.run(statement, parameters, scans=ordered or plan in ("join", "all"))
                if len(rows) < limits.QUERY_ROWS:
                    break
            log.append(Query(statement, parameters))
            for n, s, p, o, relation, citation in rows:
                yield version, n, s, p, o, relation, citation or ""  # COPY reads "" as NULL


def _plan(anchor: Anchor, names: int, facts: int) -> cypher.Plan:
    """The quickest, as measured."""
    if facts <= _LISTED_FACTS and names <= _LISTED_NAMES:
        return "list" if names > max(3, facts // (1500 if anchor == "value" else 3000)) else "index"
    return "join" if names > facts // _FACTS_PER_NAME else "index"


def _build(path: Path, table: FactTable) -> None:
    with tempfile.TemporaryDirectory(prefix=f"{path.name}.", dir=path.parent) as folder:
        _publish(build_database(Path(folder), table), path)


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
