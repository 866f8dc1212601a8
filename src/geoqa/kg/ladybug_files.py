"""Building and opening Ladybug databases, within bounds on memory. The engine's own defaults reserve terabytes."""

import csv
import sys
import threading
import weakref
from collections.abc import Iterable
from contextlib import closing, nullcontext
from itertools import compress
from pathlib import Path
from typing import Any, cast

import ladybug

from geoqa.core import limits
from geoqa.core.errors import StoreUnavailableError
from geoqa.kg import cypher
from geoqa.kg.table import FactTable

ENGINE_VERSION = str(ladybug.__version__)

_MIB = 1 << 20
_BUFFER = 256 * _MIB  # address space is reserved in steps of this size, and only what is used becomes resident
_MOST_OPEN = 32


class Database:
    """One version's graph, read-only: that takes no lock, so any number of processes can share it."""

    def __init__(self, path: Path) -> None:
        size = max(8 * _MIB, 1 << path.stat().st_size.bit_length())
        # A scan joins the whole graph in the buffer, unpacked.
        self._database = ladybug.Database(
            path, read_only=True, max_num_threads=1, buffer_pool_size=max(_BUFFER, 4 * size), max_db_size=size
        )
        self._connection = self._connect()
        weakref.finalize(self, _close, self._connection, self._database)  # when the last question that reads it lets go

    def run(self, statement: str, parameters: dict[str, Any], *, scans: bool) -> list[list[Any]]:
        """A connection keeps each statement's plan with the hash tables of its last run. A few scans' would fill the
        buffer for good, so a scan gets a connection of its own."""
        try:
            with (
                closing(self._connect()) if scans else nullcontext(self._connection) as connection,
                cast(ladybug.QueryResult, connection.execute(statement, parameters)) as result,
            ):
                return cast(list[list[Any]], result.get_all())
        except RuntimeError as error:
            raise StoreUnavailableError(f"The embedded store could not answer: {error}") from error

    def _connect(self) -> ladybug.Connection:
        connection = ladybug.Connection(self._database)
        connection.set_query_timeout(int(limits.QUERY_SECONDS * 1000))
        return connection


class OpenDatabases:
    """The most recently used ones. Each holds a third of a gigabyte of address space, and takes 7 ms to open again."""

    def __init__(self) -> None:
        self._open: dict[Path, Database] = {}
        self._lock = threading.Lock()
        self._capacity = _capacity()

    def open(self, path: Path) -> Database:
        with self._lock:
            database = self._open.pop(path, None)
            if len(self._open) >= self._capacity:
                del self._open[next(iter(self._open))]
            self._open[path] = database = database or Database(path)
            return database

    def close_all_but(self, paths: Iterable[Path]) -> None:
        kept = set(paths)
        with self._lock:
            self._open = {path: database for path, database in self._open.items() if path in kept}


def build_database(folder: Path, table: FactTable) -> Path:
    """Bulk-loads by way of CSV files in `folder`, which is 18 times as fast as parameters."""
    keys = {value: cypher.value_key(value) for value in compress(table.objects, (not r for r in table.relations))}
    files: dict[str, Iterable[Iterable[object]]] = {
        "GeoqaEntity": table.types.items(),
        "GeoqaValue": ((key, value) for value, key in keys.items()),
        "REL": ((s, o, p, n, cited) for n, (s, p, o, relation, cited) in enumerate(table.rows()) if relation),
        "HAS": ((s, keys[o], p, n, cited) for n, (s, p, o, relation, cited) in enumerate(table.rows()) if not relation),
    }
    for name, rows in files.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    del keys
    text_bytes = sum(file.stat().st_size for file in folder.iterdir())
    path = folder / "graph"
    try:
        database = ladybug.Database(
            path,
            max_num_threads=1,
            buffer_pool_size=_BUFFER * (1 if text_bytes < 100 * _MIB else 2),
            max_db_size=1 << (32 * _MIB + 2 * text_bytes).bit_length(),
        )
        with closing(database), closing(ladybug.Connection(database)) as connection:
            for statement in cypher.EMBEDDED_SCHEMA:
                connection.execute(statement)
            for name in files:
                connection.execute(cypher.embedded_copy(name, folder / f"{name}.csv"))
            connection.execute("CHECKPOINT")  # closing would do it too, but would keep a failure to itself
    except RuntimeError as error:
        raise StoreUnavailableError(f"The embedded store could not be written: {error}") from error
    return path


def _close(connection: ladybug.Connection, database: ladybug.Database) -> None:
    connection.close()
    database.close()


def _capacity() -> int:
    """Under `ulimit -v`, one for each gigabyte after the first."""
    if sys.platform == "win32":
        return _MOST_OPEN
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return _MOST_OPEN if limit == resource.RLIM_INFINITY else min(max((limit >> 30) - 1, 1), _MOST_OPEN)
