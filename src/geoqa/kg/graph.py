"""INTERFACE SKETCH: reading one generation of the graph. Implement it here, once, over both engines."""

from collections.abc import Sequence

from geoqa.kg.model import Catalog, Fact, Query


class StaleCatalogError(Exception):
    """A newer generation was committed. Open a new `Graph` and answer again."""


class Graph:
    """One question's view of one generation. Facts come in source order (as in the catalog), then file order."""

    catalog: Catalog
    queries: list[Query]  # what has run
    truncated: bool  # some query reached limits.QUERY_ROWS

    async def confirm(self) -> None:
        """Make sure that the store answers and `catalog` is current. Free if a query has run already."""
        raise NotImplementedError

    async def outgoing(self, subjects: Sequence[str], predicates: Sequence[str] | None = None) -> list[Fact]:
        """Attributes and relations of the subjects, in one query."""
        raise NotImplementedError

    async def incoming(self, objects: Sequence[str], predicates: Sequence[str] | None = None) -> list[Fact]:
        """Facts whose object is spelt exactly so: relations to that entity, and attributes with that short value."""
        raise NotImplementedError

    async def around(self, name: str) -> list[Fact]:
        """Everything outgoing, then the incoming relations."""
        raise NotImplementedError

    async def ancestors(self, name: str, predicates: Sequence[str]) -> list[Fact]:
        """Every relation reached by following these predicates forwards, nearest first. Safe on cycles."""
        raise NotImplementedError

    async def descendants(self, name: str, predicates: Sequence[str]) -> list[Fact]:
        """The same, backwards: with 属于, the members of a class through every level."""
        raise NotImplementedError

    async def under(self, predicates: Sequence[str]) -> list[Fact]:
        """Every fact with one of these predicates."""
        raise NotImplementedError

    async def path(self, start: str, end: str) -> list[Fact]:
        """All relations that join the two directly, else one shortest undirected path in order from `start`.

        The same path on both engines, whatever the ties. Empty beyond limits.PATH_HOPS, or if start is end.
        """
        raise NotImplementedError
