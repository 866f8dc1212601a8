"""What is the thing that is described so?"""

from dataclasses import dataclass
from math import exp

from geoqa.kg.model import DEFINITION
from geoqa.qa import linking
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Operator, Outcome, Plans, Reading, Refusal, Tools
from geoqa.qa.wording import say, statements

CANDIDATES = 12
SHORTEST = 5
ENOUGH = 0.5  # the fit at which a lone candidate is as likely right as not
SHARPNESS = 18


@dataclass(frozen=True)
class Described(Reading):
    async def run(self, tools: Tools) -> Outcome:
        facts = await tools.graph.outgoing(self.subjects, [DEFINITION])
        return Outcome("answered", say("described", name=self.subjects[0]) + statements(facts), self.subjects, facts)


def _plan(parse: Parse, tools: Tools) -> Plans:
    knowledge = tools.knowledge
    marked = [index for index, role in enumerate(parse.roles) if role == "description"]
    description = parse.text[marked[0] : marked[-1] + 1] if 2 * len(marked) > len(parse.text) else parse.text
    if len(description) < SHORTEST:
        return
    class_ = linking.class_of(linking.class_hint(parse), knowledge)
    named = {name for mention in parse.mentions for name in mention.names}
    odds: dict[str, float] = {}
    for index in knowledge.definition_indexes():
        for name, covered, covering in index.search(description, CANDIDATES):
            if name not in named:
                fit = covered + 0.25 * covering - 0.2 * bool(class_ and not knowledge.is_a(name, class_))
                odds[name] = max(exp(SHARPNESS * (fit - ENOUGH)), odds.get(name, 0))
    total = 1 + sum(odds.values())
    if odds:
        best = max(odds, key=odds.__getitem__)
        yield (odds[best] / total) ** 2, Described((best,), intent="definition")
    yield 1 - max(odds.values(), default=0) / total, Refusal(intent="definition", text=say("no_description"))


OPERATOR = Operator({"describe": 1, "reverse": 0.5, "superlative": 0.5}, _plan)
