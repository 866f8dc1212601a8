"""The facts of one source, in columns, and the index that is derived from them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress, islice

from geoqa.core import limits
from geoqa.kg.model import ALIAS, DEFINITION, IS_A, LOCATED, Fact, SourceIndex, Triple

Row = tuple[str, str, str, bool, str]  # subject, predicate, object, relation, citation


@dataclass(frozen=True)
class FactTable:
    """No triple is there twice. Columns, because a million row objects cost seconds of garbage collection."""

    subjects: list[str] = field(default_factory=list)
    predicates: list[str] = field(default_factory=list)
    objects: list[str] = field(default_factory=list)
    relations: list[bool] = field(default_factory=list)
    citations: list[str] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)  # every entity -> its type, or ""

    def __len__(self) -> int:
        return len(self.subjects)

    def rows(self) -> Iterator[Row]:
        return zip(self.subjects, self.predicates, self.objects, self.relations, self.citations, strict=True)

    def triples(self) -> Iterator[Triple]:
        return zip(self.subjects, self.predicates, self.objects, strict=True)

    def facts(self, source: str) -> Iterator[Fact]:
        return (Fact(s, p, o, source, relation, citation) for s, p, o, relation, citation in self.rows())

    def linked_entities(self) -> set[str]:
        """The entities that some fact names. A file of nodes can declare others."""
        return {*self.subjects, *compress(self.objects, self.relations)}

    def without(self, triples: Collection[Triple]) -> FactTable:
        """The table less these facts, and less the entities that only they named."""
        if not triples:
            return self
        dropped = set(triples)
        keep = [triple not in dropped for triple in self.triples()]
        rest = FactTable(
            list(compress(self.subjects, keep)),
            list(compress(self.predicates, keep)),
            list(compress(self.objects, keep)),
            list(compress(self.relations, keep)),
            list(compress(self.citations, keep)),
            dict(self.types),
        )
        for name in self.linked_entities() - rest.linked_entities():
            del rest.types[name]
        return rest

    def index(self, name: str) -> SourceIndex:
        def pairs(predicate: str) -> list[tuple[str, str]]:
            chosen = [p == predicate for p in self.predicates]
            return list(zip(compress(self.subjects, chosen), compress(self.objects, chosen), strict=True))

        prose = (
            (s, p, o)
            for s, p, o, relation, _ in self.rows()
            if len(o) > 3 and not relation and p != ALIAS and not o.isascii() and not o[0].isdigit()
        )
        return SourceIndex(
            name=name,
            types=self.types,
            outgoing=_grouped(zip(self.subjects, self.predicates, strict=True)),
            incoming=_grouped(compress(zip(self.objects, self.predicates, strict=True), self.relations)),
            predicates=dict(Counter(self.predicates)),
            aliases=_grouped((alias, subject) for subject, alias in pairs(ALIAS)),
            parents=_grouped(pairs(IS_A)),
            places=_grouped(pairs(LOCATED)),
            values=_grouped(
                (o, p)
                for p, o, relation in zip(self.predicates, self.objects, self.relations, strict=True)
                if not relation and is_short_value(p, o)
            ),
            definitions={subject: " ".join(texts) for subject, texts in _grouped(pairs(DEFINITION)).items()},
            passages=list(islice(prose, limits.PASSAGES)),
        )


def is_short_value(predicate: str, value: str) -> bool:
    return len(value) <= limits.SHORT_VALUE_CHARS and predicate != ALIAS and predicate != DEFINITION


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[str, ...]]:
    """Each key's distinct values, in order. Equal groups are one object: most subjects share their predicates."""
    groups: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for key, value in pairs:
        groups[key][value] = None
    shared: dict[tuple[str, ...], tuple[str, ...]] = {}
    return {
        key: shared.setdefault(group, group) for key, group in zip(groups, map(tuple, groups.values()), strict=True)
    }


def merge_tables(tables: Iterable[FactTable]) -> FactTable:
    """Every fact once. Where two tables differ on a type or a citation, the earlier wins."""
    merged = FactTable()
    seen: set[Triple] = set()
    for table in tables:
        for s, p, o, relation, citation in table.rows():
            if (s, p, o) not in seen:
                seen.add((s, p, o))
                merged.subjects.append(s)
                merged.predicates.append(p)
                merged.objects.append(o)
                merged.relations.append(relation)
                merged.citations.append(citation)
        for name, kind in table.types.items():
            merged.types[name] = merged.types.get(name) or kind
    return merged
