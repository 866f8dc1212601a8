"""The values that leave this package."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

IS_A = "属于"
DEFINITION = "定义"
ALIAS = "别名"
LOCATED = "位于"
STARTER = "starter"
CORRECTIONS = "corrections"  # the source that holds facts added one at a time

Triple = tuple[str, str, str]


@dataclass(frozen=True, slots=True)
class Fact:
    subject: str
    predicate: str
    object: str
    source: str
    relation: bool  # the object is an entity, not a value
    citation: str = ""


@dataclass(frozen=True, slots=True)
class Query:
    cypher: str
    parameters: Mapping[str, object]


@dataclass(frozen=True, eq=False)
class SourceIndex:
    """What understanding a question needs to know of one source, without asking the store. Spelt as stored."""

    name: str
    types: Mapping[str, str]  # every entity, as subject or object -> its type, or ""
    outgoing: Mapping[str, Sequence[str]]  # subject -> its predicates, in the source's order
    incoming: Mapping[str, Sequence[str]]  # entity -> the relations whose object it is
    predicates: Mapping[str, int]  # predicate -> how many facts use it
    aliases: Mapping[str, Sequence[str]]  # 别名 value -> its subjects
    parents: Mapping[str, Sequence[str]]  # subject -> its 属于 objects
    places: Mapping[str, Sequence[str]]  # subject -> its 位于 objects
    values: Mapping[str, Sequence[str]]  # short attribute value (not 别名 or 定义) -> the predicates that have it
    definitions: Mapping[str, str]  # subject -> its 定义 values, joined
    passages: Sequence[Triple]  # attributes whose values are prose, up to limits.PASSAGES


@dataclass(frozen=True, eq=False)
class Dictionary:
    name: str
    terms: Mapping[str, str]  # term -> its type, or ""
    aliases: Mapping[str, Sequence[str]]  # alias -> its terms; for a term that is a predicate, its synonyms


@dataclass(frozen=True, eq=False)
class Catalog:
    """One generation of everything loaded.

    An unchanged source or dictionary is the same object in the next generation, so that what is derived from it can
    be kept. Users' sources come first, the starter graph last.
    """

    generation: str
    sources: Sequence[SourceIndex]
    dictionaries: Sequence[Dictionary]
    bundled_starter: bool = False  # the source `starter` is the model-written one, not a user's file of that name
