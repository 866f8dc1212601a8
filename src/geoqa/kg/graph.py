"""Reading one generation of the graph. Traversals go one hop a query, so that both engines give the same facts."""

from collections.abc import Sequence

from geoqa.core import limits
from geoqa.kg.cypher import value_key
from geoqa.kg.engine import Anchor, Hit, Lookup, StaleCatalogError
from geoqa.kg.memo import Result
from geoqa.kg.model import ALIAS, Catalog, Fact, Query, SourceIndex
from geoqa.kg.snapshot import Snapshot
from geoqa.kg.table import is_short_value

__all__ = ["Graph", "StaleCatalogError"]

_Trail = dict[str, Fact | None]  # entity -> the relation by which a search reached it


class Graph:
    """One question's view of one generation. Facts come in source order (as in the catalog), then file order.

    A look-up that the catalog shows to be empty runs no query, nor does one whose result is remembered. Any call can
    raise StaleCatalogError: the first query if the generation has moved at all, a later one only if what it reads has
    since been deleted.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.catalog: Catalog = snapshot.catalog
        self.queries: list[Query] = []  # what gave the facts
        self.truncated = False  # some query reached limits.QUERY_ROWS
        self._sources = snapshot.sources
        self._view = snapshot.view
        self._memo = snapshot.memo

    async def confirm(self) -> None:
        """Make sure that the store answers and `catalog` is current. Free if a query has run already."""
        if not self.queries:
            await self._view.confirm()

    async def outgoing(self, subjects: Sequence[str], predicates: Sequence[str] | None = None) -> list[Fact]:
        """Attributes and relations of the subjects."""
        return await self._facts(("subject",), subjects, predicates)

    async def incoming(self, objects: Sequence[str], predicates: Sequence[str] | None = None) -> list[Fact]:
        """Facts whose object is spelt exactly so: relations to that entity, and attributes with that short value.

        A value is one that the catalog lists: a short value or an alias, never a 定义.
        """
        facts = await self._facts(("entity", "value"), objects, predicates)
        return [
            fact
            for fact in facts
            if fact.relation or fact.predicate == ALIAS or is_short_value(fact.predicate, fact.object)
        ]

    async def around(self, name: str) -> list[Fact]:
        """Everything outgoing, then the incoming relations."""
        outgoing = await self.outgoing([name])
        return outgoing + [fact for fact in await self._facts(("entity",), [name], None) if fact.subject != name]

    async def ancestors(self, name: str, predicates: Sequence[str]) -> list[Fact]:
        """Every relation reached by following these predicates forwards, nearest first. Safe on cycles."""
        return await self._closure("related_subject", name, predicates)

    async def descendants(self, name: str, predicates: Sequence[str]) -> list[Fact]:
        """The same, backwards: with 属于, the members of a class through every level."""
        return await self._closure("entity", name, predicates)

    async def under(self, predicates: Sequence[str]) -> list[Fact]:
        """Every fact with one of these predicates."""
        return await self._facts(("predicate",), (), predicates)

    async def path(self, start: str, end: str) -> list[Fact]:
        """All relations that join the two directly, else one shortest undirected path in order from `start`.

        The same path on both engines, whatever the ties. Empty beyond limits.PATH_HOPS, or if start is end.
        """
        if start == end:
            return []
        trails: tuple[_Trail, _Trail] = ({start: None}, {end: None})
        frontiers = [[start], [end]]
        for hop in range(limits.PATH_HOPS):
            side = 0 if len(frontiers[0]) <= len(frontiers[1]) else 1
            trail, frontier = trails[side], set(frontiers[side])
            facts = await self._facts(("related_subject", "entity"), frontiers[side], None)
            if hop == 0 and (direct := [fact for fact in facts if {fact.subject, fact.object} == {start, end}]):
                return direct
            frontiers[side] = []
            for fact in facts:
                far = fact.object if fact.subject in frontier else fact.subject
                if far not in trail:
                    trail[far] = fact
                    frontiers[side].append(far)
                    if far in trails[1 - side]:
                        return _retrace(trails[0], far)[::-1] + _retrace(trails[1], far)
        return []

    async def _closure(self, anchor: Anchor, name: str, predicates: Sequence[str]) -> list[Fact]:
        found: list[Fact] = []
        seen, frontier = {name}, [name]
        while frontier and len(found) < limits.QUERY_ROWS:
            facts = await self._facts((anchor,), frontier, predicates)
            found += facts
            ends = dict.fromkeys(fact.subject if anchor == "entity" else fact.object for fact in facts)
            frontier = [end for end in ends if end not in seen]
            seen.update(frontier)
        self.truncated |= len(found) >= limits.QUERY_ROWS
        return found[: limits.QUERY_ROWS]

    async def _facts(
        self, anchors: tuple[Anchor, ...], names: Sequence[str], predicates: Sequence[str] | None
    ) -> list[Fact]:
        key = anchors, tuple(names), None if predicates is None else tuple(predicates)
        # A remote store is asked once in any case, so a question's first look-up always goes to it.
        result = self._memo.get(key) if self.queries or not self._view.remote else None
        if result is None:
            before, cut = len(self.queries), False
            placed: dict[tuple[int, int], Fact] = {}
            for anchor in anchors:
                lookup = self._lookup(anchor, names, predicates)
                hits = await self._view.select(lookup, self.queries) if lookup.names else []
                placed |= self._placed(hits)
                cut |= max(len(hits), len(placed)) >= limits.QUERY_ROWS
            result = Result([placed[n] for n in sorted(placed)[: limits.QUERY_ROWS]], self.queries[before:], cut)
            if result.queries:
                self._memo.put(key, result, len(names))
        else:
            self.queries += result.queries
        self.truncated |= result.truncated
        return list(result.facts)

    def _lookup(self, anchor: Anchor, names: Sequence[str], predicates: Sequence[str] | None) -> Lookup:
        """Only of the sources that hold the names, and only along the kind of edge that the predicates have."""
        sources = self._sources.items()
        if anchor == "predicate":
            stating = (v for v, source in sources if any(each in source.index.predicates for each in predicates or ()))
            return Lookup(anchor, dict.fromkeys(stating, ()), predicates)
        distinct = dict.fromkeys(names)
        routed = {
            version: list(map(value_key, held)) if anchor == "value" else held
            for version, source in sources
            if (held := [name for name in distinct if _holds(source.index, anchor, name, predicates)])
        }
        if anchor == "subject" and predicates is not None:
            uses = [self._sources[version].uses for version in routed]
            if not any((predicate, True) in each for each in uses for predicate in predicates):
                anchor = "described_subject"
            elif not any((predicate, False) in each for each in uses for predicate in predicates):
                anchor = "related_subject"
        return Lookup(anchor, routed, predicates)

    def _placed(self, hits: Sequence[Hit]) -> dict[tuple[int, int], Fact]:
        """Facts by their place: the rank of the source, and the row in it."""
        ranks = {version: rank for rank, version in enumerate(self._sources)}
        return {
            (ranks[version], n): Fact(s, p, o, source.index.name, relation, citation)
            for version, n, s, p, o, relation, citation in hits
            if (s, p, o) not in (source := self._sources[version]).withdrawn
        }


def _holds(index: SourceIndex, anchor: Anchor, name: str, predicates: Sequence[str] | None) -> bool:
    if anchor == "value":
        held: Sequence[str] = (*index.values.get(name, ()), *((ALIAS,) if name in index.aliases else ()))
    else:
        held = (index.incoming if anchor == "entity" else index.outgoing).get(name, ())
    return bool(held) if predicates is None else any(predicate in held for predicate in predicates)


def _retrace(trail: _Trail, name: str) -> list[Fact]:
    facts = []
    while (fact := trail[name]) is not None:
        facts.append(fact)
        name = fact.subject if fact.object == name else fact.object
    return facts
