"""Example questions, each tried on the loaded graph before it is shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from geoqa.core import limits
from geoqa.core.text import read_table
from geoqa.kg.model import ALIAS, DEFINITION, IS_A, STARTER
from geoqa.qa.answerer import Answerer
from geoqa.qa.knowledge import Knowledge

EXAMPLES = 8
_OWN = 4  # of them go to the user's own sources, before the written ones
_TRIED = 20  # questions made from the user's entities


@dataclass(frozen=True, slots=True)
class Example:
    kind: str
    question: str


async def examples(answerer: Answerer, knowledge: Knowledge) -> list[Example]:
    rows = [Example(kind, question) for kind, question in read_table("geoqa.qa", "examples.tsv")]
    forms = [row for row in rows if "{name}" in row.question]
    own = [index for index in knowledge.catalog.sources if index.name != STARTER]
    names = [name for name in knowledge.examples if any(name in index.outgoing for index in own)]
    made = islice(_made(names, forms, knowledge), _TRIED)
    found: dict[str, Example] = {}
    for candidates, most in (made, _OWN), (chain((row for row in rows if row not in forms), made), EXAMPLES):
        for example in candidates:
            fresh = example.question not in found and len(example.question) <= limits.QUESTION_CHARS
            if fresh and (await answerer.ask(example.question)).status == "answered":
                found[example.question] = example
            if len(found) >= most:
                break
    return list(found.values())


def _made(names: list[str], forms: list[Example], knowledge: Knowledge) -> Iterator[Example]:
    """Every form for every name, ordered so that neighbours differ in both."""
    for shift in range(len(forms)):
        for place, name in enumerate(names):
            form = forms[(place + shift) % len(forms)]
            held = [each for each in knowledge.outgoing(name) if each not in (ALIAS, DEFINITION, IS_A)]
            if held or "{predicate}" not in form.question:
                yield Example(form.kind, form.question.format(name=name, predicate=held[0] if held else ""))
