"""Accepting: candidates leave the queue and join a source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, TooLargeError
from geoqa.extract.candidates import Candidate
from geoqa.extract.grounding import object_type
from geoqa.extract.queue import ReviewQueue
from geoqa.kg.engine import no_progress
from geoqa.kg.manifest import check_name
from geoqa.kg.model import STARTER, Fact
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.report import Log
from geoqa.kg.store import Store
from geoqa.kg.table import FactTable, merge_tables
from geoqa.qa.knowledge import Knowledge


@dataclass(frozen=True)
class Choice:
    """A candidate to accept. None leaves a part as it was extracted."""

    id: int
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    object_type: str | None = None


@dataclass(frozen=True)
class Accepted:
    source: str
    accepted: int  # candidates
    added: int  # facts that the source did not hold
    size: int
    facts: list[Fact]


def accept(queue: ReviewQueue, store: Store, knowledge: Knowledge, source: str, choices: Sequence[Choice]) -> Accepted:
    """All or none. The graph commits first, so a crash leaves the candidates waiting, marked as duplicates."""
    check_name(source)
    if source == STARTER:
        raise InvalidInputError(f"{STARTER!r} is the bundled graph, which a new release replaces. Name another source.")
    with queue.taken([choice.id for choice in choices]) as candidates:
        table = _table([_edited(*pair, knowledge) for pair in zip(candidates, choices, strict=True)], knowledge)
        before, after = _append(store, source, table)
    return Accepted(source, len(choices), after - before, after, list(table.facts(source)))


def _edited(candidate: Candidate, choice: Choice, knowledge: Knowledge) -> Candidate:
    parts = {}
    for role in "subject", "predicate", "object":
        edit = getattr(choice, role)
        parts[role] = getattr(candidate, role) if edit is None else edit.strip()
        if not any(char.isprintable() and not char.isspace() for char in parts[role]):
            raise InvalidInputError(f"The {role} of candidate {choice.id} cannot be empty.")
    kind = choice.object_type
    if kind is None:
        same = (parts["predicate"], parts["object"]) == (candidate.predicate, candidate.object)
        kind = candidate.object_type if same else object_type(parts["predicate"], parts["object"], knowledge)
    return replace(candidate, **parts, object_type=kind.strip())


def _table(candidates: Sequence[Candidate], knowledge: Knowledge) -> FactTable:
    log = Log(ReadOptions())
    log.begin("The review", unit="candidate")
    builder = Builder(log, no_progress)
    for each in candidates:
        builder.add(
            each.id or 0,
            each.subject,
            each.predicate,
            each.object,
            relation=bool(each.object_type),
            subject_type=knowledge.type_of(each.subject),
            object_type=each.object_type,
            citation=each.citation,
        )
    return builder.finish()[0]


def _append(store: Store, source: str, table: FactTable) -> tuple[int, int]:
    """The source's size before and after. It is read under the writer lock, so no concurrent change is lost."""
    with store.transaction() as transaction:
        transaction.manifest.check_room("source", source)
        version = transaction.manifest.live["source"].get(source)
        held = store.stored_table(version) if version else FactTable()
        withdrawn = version.withdrawn if version else ()
        restored = set(withdrawn).intersection(table.triples())
        merged = merge_tables([held.without(restored), table])
        if len(merged) > limits.SOURCE_FACTS:
            raise TooLargeError(f"A source holds at most {limits.SOURCE_FACTS:,} facts. Name another source.")
        still = tuple(triple for triple in withdrawn if triple not in restored)
        if restored or len(merged) > len(held):
            transaction.manifest.put("source", source, replace(transaction.write_table(merged), withdrawn=still))
        return len(held) - len(withdrawn), len(merged) - len(still)
