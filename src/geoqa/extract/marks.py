"""Compares candidates with what the graph holds now."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from geoqa.core.errors import StoreUnavailableError
from geoqa.core.quantity import parse_quantity
from geoqa.core.text import fold
from geoqa.extract.candidates import Candidate
from geoqa.kg.graph import Graph, StaleCatalogError
from geoqa.kg.model import Fact
from geoqa.kg.store import Store
from geoqa.qa.knowledge import Knowledge, bare, items

EXISTING = 20  # objects shown with a candidate
BATCH = 200
_ATTEMPTS = 4


async def marked(
    candidates: Sequence[Candidate], store: Store, knowledge_of: Callable[[Graph], Knowledge]
) -> list[Candidate]:
    for _ in range(_ATTEMPTS):
        graph = await store.graph()
        try:
            knowledge, done = knowledge_of(graph), []
            for start in range(0, len(candidates), BATCH):
                done += await _marked(candidates[start : start + BATCH], graph, knowledge)
            await graph.confirm()
            return done
        except StaleCatalogError:
            continue
    raise StoreUnavailableError("The graph keeps changing. Try again in a moment.")


async def _marked(candidates: Sequence[Candidate], graph: Graph, knowledge: Knowledge) -> list[Candidate]:
    alike = [
        [name for name in knowledge.outgoing(each.subject) if _alike(each.predicate, name, knowledge)]
        for each in candidates
    ]
    held: defaultdict[str, list[Fact]] = defaultdict(list)
    for fact in await graph.outgoing([each.subject for each in candidates], sorted(set().union(*alike))):
        held[fact.subject].append(fact)
    return [
        _compared(each, [fact for fact in held[each.subject] if fact.predicate in names], knowledge)
        for each, names in zip(candidates, alike, strict=True)
    ]


def _alike(predicate: str, stored: str, knowledge: Knowledge) -> bool:
    """The same name, or one with a qualifier in front: 硬度 and 莫氏硬度."""
    name = bare(predicate)
    return any(form.endswith(name) or name.endswith(form) for form in knowledge.forms(stored))


def _compared(candidate: Candidate, facts: Sequence[Fact], knowledge: Knowledge) -> Candidate:
    """Under a predicate that is only alike, a value can repeat but not conflict: 流域面积 is not 面积."""
    same = [fact for fact in facts if _same_value(candidate, fact)]
    rivals = [fact for fact in facts if bare(candidate.predicate) in knowledge.forms(fact.predicate)]
    existing = tuple(dict.fromkeys(fact.object for fact in (*same, *rivals, *facts)))[:EXISTING]
    if same:
        return replace(candidate, mark="duplicate", existing=existing)
    conflict = any(knowledge.single_valued(fact.predicate) or _both_quantities(candidate, fact) for fact in rivals)
    return replace(candidate, mark="conflict" if conflict else "new", existing=existing)


def _same_value(candidate: Candidate, fact: Fact) -> bool:
    if candidate.object.isascii() and candidate.object.isalpha():  # Co is not CO
        return candidate.object == fact.object or (len(fact.object) > 3 and fold(candidate.object) == fold(fact.object))
    ours, theirs = parse_quantity(candidate.object, candidate.predicate), parse_quantity(fact.object, fact.predicate)
    if ours and theirs and (ours := ours.measured_like(theirs)):
        return (ours.low, ours.high) == (theirs.low, theirs.high)
    return fold(candidate.object) in items(fact.object)


def _both_quantities(candidate: Candidate, fact: Fact) -> bool:
    return bool(parse_quantity(candidate.object, candidate.predicate) and parse_quantity(fact.object, fact.predicate))
