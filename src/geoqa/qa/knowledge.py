"""What the loaded sources and dictionaries call things, and how those things are arranged. No query runs here."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from heapq import nlargest
from itertools import islice
from weakref import WeakKeyDictionary

from geoqa.core.quantity import DATE, TIME, Quantity, find_quantities, parse_quantity
from geoqa.core.text import fold
from geoqa.intent.vectors import shipped_vectors
from geoqa.kg.model import ALIAS, DEFINITION, IS_A, Catalog, Dictionary, SourceIndex, Triple
from geoqa.ner.decode import LONGEST_SPAN, Bounds
from geoqa.ner.lattice import COMMON
from geoqa.ner.lexicon import AREA, PREDICATE, TYPES, Substrings, Word
from geoqa.qa.search import PassageIndex
from geoqa.qa.words import WHICH, WORDS

KINDS = (*TYPES, COMMON, "name", "class", "predicate", "value", "quantity", "term")
RESERVED = frozenset([IS_A, DEFINITION, ALIAS])
SAMPLE = 500  # names looked at where any few will do
_LONGEST_PLACE = 8
_ONWARD = 30
_QUALIFIED = re.compile(r"(.+?)[(\[]([^()\[\]]+)[)\]]")
_ONLY_COMMON = frozenset([COMMON])
_CODE = re.compile(r"[A-Za-z]+-\d+")
_LIST = re.compile(r"[、,;/]|或")

Spellings = dict[str, list[str]]  # folded -> as stored


@dataclass(slots=True)
class Meanings:
    """Everything that one stretch of a question may stand for, spelt as stored."""

    names: list[str] = field(default_factory=list)
    aliased: list[str] = field(default_factory=list)
    predicates: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)  # users' own type names, which serve as classes
    quantity: bool = False
    common: bool = False

    def __bool__(self) -> bool:
        return bool(
            self.names or self.aliased or self.predicates or self.values or self.terms or self.types or self.quantity
        )


def bare(name: str) -> str:
    """Folded, and without a closing qualifier: 黄山（安徽） and 海拔(米) are asked for as 黄山 and 海拔."""
    folded = fold(name)
    return match[1] if folded.endswith((")", "]")) and (match := _QUALIFIED.fullmatch(folded)) else folded


def items(value: str) -> list[str]:
    """A folded value, and its parts if it is a list such as 无色、白色."""
    folded = fold(value)
    parts = _LIST.split(folded)
    return [folded, *(part for part in parts if len(part) > 1 and not part.isascii())] if len(parts) > 1 else [folded]


def _spellings(pairs: Iterable[tuple[str, str]]) -> Spellings:
    spellings: Spellings = {}
    for folded, stored in pairs:
        spellings.setdefault(folded, []).append(stored)
    return spellings


def _short_forms(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    for name in names:
        if name.endswith((")", "）", "]")) and (match := _QUALIFIED.fullmatch(fold(name))):
            base, qualifier = match.groups()
            yield from ((form, name) for form in (base, qualifier + base, f"{qualifier}的{base}"))
        elif name.startswith("《") and name.endswith("》"):
            yield fold(name[1:-1]), name
        elif "-" in name and _CODE.fullmatch(name):
            yield fold(name).replace("-", ""), name


class _Source:
    """The look-up tables of one version of one source."""

    def __init__(self, index: SourceIndex) -> None:
        aliases = ((form, name) for alias, names in index.aliases.items() for form in items(alias) for name in names)
        self.lists = {
            "names": _spellings((fold(name), name) for name in index.types),
            "aliased": _spellings([*aliases, *_short_forms(index.types)]),
            "predicates": _spellings((form, name) for name in index.predicates for form in {fold(name), bare(name)}),
            "values": _spellings((form, value) for value in index.values for form in items(value)),
            "types": _spellings((fold(type_), type_) for type_ in set(index.types.values()) - {*TYPES, ""}),
        }
        self.children = _spellings((parent, name) for name, parents in index.parents.items() for parent in parents)
        own = {type_ for types in self.lists["types"].values() for type_ in types}
        self.typed = _spellings((type_, name) for name, type_ in index.types.items() if type_ in own)
        self._index = replace(index)  # a copy: the original keys this weakly

    @cached_property
    def by_ending(self) -> Spellings:
        return _spellings((ending[-1], name) for name in self._index.outgoing if (ending := bare(name)))

    @cached_property
    def characters(self) -> set[str]:
        return set("".join([*self.lists["names"], *self.lists["aliased"], *self.lists["predicates"]]))

    @cached_property
    def examples(self) -> list[str]:
        outgoing = self._index.outgoing
        return nlargest(3, islice(outgoing, 20 * SAMPLE), key=lambda name: len(outgoing[name]))

    @cached_property
    def reached(self) -> Spellings:
        """Relation -> its objects."""
        return _spellings((each, name) for name, predicates in self._index.incoming.items() for each in predicates)

    @cached_property
    def values_under(self) -> Spellings:
        return _spellings(
            (predicate, value) for value, predicates in self._index.values.items() for predicate in predicates
        )

    @cached_property
    def holders(self) -> Counter[str]:
        return Counter(predicate for predicates in self._index.outgoing.values() for predicate in predicates)

    @cached_property
    def passages(self) -> PassageIndex:
        return PassageIndex(self._index.passages)


class _Terms:
    def __init__(self, dictionary: Dictionary) -> None:
        aliases = [(fold(alias), term) for alias, terms in dictionary.aliases.items() for term in terms]
        self.lists = {"terms": _spellings([*((fold(term), term) for term in dictionary.terms), *aliases])}
        self.synonyms = _spellings((fold(term), alias) for alias, term in aliases)


_SOURCES: WeakKeyDictionary[SourceIndex, _Source] = WeakKeyDictionary()
_DICTIONARIES: WeakKeyDictionary[Dictionary, _Terms] = WeakKeyDictionary()


def _merged[T](tables: Iterable[Mapping[str, Sequence[T]]], key: str) -> list[T]:
    found: list[T] = []
    for table in tables:
        if key in table:
            found += table[key]
    return list(dict.fromkeys(found)) if len(found) > 1 else found


class Knowledge:
    """One catalog, merged. Building it costs only what changed since the last one."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._indexes = catalog.sources
        self._sources = [_SOURCES.get(each) or _SOURCES.setdefault(each, _Source(each)) for each in catalog.sources]
        self._terms = [
            _DICTIONARIES.get(each) or _DICTIONARIES.setdefault(each, _Terms(each)) for each in catalog.dictionaries
        ]
        layers = [*(each.lists for each in self._sources), *(each.lists for each in self._terms)]
        self._lists = [(kind, words) for layer in layers for kind, words in layer.items() if words]
        self._of_kind = {kind: [words for each, words in self._lists if each == kind] for kind, _ in self._lists}
        self._outgoing = [index.outgoing for index in self._indexes]
        self._incoming = [index.incoming for index in self._indexes]
        self._parents = [index.parents for index in self._indexes]
        self.predicates = list(dict.fromkeys(name for index in self._indexes for name in index.predicates))
        self._by_head = _spellings((bare(name)[-2:], name) for name in self.predicates)
        self._measures_ending = lru_cache(maxsize=1 << 14)(self._measures_ending_in)
        self.ancestors = lru_cache(maxsize=1 << 15)(self._ancestors)
        self.places = lru_cache(maxsize=1 << 14)(self._places)
        self.onward = lru_cache(maxsize=1024)(self._onward)
        self.members = lru_cache(maxsize=256)(self._members)
        self.member_predicates = lru_cache(maxsize=256)(self._member_predicates)
        self._overlapping = lru_cache(maxsize=256)(self._classes_of_members)
        self.quantities = lru_cache(maxsize=4096)(self._quantities)
        self.names_a_kind = lru_cache(maxsize=256)(self._names_a_kind)
        self.predicates_of_kind = lru_cache(maxsize=256)(self._predicates_of_kind)
        self.leads_on = lru_cache(maxsize=1 << 14)(self._leads_on)
        self.dimensions = lru_cache(maxsize=1 << 14)(self._dimensions)
        self.is_class = lru_cache(maxsize=1 << 15)(self._is_class)
        self.type_of = lru_cache(maxsize=1 << 15)(self._type_of)
        self.forms = lru_cache(maxsize=1 << 14)(self._forms)

    def scan(self, text: str) -> dict[Bounds, Meanings]:
        """Every known stretch of a folded text."""
        found: dict[Bounds, Meanings] = defaultdict(Meanings)
        substrings = Substrings(text, LONGEST_SPAN)
        for kind, words in self._lists:
            for start, end, stored in substrings.found_in(words):
                if not _inside_latin_word(text, start, end) and not (kind == "aliased" and _is_split(text, start, end)):
                    getattr(found[start, end], kind).extend(stored)
        for meanings in found.values():
            for term in meanings.terms:  # a dictionary's alias leads to the graph's entity or predicate
                meanings.aliased += self.spelt(fold(term), "names")
                meanings.predicates += self.spelt(fold(term), "predicates")
        for (start, end), meanings in list(found.items()):
            if end - start > 1 and (meanings.names or meanings.aliased) and not meanings.predicates:
                meanings.predicates += self._measures_ending(text[start:end])
            for name in (meanings.names or meanings.aliased) if start > 1 else ():
                if (first := self._place_before(text, start, name)) < start and not found[first, end].names:
                    found[first, end].aliased.append(name)
        for bounds in find_quantities(text):
            found[bounds].quantity = True
        for start, end, _ in substrings.found_in(shipped_vectors().words):
            found[start, end].common = True
        return dict(found)

    def _measures_ending_in(self, word: str) -> list[str]:
        """硬度 names an entity, and is also short for 莫氏硬度."""
        return [
            each for each in self._by_head.get(word[-2:], ()) if bare(each).endswith(word) and self.quantities(each)
        ]

    def _place_before(self, text: str, start: int, name: str) -> int:
        """Where the places begin that stand before a name and contain it: 安徽黄山 is 黄山, and 河南黄山 is not."""
        if self.places(name):
            for first in range(max(start - _LONGEST_PLACE, 0), start - 1):
                if self.lies_in(name, text[first:start]):
                    return self._place_before(text, first, name)
        return start

    def lies_in(self, name: str, folded: str) -> bool:
        short = folded[:-1] if len(folded) > 2 and folded[-1] in WORDS["division"] else folded
        return any(short in place for place in self.places(name))

    def _places(self, name: str) -> list[str]:
        """Folded, through every level."""
        return list(map(fold, _closure([index.places for index in self._indexes], name)))

    def words(self, found: Mapping[Bounds, Meanings]) -> list[Word]:
        return [Word(start, end, self.kinds(meanings)) for (start, end), meanings in found.items()]

    def kinds(self, meanings: Meanings) -> frozenset[str]:
        if not meanings:
            return _ONLY_COMMON if meanings.common else frozenset()
        names = meanings.names or meanings.aliased
        term_types = {self.term_type(term) for term in meanings.terms}
        marks = {
            COMMON: meanings.common,
            "name": names or meanings.types,
            "class": meanings.types or any(map(self.is_class, names)),
            "predicate": meanings.predicates or PREDICATE in term_types,
            "value": meanings.values,
            "quantity": meanings.quantity,
            "term": meanings.terms and not names,
        }
        types = {*map(self.type_of, names), *(term_types - {PREDICATE})}
        return frozenset([mark for mark, holds in marks.items() if holds] + [each for each in types if each in TYPES])

    def spelt(self, folded: str, *kinds: str) -> list[str]:
        return _merged([words for kind in kinds for words in self._of_kind.get(kind, ())], folded)

    def called(self, alias: str) -> list[str]:
        """The entities with an alias spelt exactly so."""
        return _merged((index.aliases for index in self._indexes), alias)

    def known_among(self, spellings: set[str], *kinds: str) -> set[str]:
        return {each for kind, words in self._lists if kind in kinds for each in words.keys() & spellings}

    @cached_property
    def characters(self) -> set[str]:
        """Those that the names and predicates are spelt with."""
        return {char for source in self._sources for char in source.characters}

    @cached_property
    def examples(self) -> list[str]:
        """Well-described entities, the user's own first."""
        return [name for source in self._sources for name in source.examples]

    def other_branch(self, name: str, class_: str) -> str:
        """The widest class of the entity that forks away from `class_`, provided that no entity belongs to both.

        Classifications cross (氧化物矿物 and 造岩矿物), and a shared member is how the graph shows it.
        """
        above = {class_, *self.ancestors(class_)}
        if name in above or not (len(above) > 1 or self.is_class(class_)):
            return ""
        overlapping = self._overlapping(class_)
        for branch in reversed(self.ancestors(name)):
            parents = self.parents(branch)
            if branch not in above and (not parents or above.intersection(parents)) and branch not in overlapping:
                return branch
        return ""

    def names_like(self, folded: str) -> list[str]:
        """Entities that end as this name does, those with most of its characters first."""
        names = [name for source in self._sources for name in source.by_ending.get(folded[-1], ())[:SAMPLE]]
        return sorted(names, key=lambda name: -len(set(folded) & set(name)) / (len(name) + len(folded)))

    def sounds_like_a_name(self, folded: str) -> bool:
        return any(len(source.by_ending.get(folded[-1], ())) > 1 for source in self._sources)

    def _leads_on(self, predicate: str) -> bool:
        """Whether the predicate's objects are entities."""
        return any(predicate in source.reached for source in self._sources) or any(
            self.has(value) for source in self._sources for value in source.values_under.get(predicate, ())[:20]
        )

    def _onward(self, predicate: str) -> list[str]:
        """The predicates that its objects have."""
        reached = (
            name
            for source in self._sources
            for name in (*source.reached.get(predicate, ())[:SAMPLE], *source.values_under.get(predicate, ())[:SAMPLE])
        )
        counts = Counter(each for name in reached for each in self.outgoing(name))
        return [each for each, _ in counts.most_common(_ONWARD)]

    def _names_a_kind(self, word: str) -> bool:
        """Whether several names end in this word, as they do in 盆地."""
        ending = (name for source in self._sources for name in source.by_ending.get(word[-1], ()))
        return sum(fold(name).endswith(word) and (self.is_class(name) + 1) for name in ending) > 1

    def _predicates_of_kind(self, word: str) -> frozenset[str]:
        """What a table without classes says of its 火山: the predicates of names that end so, or at least in 山."""
        ending = [name for source in self._sources for name in source.by_ending.get(word[-1], ())[:SAMPLE]]
        named = [name for name in ending if bare(name).endswith(word)] or ending
        held = (each for name in named if not self.parents(name) for each in self.outgoing(name))
        return frozenset(held) - RESERVED

    def has(self, name: str) -> bool:
        return any(name in index.types for index in self._indexes)

    def _type_of(self, name: str) -> str:
        return next((type_ for index in self._indexes if (type_ := index.types.get(name))), "")

    def term_type(self, term: str) -> str:
        return next((type_ for each in self.catalog.dictionaries if (type_ := each.terms.get(term))), "")

    def definition(self, name: str) -> str:
        return "".join(index.definitions.get(name, "") for index in self._indexes)

    def prose(self, names: Sequence[str]) -> Iterator[Triple]:
        return (
            index.passages[row]
            for index in self.passage_indexes()
            for name in names
            for row in index.rows.get(name, ())
        )

    def passage_indexes(self) -> list[PassageIndex]:
        return [source.passages for source in self._sources]

    def outgoing(self, name: str) -> list[str]:
        return _merged(self._outgoing, name)

    def shared(self, names: Sequence[str]) -> list[str]:
        """The predicates that all of these have."""
        first, *others = map(self.outgoing, names)
        return [each for each in first if all(each in other for other in others)]

    def incoming(self, name: str) -> list[str]:
        return _merged(self._incoming, name)

    def holding(self, value: str) -> list[str]:
        """The attributes that have this value."""
        return _merged((index.values for index in self._indexes), value)

    def parents(self, name: str) -> list[str]:
        return _merged(self._parents, name)

    def _is_class(self, name: str) -> bool:
        return any(name in source.children or name in source.typed for source in self._sources)

    def is_a(self, name: str, class_: str) -> bool:
        return class_ in self.ancestors(name) or (bool(class_) and self.type_of(name) == class_)

    def is_place(self, name: str) -> bool:
        return self.type_of(name) == AREA

    def is_temporal(self, predicate: str) -> bool:
        return not {DATE, TIME}.isdisjoint(self.dimensions(predicate))

    def single_valued(self, predicate: str) -> bool:
        """Whether the graph nearly always gives one value, so that a second would contradict the first."""
        pairs = zip(self._indexes, self._sources, strict=True)
        return all(index.predicates.get(predicate, 0) <= 1.05 * source.holders[predicate] for index, source in pairs)

    def _ancestors(self, name: str) -> tuple[str, ...]:
        return _closure(self._parents, name)

    def _members(self, class_: str) -> tuple[str, ...]:
        typed = _merged((source.typed for source in self._sources), class_)
        return tuple(dict.fromkeys([*_closure([source.children for source in self._sources], class_), *typed]))

    def _classes_of_members(self, class_: str) -> set[str]:
        return {each for member in self.members(class_) for each in self.ancestors(member)}

    def _member_predicates(self, class_: str) -> Counter[str]:
        return Counter(predicate for member in self.members(class_) for predicate in self.outgoing(member))

    def _quantities(self, predicate: str) -> dict[str, Quantity]:
        """The predicate's values that are quantities; empty if it is not a numeric predicate."""
        values = _merged((source.values_under for source in self._sources), predicate)
        if not any(parse_quantity(value, predicate) for value in values[:50]):
            return {}
        return {value: quantity for value in values if (quantity := parse_quantity(value, predicate))}

    def _dimensions(self, predicate: str) -> dict[str, Quantity]:
        """One of the predicate's values in each dimension."""
        return {quantity.dimension: quantity for quantity in self.quantities(predicate).values()}

    def _forms(self, predicate: str) -> tuple[str, ...]:
        """A predicate's folded name, and the synonyms that admins gave it."""
        return (bare(predicate) or predicate, *_merged((terms.synonyms for terms in self._terms), fold(predicate)))


def _closure(tables: Sequence[Mapping[str, Sequence[str]]], start: str) -> tuple[str, ...]:
    """Breadth first, without the start."""
    seen, queue = {start}, [start]
    for name in queue:
        for table in tables:
            for reached in table.get(name, ()):
                if reached not in seen:
                    seen.add(reached)
                    queue.append(reached)
    return tuple(queue[1:])


def _is_split(text: str, start: int, end: int) -> bool:
    """矿物的硬度 names a property, but not in 哪些矿物的硬度是7."""
    return "的" in text[start:end] and text.endswith(WHICH, 0, start)


def _inside_latin_word(text: str, start: int, end: int) -> bool:
    """Fe is not in Fe2O3's question to be found, nor 7 in 17."""
    return any(
        0 < cut < len(text) and (pair := text[cut - 1 : cut + 1]).isascii() and pair.isalnum() for cut in (start, end)
    )
