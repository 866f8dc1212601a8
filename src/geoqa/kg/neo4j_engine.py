"""The Neo4j store. The database holds everything, so any number of replicas can share it."""

import asyncio
import logging
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import neo4j
from neo4j.exceptions import ClientError, ServiceUnavailable, SessionExpired, TransientError

from geoqa.core import limits
from geoqa.core.errors import GeoqaError, InvalidInputError, StoreUnavailableError
from geoqa.kg import cypher
from geoqa.kg.engine import Hit, Lookup, Neo4jAddress, Progress, StaleCatalogError
from geoqa.kg.manifest import Manifest
from geoqa.kg.model import Query
from geoqa.kg.neo4j_driver import async_driver, blocking_driver, reachable
from geoqa.kg.table import FactTable

logger = logging.getLogger(__name__)

_CHUNK_BYTES = 1 << 20
_BATCH_ROWS = 10_000
_BATCH_CHARS = 2_000_000
_SCHEMA_ATTEMPTS = 5


class Neo4jEngine:
    def __init__(self, address: Neo4jAddress) -> None:
        self._address = address
        self._driver = blocking_driver(address)
        self._async: tuple[asyncio.AbstractEventLoop, neo4j.AsyncDriver] | None = None
        self._view: Neo4jView | None = None

    def prepare(self) -> None:
        if not self.run(cypher.IS_SET_UP)[0][0]:
            self._create_schema()
        if self._leftovers():  # deleting a million facts takes a quarter of a minute, and start-up does not wait
            threading.Thread(target=self._sweep, name="geoqa-sweep", daemon=True).start()

    def manifest(self) -> Manifest:
        rows = self.run(cypher.READ_MANIFEST)
        return Manifest.loads(rows[0][0]) if rows else Manifest()

    def blob(self, version: str) -> bytes:
        rows = self.run(cypher.READ_CHUNKS, version=version)
        if not rows or len(rows) != rows[0][1]:
            raise StaleCatalogError
        return b"".join(data for data, _ in rows)

    def versions(self) -> set[str]:
        return {version for (version,) in self.run(cypher.VERSIONS)}

    @contextmanager
    def writer(self) -> Iterator[Neo4jWriter]:
        try:
            with self._lock() as lock:
                yield Neo4jWriter(self, lock)
        finally:
            if self._view is not None:
                self._view.current = False
            self._sweep()

    def view(self, manifest: Manifest) -> Neo4jView:
        if self._view is None:
            # A cold server can take longer to plan its first query than a question may wait.
            for filtered in True, False:
                self.run(cypher.neo4j_select("subject", filtered=filtered), sources=[], predicates=[""])
        self._view = Neo4jView(self, manifest.generation)
        return self._view

    async def ping(self) -> None:
        await self.fetch(Query(cypher.GENERATION, {}))

    def close(self) -> None:
        self._driver.close()

    async def aclose(self) -> None:
        if self._async is not None and self._async[0] is asyncio.get_running_loop():
            await self._async[1].close()
        self._async = None
        self.close()

    def run(self, statement: str, **parameters: Any) -> list[list[Any]]:
        with reachable(), self._driver.session(database=self._address.database) as session:
            return session.run(statement, parameters).values()

    async def fetch(self, query: Query) -> Sequence[Any]:
        """The one record that the query returns."""
        loop = asyncio.get_running_loop()
        if self._async is None or self._async[0] is not loop:  # its sockets belong to one loop
            self._async = loop, async_driver(self._address)
        with reachable():
            async with asyncio.timeout(limits.QUERY_SECONDS):
                try:
                    return await self._fetch(self._async[1], query)
                except ServiceUnavailable, SessionExpired:  # a pooled connection from before a restart
                    return await self._fetch(self._async[1], query)

    async def _fetch(self, driver: neo4j.AsyncDriver, query: Query) -> Sequence[Any]:
        async with driver.session(database=self._address.database) as session:
            timed = neo4j.Query(query.cypher, timeout=2 * limits.QUERY_SECONDS)
            return await (await session.run(timed, dict(query.parameters))).single(strict=True)

    def _create_schema(self) -> None:
        for attempt in range(1, _SCHEMA_ATTEMPTS + 1):
            try:
                for statement in cypher.NEO4J_SCHEMA:
                    self.run(statement)
                return
            except StoreUnavailableError as error:
                # Workers that start together collide, IF NOT EXISTS or not.
                if attempt == _SCHEMA_ATTEMPTS or not isinstance(error.__cause__, ClientError | TransientError):
                    raise
                time.sleep(0.1 * attempt)

    @contextmanager
    def _lock(self) -> Iterator[neo4j.Transaction]:
        """An open transaction that has written the lock node. The server ends it if this process dies."""
        with reachable(), self._driver.session(database=self._address.database) as session:
            transaction = session.begin_transaction(timeout=0)
            transaction.run(cypher.LOCK).consume()
            yield transaction

    def _leftovers(self) -> set[str]:
        return self.versions() - self.manifest().held_ids()

    def _sweep(self) -> None:
        try:
            if self._leftovers():
                with self._lock():
                    for version in self._leftovers():
                        for statement in cypher.DELETE_VERSION:
                            self.run(statement, version=version)
        except GeoqaError as error:
            logger.info("Unused versions stay until the next load or start: %s", error)


