"""Gathers what any reader finds into a table: cleans, maps, merges repeats, and tells relations from attributes."""

import re
from collections import Counter
from itertools import compress, islice

from geoqa.core import limits
from geoqa.kg.engine import PROGRESS_ROWS, Progress
from geoqa.kg.glossary import chinese_for
from geoqa.kg.model import ALIAS, DEFINITION, IS_A, Triple
from geoqa.kg.readers import vocabulary
from geoqa.kg.readers.cells import UNTYPED, clean, type_name
from geoqa.kg.readers.report import FIRST, Log, Report, shown
from geoqa.kg.table import FactTable

_RESERVED = {IS_A: True, DEFINITION: False, ALIAS: False}  # whether it is a relation
_PREDICATES_SHOWN = 100
_WORD = re.compile("[A-Za-z]{4}")  # SiO2 and pH are asked for as they are


class Builder:
    def __init__(self, log: Log, progress: Progress) -> None:
        self.log = log
        self.options = log.options
        self.offered = 0  # facts that readers have handed over, kept or not
        self.node_names: dict[str, str] = {}  # by the id column of wide tables; "" where two share an id
        self._declared = 0
        self._progress = progress
        progress("reading", 0)
        self._cleaned: dict[str, str] = {"": ""}  # also makes equal strings one object
        self._lines: dict[Triple, int] = {}
        self._relations: list[bool | None] = []
        self._citations: list[str] = []
        self._subject_types: dict[str, str] = {}
        self._object_types: dict[str, str] = {}

    def add(
        self,
        line: int,
        subject: str,
        predicate: str,
        value: str,
        *,
        relation: bool | None = None,
        subject_type: str = "",
        object_type: str = "",
        citation: str = "",
    ) -> None:
        """With `relation` None, it is decided for the whole predicate at the end."""
        self._count(line)
        subject, predicate, value = self._name(subject, line), self._name(predicate, line), self._text(value, line)
        if not (subject and predicate and value):
            if subject and predicate:
                self.log.note(line, "skipped", f"{shown(subject)} has no value for {shown(predicate)}")
            else:
                self.log.malformed(line, f"the {'predicate' if subject else 'subject'} is empty")
            return
        if predicate in self.options.predicates:
            predicate = self._name(self.options.predicates[predicate], line)
            if not predicate:
                return
        if subject_type or subject not in self._subject_types:
            self._declare(line, subject, subject_type)
        triple = (subject, predicate, value)
        if triple in self._lines:
            first = self._lines[triple]
            self.log.note(
                line,
                "merged",
                f"{' '.join(map(shown, triple))} repeats {f'{self.log.file.unit} {first}' if first else 'a fact'}",
            )
            return
        relation = _RESERVED.get(predicate, relation)
        if relation:
            self._name(value, line)
            if object_type and not self._object_types.get(value):
                self._object_types[value] = self._type(object_type, line)
        self._lines[triple] = line
        self._relations.append(relation)
        self._citations.append(self._text(citation, line))

    def declare(self, line: int, name: str, entity_type: str) -> None:
        """An entity, whether or not a fact names it."""
        if name := self._name(name, line):
            if name not in self._subject_types and len(self._subject_types) >= limits.SOURCE_FACTS:
                raise self.log.too_large(line, f"a source holds at most {limits.SOURCE_FACTS:,} entities")
            self._declare(line, name, entity_type)
            self._declared += 1

    def finish(self) -> tuple[FactTable, Report]:
        self.log.check(len(self._lines) or self._declared, "facts")
        subjects, predicates, objects = ([triple[i] for triple in self._lines] for i in range(3))
        linking = self._linking_predicates()
        relations = [p in linking if r is None else r for p, r in zip(predicates, self._relations, strict=True)]
        default = self._type(self.options.type, 0)
        types = {name: kind or self._object_types.get(name) or default for name, kind in self._subject_types.items()}
        for name in compress(objects, relations):
            if name not in types:
                types[name] = self._object_types.get(name, "")
        table = FactTable(subjects, predicates, objects, relations, self._citations, types)
        return table, self._report(table)

    def _count(self, line: int) -> None:
        self.offered += 1
        if self.offered % PROGRESS_ROWS == 0:
            self._progress("reading", self.offered)
        if self.offered > limits.SOURCE_FACTS:
            raise self.log.too_many_facts(line)

    def _text(self, raw: str, line: int) -> str:
        text = self._cleaned.get(raw)
        if text is None:
            text = self._cleaned[raw] = clean(raw, line, self.log)
        return text

    def _name(self, raw: str, line: int) -> str:
        name = self._text(raw, line)
        if len(name) > limits.NAME_CHARS:
            raise self.log.too_large(line, f"the name {shown(name)} is longer than {limits.NAME_CHARS:,} characters")
        return name

    def _type(self, raw: str, line: int) -> str:
        name = self._name(raw, line)
        if name in self.options.types:
            name = self._name(self.options.types[name], line)
        return "" if name == UNTYPED else type_name(name)

    def _declare(self, line: int, name: str, raw_type: str) -> None:
        given, known = self._type(raw_type, line), self._subject_types.get(name)
        if not known:
            self._subject_types[name] = given
        elif given and given != known:
            self.log.note(line, "noted", f"{shown(name)} keeps its first type, {shown(known)}, not {shown(given)}")

    def _linking_predicates(self) -> set[str]:
        """Those whose objects are mostly subjects too. A row that repeats its subject, like 中文名, is no evidence."""
        balance: Counter[str] = Counter()
        too_long = set()
        for (subject, predicate, value), relation in zip(self._lines, self._relations, strict=True):
            if relation is None:
                balance[predicate] += 1 if value != subject and value in self._subject_types else -1
                if len(value) > limits.NAME_CHARS:
                    too_long.add(predicate)
        return {predicate for predicate, lead in balance.items() if lead > 0} - too_long

    def _report(self, table: FactTable) -> Report:
        uses = Counter(zip(table.predicates, table.relations, strict=True)).most_common()
        hints = [
            f"To read {shown(predicate)} as {reserved}, give the option predicate {predicate}={reserved}."
            for predicate in dict.fromkeys(predicate for (predicate, _), _ in uses)
            if predicate not in _RESERVED and (reserved := vocabulary.reserved_predicate(predicate))
        ]
        foreign = [p for (p, _), _ in uses if p.isascii() and _WORD.search(p) and not chinese_for(p)]
        if foreign:
            hints.append(
                f"Questions must spell out {', '.join(map(shown, foreign[:5]))}. To ask in Chinese, give the option "
                f"predicate {foreign[0]}=WORD, or load the dictionary line {foreign[0]}<TAB>RELA<TAB>WORD."
            )
        return Report(
            kind="source",
            added=len(table),
            merged=self.log.counts["merged"],
            skipped=self.log.counts["skipped"],
            files=self.log.files,
            first=[
                {"line": line, "subject": s, "predicate": p, "object": o, "relation": relation}
                for (s, p, o, relation, _), line in islice(zip(table.rows(), self._lines.values(), strict=True), FIRST)
            ],
            notes=self.log.notes,
            entities=len(table.types),
            relations=[predicate for (predicate, relation), _ in uses if relation][:_PREDICATES_SHOWN],
            attributes=[predicate for (predicate, relation), _ in uses if not relation][:_PREDICATES_SHOWN],
            hints=hints,
        )
