"""What a refused question wanted of the graph."""

from collections.abc import Sequence
from typing import NamedTuple

from geoqa.core.text import read_table
from geoqa.ner.lexicon import PREDICATE
from geoqa.qa.dialogue import Context
from geoqa.qa.reply import Entity
from geoqa.usage.text import key_of, one_line


class Asked(NamedTuple):
    """As much of a reply as is counted."""

    question: str
    time: float
    status: str
    confidence: float
    intent: str | None
    entities: Sequence[Entity] = ()
    context: Context | None = None


class Gap(NamedTuple):
    subject: str
    predicate: str = ""  # empty: the entity itself is missing


def gaps(asked: Asked) -> set[Gap]:
    if asked.status == "unknown_entity":
        return {Gap(one_line(each.text)) for each in asked.entities if each.name is None and each.type != PREDICATE}
    if asked.status != "no_data" or asked.context is None:
        return set()
    # The context has the subject even where a follow-up left it unsaid.
    said = [each.name or one_line(each.text) for each in asked.entities if each.type == PREDICATE]
    predicates = said or [_unframed(asked.context.before + asked.context.after)]
    return {Gap(subject, predicate) for subject in asked.context.subjects for predicate in predicates if predicate}


def _unframed(rest: str) -> str:
    rest = key_of(rest)
    for side, word in read_table("geoqa.usage", "frame.tsv"):
        rest = rest.removeprefix(word) if side == "start" else rest.removesuffix(word)
    return rest
