"""What the store asks of a database. `embedded.py` and `neo4j_engine.py` each provide it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Literal, Protocol

from geoqa.kg.manifest import Manifest
from geoqa.kg.model import Query
from geoqa.kg.table import FactTable

Progress = Callable[[str, int], None]  # a stage, and how many rows it has done
PROGRESS_ROWS = 10_000  # a reader reports this often

# Where a look-up starts: at a subject (all its facts, its relations only or its attributes only), at an entity or a
# value that is an object, or nowhere but the predicate.
Anchor = Literal["subject", "related_subject", "described_subject", "entity", "value", "predicate"]

# version id, row number, subject, predicate, object, relation, citation
Hit = tuple[str, int, str, str, str, bool, str]


class StaleCatalogError(Exception):
    """A newer generation was committed. Open a new `Graph` and answer again."""


@dataclass(frozen=True)
class Neo4jAddress:
    uri: str
    user: str = "neo4j"
    password: str | None = field(default=None, repr=False)
    database: str = "neo4j"


@dataclass(frozen=True, slots=True)
class Lookup:
    """One hop. Longer patterns are chains of these: the embedded engine returns wrong rows for some."""

    anchor: Anchor
    names: Mapping[str, Sequence[str]]  # version id -> the names to look up there, in the order of answers
    predicates: Sequence[str] | None


class View(Protocol):
    """Reads one generation."""

    remote: bool  # only a query can tell that the database is up and the generation has not moved

    def is_current(self) -> bool:
        """False once it is known to be displaced. Costs no round trip."""

    async def confirm(self) -> None:
        """Raise if the database does not answer, or the generation has moved."""

    async def select(self, lookup: Lookup, log: list[Query]) -> list[Hit]:
        """At least the first `limits.QUERY_ROWS` hits, in any order. `log` is what this question has run so far."""


class Writer(Protocol):
    """The holder of the writer lock."""

    def write(self, version: str, blob: bytes, table: FactTable | None, progress: Progress) -> None:
        """Store a version, and its graph if it is a source. Nobody sees it until a manifest names it."""

    def commit(self, manifest: Manifest) -> None: ...


class Engine(Protocol):
    def prepare(self) -> None:
        """Create what an empty database lacks, and clear away what a killed load left."""

    def manifest(self) -> Manifest: ...

    def blob(self, version: str) -> bytes:
        """Raises StaleCatalogError if the version is gone."""

    def writer(self) -> AbstractContextManager[Writer]:
        """Wait for the lock. On the way out, delete every version that the manifest does not hold."""

    def view(self, manifest: Manifest) -> View: ...

    async def ping(self) -> None:
        """Raise StoreUnavailableError, promptly, if the database does not answer."""

    def versions(self) -> Collection[str]:
        """The ids of everything stored, whole or in part."""

    def close(self) -> None: ...

    async def aclose(self) -> None: ...


def no_progress(stage: str, rows: int) -> None:
    """For callers that show none."""
