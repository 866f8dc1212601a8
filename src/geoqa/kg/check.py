"""Finds what is probably wrong in a source."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from geoqa.core import limits
from geoqa.core.quantity import DATE, Quantity, parse_quantity
from geoqa.kg.model import ALIAS, DEFINITION, IS_A, SourceIndex
from geoqa.kg.store import Store
from geoqa.kg.table import FactTable

# A predicate is taken to allow one value when this many subjects use it, and this share of them have just one.
_SINGLE_SUBJECTS = 30
_SINGLE_SHARE = 0.97
_QUALIFIED = re.compile(r".+[（(].+[）)]")
_UNIT = re.compile(
    r"(?<![\^A-Za-z])[\d⁰¹²³⁴⁵⁶⁷⁸⁹][ 多余万亿]*([^\W\d⁰¹²³⁴⁵⁶⁷⁸⁹][^\d\s]*?[23]?|[%‰°℃]C?)(?:以上|以下|左右|前)?$"
)

_Values = Mapping[str, Sequence[str]]  # subject -> its values under one predicate


@dataclass(frozen=True)
class Finding:
    kind: str
    subject: str
    detail: str
    error: bool = True  # else only untidy: answers are right all the same


def check_source(store: Store, name: str) -> list[Finding]:
    tables = store.tables()
    table = tables.pop(name) if name in tables else store.tables([name])[name]
    return check_table(table, tables.values())


def check_table(table: FactTable, others: Iterable[FactTable] = ()) -> list[Finding]:
    """An entity that one of the `others` describes or types needs no facts or type here."""
    others = list(others)
    described = {subject for other in others for subject in other.subjects}
    typed = {name for other in (table, *others) for name, kind in other.types.items() if kind}
    index, attributes = table.index(""), _attributes(table).items()
    return [
        *_dangling(table, index, described),
        *_cycles(index),
        *_shared_aliases(index),
        *(finding for predicate, values in attributes for finding in _conflicts(predicate, values)),
        *(finding for predicate, values in attributes for finding in _mixed_units(predicate, values)),
        *(Finding("no type", name, "has no type") for name in table.types if name not in typed),
    ]


def _dangling(table: FactTable, index: SourceIndex, described: Collection[str]) -> Iterator[Finding]:
    seen = set()
    for s, p, o, relation, _ in table.rows():
        if relation and o not in index.outgoing and o not in described and o not in seen:
            seen.add(o)
            alias = f"; it is an alias of {index.aliases[o][0]}" if o in index.aliases else ""
            yield Finding("dangling object", o, f"is the object of {s} {p}, and has no facts of its own{alias}")


def _cycles(index: SourceIndex) -> Iterator[Finding]:
    """A depth-first walk along 属于, with its own stack: chains can be longer than Python's."""
    finished: set[str] = set()
    for start in index.parents:
        trail = {} if start in finished else {start: iter(index.parents[start])}
        while trail:
            name = next(reversed(trail))
            parent = next(trail[name], None)
            if parent is None:
                finished.add(trail.popitem()[0])
            elif parent in trail:
                names = list(trail)
                yield Finding("cycle", parent, f" {IS_A} ".join([*names[names.index(parent) :], parent]))
            elif parent not in finished:
                trail[parent] = iter(index.parents.get(parent, ()))


def _shared_aliases(index: SourceIndex) -> Iterator[Finding]:
    """Namesakes that are meant say so with a qualifier, as 黄山（安徽） does."""
    for alias, subjects in index.aliases.items():
        meanings = list(dict.fromkeys([*subjects, *([alias] if alias in index.outgoing else [])]))
        if sum(not _QUALIFIED.fullmatch(name) for name in meanings) > 1:
            yield Finding("shared alias", alias, f"names {' and '.join(meanings)}")


def _conflicts(predicate: str, subjects: _Values) -> Iterator[Finding]:
    single = sum(len(values) == 1 for values in subjects.values())
    one_valued = len(subjects) >= _SINGLE_SUBJECTS and single >= _SINGLE_SHARE * len(subjects)
    for subject, values in subjects.items():
        rivals = predicate == DEFINITION or (one_valued and len(values) == 2)  # three or more are a list
        if len(values) > 1 and (rivals or _disagree(parse_quantity(value, predicate) for value in values[:50])):
            yield Finding("conflicting values", subject, f"{predicate}: {' | '.join(values)}")


def _disagree(quantities: Iterable[Quantity | None]) -> bool:
    parsed = list(quantities)
    return all(parsed) and any(
        a.dimension == b.dimension and not a.overlaps(b) for a, b in combinations(filter(None, parsed), 2)
    )


def _mixed_units(predicate: str, subjects: _Values) -> Iterator[Finding]:
    """Two spellings of a unit (m, 米) or two dimensions (m, km²) are errors. Two scales (m, km) still compare."""
    examples: dict[tuple[str, float, str], str] = {}  # dimension, size and spelling of a unit -> a fact that has it
    measured = 0
    for subject, values in subjects.items():
        for value in values:
            if len(value) <= limits.SHORT_VALUE_CHARS and (quantity := parse_quantity(value, predicate)):
                measured += 1
                if quantity.dimension != DATE:
                    unit = _UNIT.search(value)
                    examples.setdefault(
                        (quantity.dimension, quantity.unit, unit[1] if unit else ""), f"{subject} {value}"
                    )
    spelt = [key for key in examples if key[2]]
    dimensions = {dimension for dimension, _, _ in examples}
    # With more dimensions than two, it is a catch-all such as 数值.
    error = len(dimensions) == 2 or len({key[:2] for key in spelt}) < len(spelt)
    if measured > sum(map(len, subjects.values())) / 2 and (
        error or len({key[:2] for key in examples}) > len(dimensions)
    ):
        yield Finding("mixed units", predicate, " | ".join(list(examples.values())[:8]), error)


def _attributes(table: FactTable) -> dict[str, dict[str, list[str]]]:
    grouped: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for s, p, o, relation, _ in table.rows():
        if not relation and p != ALIAS:
            grouped[p][s].append(o)
    return {predicate: dict(subjects) for predicate, subjects in grouped.items()}
