"""An entity's relations, for walking the graph."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from geoqa.core.errors import NotFoundError
from geoqa.kg.graph import Graph
from geoqa.kg.model import Catalog, Fact
from geoqa.kg.readers.report import shown
from geoqa.qa.knowledge import Knowledge

RELATIONS = 200  # of one entity; more sets `truncated`
_KEPT_HUBS = 64


@dataclass(frozen=True, slots=True)
class Neighbours:
    name: str
    type: str
    definition: str
    facts: Sequence[Fact]
    types: dict[str, str]  # of every entity in `facts`
    truncated: bool


class Neighbourhoods:
    """Remembers each generation's hubs, which are slow to read and are what everyone presses."""

    def __init__(self) -> None:
        self._kept: WeakKeyDictionary[Catalog, dict[str, Neighbours]] = WeakKeyDictionary()

    async def around(self, name: str, graph: Graph, knowledge: Knowledge) -> Neighbours:
        if not knowledge.has(name):
            raise NotFoundError(f"The graph has no entity {shown(name)}.")
        kept = self._kept.setdefault(graph.catalog, {})
        found = kept.get(name) or await _read(name, graph, knowledge)
        if found.truncated:
            kept[name] = found
            if len(kept) > _KEPT_HUBS:
                del kept[next(iter(kept))]
        return found


async def _read(name: str, graph: Graph, knowledge: Knowledge) -> Neighbours:
    """One relation of each predicate and direction, then a second of each, so that any first few are varied."""
    distinct = {(fact.subject, fact.predicate, fact.object): fact for fact in reversed(await graph.around(name))}
    seen: Counter[tuple[str, bool]] = Counter()
    turns = []
    for fact in reversed(distinct.values()):
        if fact.relation:
            kind = fact.predicate, fact.subject == name
            turns.append((seen[kind], fact))
            seen[kind] += 1
    facts = [fact for _, fact in sorted(turns, key=lambda turn: turn[0])[:RELATIONS]]
    return Neighbours(
        name,
        knowledge.type_of(name),
        knowledge.definition(name),
        facts,
        {end: knowledge.type_of(end) for fact in facts for end in (fact.subject, fact.object)},
        graph.truncated or len(turns) > RELATIONS,
    )
