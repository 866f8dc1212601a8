"""An answer that stands in one sentence of the graph."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from geoqa.core.text import fold
from geoqa.kg.model import Triple
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Operator, Outcome, Plans, Reading, Tools
from geoqa.qa.wording import say, statements
from geoqa.qa.words import WORDS

_BASIS, _DIVISION = re.compile(say("pattern:basis")), re.compile(say("pattern:division"))


@dataclass(frozen=True)
class Passage(Reading):
    text: str = ""
    described: bool = False  # the answer is the entity that the sentence is about, not the sentence

    async def run(self, tools: Tools) -> Outcome:
        fetched = await tools.graph.outgoing(self.subjects, self.predicates)
        facts = [fact for fact in fetched if fact.object == self.text]
        if self.described:
            text = say("described", name=self.subjects[0]) + statements(facts)
            return Outcome("answered", text, self.subjects, facts)
        return Outcome("answered", statements(facts), [self.text], facts)


def _plan_division(parse: Parse, tools: Tools) -> Plans:
    """褶皱按长宽比分为哪几类 is answered by the sentence that divides it so, and not by its usual 种类."""
    if asked := _BASIS.search(parse.text):
        names = [name for each in parse.mentions if not asked.start() < each.end <= asked.end() for name in each.names]
        for name, predicate, text in _dividing(asked[1], names[:1], tools.knowledge)[:1]:
            yield 1.0, Passage((name,), (predicate,), text=text)


def asks_other_basis(parse: Parse, names: Sequence[str], knowledge: Knowledge) -> bool:
    """Whether the question divides a thing by a basis that the graph does not give for its usual kinds."""
    asked = _BASIS.search(parse.text)
    if not asked or not (prose := list(knowledge.prose(names))):
        return False
    usual = (text for _, predicate, text in prose if predicate in WORDS["basis"])
    return bool(_dividing(asked[1], names, knowledge)) or not any(_has_most(asked[1], text) for text in usual)


def _dividing(basis: str, names: Sequence[str], knowledge: Knowledge) -> list[Triple]:
    return [
        each
        for each in knowledge.prose(names)
        if any(_has_most(basis, stated) for stated in _DIVISION.findall(fold(each[2])))
    ]


def _has_most(basis: str, text: str) -> bool:
    return 3 * len(set(basis) & set(text)) >= 2 * len(set(basis))


OPERATOR = Operator(dict.fromkeys(("End2Rel", "members", "count", "type"), 1), _plan_division)
