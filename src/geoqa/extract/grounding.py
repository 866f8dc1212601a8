"""Puts a candidate in the graph's terms: the graph's name for its subject, and whether its object is an entity."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from geoqa.core.quantity import parse_quantity
from geoqa.core.text import fold
from geoqa.extract.candidates import Candidate
from geoqa.kg.model import ALIAS, DEFINITION, IS_A, Catalog
from geoqa.kg.readers.cells import UNTYPED, is_chinese
from geoqa.ner.lexicon import PREDICATE, VALUE
from geoqa.ner.tagger import Span, Tagger
from geoqa.qa.knowledge import Knowledge

_LONGEST_ENTITY = 24


def grounded(candidates: Iterable[Candidate], knowledge: Knowledge, tagger: Tagger) -> Iterator[Candidate]:
    for each in candidates:
        subject = _graph_name(each.subject, knowledge)
        if subject != each.object:
            kind = object_type(each.predicate, each.object, knowledge, tagger)
            yield replace(each, subject=subject, object_type=kind)


def object_type(predicate: str, value: str, knowledge: Knowledge, tagger: Tagger | None = None) -> str:
    """Empty for an attribute. A relation's object is an entity of the graph, or one that the tagger sees."""
    relations, attributes = _predicates(knowledge.catalog)
    if predicate in (ALIAS, DEFINITION) or predicate in attributes:
        return ""
    if knowledge.has(value):
        return knowledge.type_of(value) or UNTYPED
    if predicate != IS_A and (len(value) > _LONGEST_ENTITY or not is_chinese(value) or parse_quantity(value)):
        return ""
    kind = tagged_type(value, knowledge, tagger) if tagger and predicate in relations else ""
    return kind or UNTYPED * (predicate == IS_A)


def tagged_type(value: str, knowledge: Knowledge, tagger: Tagger) -> str:
    """The tagger learned from short questions, so it is shown the value without the sentence."""
    text = fold(value)
    match tagger.tag(text, knowledge.words(knowledge.scan(text))):
        case [*_, Span(end=end, type=kind)] if end == len(text) and kind not in (PREDICATE, VALUE):
            return kind
    return ""


def _graph_name(name: str, knowledge: Knowledge) -> str:
    """Facts stored under an alias would hide the entity that it leads to. Case can matter: Co is not CO."""
    if knowledge.has(name) or name.isascii():
        return name
    names = knowledge.spelt(fold(name), "names") or knowledge.called(name)
    return names[0] if len(names) == 1 else name


@lru_cache(maxsize=1)
def _predicates(catalog: Catalog) -> tuple[set[str], set[str]]:
    """Those that the graph uses as relations, and the rest."""
    relations = {IS_A} | {name for index in catalog.sources for names in index.incoming.values() for name in names}
    return relations, {name for index in catalog.sources for name in index.predicates} - relations
