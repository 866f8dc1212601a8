"""Questions that the loaded graph can answer, to go with a reply."""

from collections.abc import Iterable
from itertools import islice

from geoqa.core.text import fold
from geoqa.qa.dialogue import Context
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.reading import Reading, Refusal
from geoqa.qa.wording import say, wording_for

COUNT = 3


def suggest(reading: Reading, context: Context | None, knowledge: Knowledge) -> list[str]:
    if context and context.choices:
        return [context.before + name + context.after for name in context.choices]
    for name in reading.subjects[:1]:
        if knowledge.has(name):
            others = [each for each in knowledge.outgoing(name) if each not in reading.predicates]
            return [_question(name, each) for each in others[:COUNT]] or [say("neighbours", name=name)]
    names: Iterable[str] = knowledge.examples
    if isinstance(reading, Refusal) and reading.status == "unknown_entity":
        names = [*knowledge.names_like(fold(reading.mention)), *names]
    return [_question(name, knowledge.outgoing(name)[0]) for name in islice(dict.fromkeys(names), COUNT)]


def _question(name: str, predicate: str) -> str:
    return say(wording_for("ask", predicate), name=name, predicate=predicate)
