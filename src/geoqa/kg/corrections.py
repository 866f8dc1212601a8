"""Adding, correcting and withdrawing one fact.

An added fact goes into the source `corrections`. A withdrawn one stays in its version, and the manifest lists it as
withdrawn. So neither rewrites a large source, and both outlive a new edition of the starter graph.
"""

from dataclasses import dataclass, replace

from geoqa.core.errors import InvalidInputError, NotFoundError
from geoqa.kg.engine import no_progress
from geoqa.kg.manifest import Manifest
from geoqa.kg.model import CORRECTIONS, Fact, Triple
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.report import Log, shown
from geoqa.kg.store import Store, Transaction
from geoqa.kg.table import FactTable, merge_tables


@dataclass(frozen=True)
class NewFact:
    subject: str
    predicate: str
    object: str
    subject_type: str = ""
    object_type: str = ""  # makes it a relation
    citation: str = ""


@dataclass(frozen=True)
class Changes:
    added: list[Fact]
    withdrawn: list[Fact]


def add_fact(store: Store, fact: NewFact) -> Changes:
    with store.transaction() as transaction:
        return Changes([_Editor(store, transaction).add(fact)], [])


def withdraw_fact(store: Store, triple: Triple, source: str | None = None) -> Changes:
    """From that source, or from every one that states it."""
    with store.transaction() as transaction:
        editor = _Editor(store, transaction)
        withdrawn = editor.withdraw(*triple, source)
        editor.save()
        return Changes([], withdrawn)


def correct_fact(store: Store, fact: NewFact, old: str | None = None) -> Changes:
    """Put `fact` in the place of the object `old`, which may be left out if the predicate has just one."""
    with store.transaction() as transaction:
        editor = _Editor(store, transaction)
        withdrawn = editor.withdraw(fact.subject, fact.predicate, old, None)
        return Changes([editor.add(fact)], withdrawn)


def list_changes(store: Store) -> Changes:
    def read(manifest: Manifest) -> Changes:
        changes = Changes([], [])
        for name, version in manifest.sources():
            if name == CORRECTIONS:
                changes.added.extend(store.stored_table(version).facts(name))
            if withdrawn := set(version.withdrawn):
                rows = store.stored_table(version).rows()
                changes.withdrawn.extend(Fact(s, p, o, name, r, c) for s, p, o, r, c in rows if (s, p, o) in withdrawn)
        return changes

    return store.read(read)


class _Editor:
    def __init__(self, store: Store, transaction: Transaction) -> None:
        self._transaction = transaction
        self._live = transaction.manifest.live["source"]
        self._tables = {name: store.stored_table(version) for name, version in transaction.manifest.sources()}
        self._own = self._stored = self._tables.get(CORRECTIONS, FactTable())

    def withdraw(self, subject: str, predicate: str, value: str | None, source: str | None) -> list[Fact]:
        subject, predicate, value = subject.strip(), predicate.strip(), value and value.strip()
        if source is not None:
            self._transaction.manifest.get("source", source)
        stated = [
            Fact(s, p, o, name, relation, citation)
            for name, table in self._tables.items()
            if source in (None, name) and subject in table.types
            for s, p, o, relation, citation in table.rows()
            if s == subject and p == predicate and (s, p, o) not in self._live[name].withdrawn
        ]
        facts = [fact for fact in stated if value in (None, fact.object)]
        objects = ", ".join(dict.fromkeys(shown(fact.object) for fact in stated[:20]))
        if not facts:
            held = f"only {objects}" if stated else "nothing"
            others = [] if stated else self._predicates(subject)
            raise NotFoundError(
                f"There is no such fact: under {shown(predicate)}, {shown(subject)} has {held}."
                + (f" Its predicates are {', '.join(map(shown, others[:30]))}." if others else "")
            )
        if len({fact.object for fact in facts}) > 1:
            raise InvalidInputError(f"Say which object to correct: under {shown(predicate)}, there are {objects}.")
        triple = (subject, predicate, facts[0].object)
        for fact in facts:
            if fact.source == CORRECTIONS:
                self._own = self._own.without([triple])
            else:
                version = self._live[fact.source]
                self._live[fact.source] = replace(version, withdrawn=(*version.withdrawn, triple))
        return facts

    def add(self, fact: NewFact) -> Fact:
        """Adding a withdrawn fact takes the withdrawal back."""
        table = self._as_table(fact)
        (added,) = table.facts(CORRECTIONS)
        triple = (added.subject, added.predicate, added.object)
        holders = [name for name, version in self._live.items() if triple in version.withdrawn]
        for name in holders:
            self._live[name] = replace(
                self._live[name], withdrawn=tuple(t for t in self._live[name].withdrawn if t != triple)
            )
        if not holders or fact.citation:
            self._own = merge_tables([self._own.without([triple]), table])
        self.save()
        return replace(added, source=holders[0]) if holders and not fact.citation else added

    def save(self) -> None:
        if self._own == self._stored:
            return
        if self._own.types:
            self._transaction.manifest.put("source", CORRECTIONS, self._transaction.write_table(self._own))
        else:
            self._transaction.manifest.delete("source", CORRECTIONS)

    def _as_table(self, fact: NewFact) -> FactTable:
        for role in "subject", "predicate", "object":
            if not getattr(fact, role).strip():
                raise InvalidInputError(f"The {role} of a fact cannot be empty.")
        log = Log(ReadOptions())
        log.begin("The fact")
        builder = Builder(log, no_progress)
        subject, predicate, value = fact.subject.strip(), fact.predicate.strip(), fact.object.strip()
        builder.add(
            0,
            subject,
            predicate,
            value,
            relation=bool(fact.object_type) or self._is_relation(predicate, value),
            subject_type=fact.subject_type or self._type(subject),
            object_type=fact.object_type or self._type(value),
            citation=fact.citation,
        )
        return builder.finish()[0]

    def _predicates(self, subject: str) -> list[str]:
        triples = (triple for table in self._tables.values() if subject in table.types for triple in table.triples())
        return list(dict.fromkeys(p for s, p, _ in triples if s == subject))

    def _type(self, name: str) -> str:
        return next((kind for table in self._tables.values() if (kind := table.types.get(name))), "")

    def _is_relation(self, predicate: str, value: str) -> bool:
        """As the graph mostly uses the predicate. A new one is a relation if its object is a known entity."""
        uses = [
            relation
            for table in self._tables.values()
            for p, relation in zip(table.predicates, table.relations, strict=True)
            if p == predicate
        ]
        known = any(value in table.types for table in self._tables.values())
        return (sum(uses) > len(uses) / 2 or (known and any(uses))) if uses else known