class Neo4jWriter:
    def __init__(self, engine: Neo4jEngine, lock: neo4j.Transaction) -> None:
        self._run = engine.run
        self._lock = lock

    def write(self, version: str, blob: bytes, table: FactTable | None, progress: Progress) -> None:
        starts = range(0, len(blob), _CHUNK_BYTES)
        for n, start in enumerate(starts):
            data = blob[start : start + _CHUNK_BYTES]
            self._run(cypher.WRITE_CHUNK, version=version, n=n, chunks=len(starts), data=data)
        if table is None:
            return
        ids: list[int] = []
        for rows, _ in _batches(table.types.items()):
            ids += self._run(cypher.WRITE_ENTITIES, version=version, rows=rows)[0][0]
        node = dict(zip(table.types, map(str, ids), strict=True))
        relations = (
            (node[s], p, node[o], str(n), cited) for n, (s, p, o, related, cited) in enumerate(table.rows()) if related
        )
        attributes = (
            (node[s], p, o, str(n), cited, cypher.value_key(o))
            for n, (s, p, o, related, cited) in enumerate(table.rows())
            if not related
        )
        done = 0
        for statement, facts in (cypher.WRITE_RELATIONS, relations), (cypher.WRITE_ATTRIBUTES, attributes):
            for rows, count in _batches(facts):
                self._run(statement, version=version, rows=rows)
                done += count
                progress("writing", done)

    def commit(self, manifest: Manifest) -> None:
        """In the lock's own transaction, so that a writer who has lost the lock cannot commit."""
        self._lock.run(
            cypher.WRITE_MANIFEST, manifest=manifest.dumps(), generation=manifest.generation, previous=manifest.previous
        )
        self._lock.commit()


class Neo4jView:
    remote = True

    def __init__(self, engine: Neo4jEngine, generation: str) -> None:
        self.current = True
        self._engine = engine
        self._generation = generation

    def is_current(self) -> bool:
        return self.current

    async def confirm(self) -> None:
        (generation,) = await self._engine.fetch(Query(cypher.GENERATION, {}))
        self._check(generation)

    async def select(self, lookup: Lookup, log: list[Query]) -> list[Hit]:
        versions = list(lookup.names)
        parameters: dict[str, object] = {
            "sources": [
                {"rank": rank, "version": version, "names": list(names)}
                for rank, (version, names) in enumerate(lookup.names.items())
            ]
        }
        if lookup.predicates is not None:
            parameters["predicates"] = list(lookup.predicates)
        query = Query(cypher.neo4j_select(lookup.anchor, filtered=lookup.predicates is not None), parameters)
        generation, previous, facts = await self._engine.fetch(query)
        self._check(generation, still_held=bool(log and previous) and previous == self._generation)
        log.append(query)
        return [(versions[rank], n, s, p, o, relation, cited or "") for rank, n, s, p, o, relation, cited in facts]

    def _check(self, generation: str | None, *, still_held: bool = False) -> None:
        if (generation or "") != self._generation:
            self.current = False
            if not still_held:
                raise StaleCatalogError


def _batches(rows: Iterable[Sequence[str]]) -> Iterator[tuple[str, int]]:
    """Each as text, with its number of rows. Both are bounded: a transaction must fit the heap."""
    batch: list[str] = []
    chars = 0
    for cells in rows:
        row = cypher.CELL_END.join(cells)
        if cypher.ROW_END in row or row.count(cypher.CELL_END) >= len(cells):  # no reader lets these through
            raise InvalidInputError("A name or a value holds a control character.")
        batch.append(row)
        chars += len(row)
        if len(batch) == _BATCH_ROWS or chars > _BATCH_CHARS:
            yield cypher.ROW_END.join(batch), len(batch)
            batch, chars = [], 0
    if batch:
        yield cypher.ROW_END.join(batch), len(batch)
