"""How two things differ."""

from dataclasses import dataclass

from geoqa.intent.content import content
from geoqa.kg.model import ALIAS, DEFINITION, Fact
from geoqa.qa import linking
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Operator, Outcome, Plans, Reading, Refusal, Tools
from geoqa.qa.wording import objects, say, statements
from geoqa.qa.words import asks


@dataclass(frozen=True)
class Contrast(Reading):
    whether_alike: bool = False

    async def run(self, tools: Tools) -> Outcome:
        fetched = await tools.graph.outgoing(self.subjects, self.predicates or None)
        text, values, facts = "", [], []
        for predicate in dict.fromkeys([DEFINITION, *(fact.predicate for fact in fetched if fact.predicate != ALIAS)]):
            sides: list[list[Fact]] = [
                [fact for fact in fetched if (fact.subject, fact.predicate) == (name, predicate)]
                for name in self.subjects
            ]
            sets = [{fact.object for fact in side} for side in sides]
            if not all(sides) or all(each == sets[0] for each in sets):
                continue
            shown = "；".join(say("side", name=side[0].subject, objects=objects(side)) for side in sides)
            text += say("contrast", predicate=predicate, sides=shown)
            facts += [fact for side in sides for fact in side]
            values += [fact.object for side in sides for fact in side if fact.object not in set.intersection(*sets)]
        if self.whether_alike and values:
            return Outcome("answered", say("no") + text, ["否"], facts)
        if self.whether_alike:
            return Outcome("answered", say("yes") + statements(fetched), ["是"], fetched)
        if values:
            return Outcome("answered", text, values, facts)
        if self.predicates:
            return Outcome("answered", say("alike") + statements(fetched), [fact.object for fact in fetched], fetched)
        return Outcome("no_data", say("incomparable"))


def _plan(parse: Parse, tools: Tools) -> Plans:
    knowledge, mentions, said = tools.knowledge, parse.playing("subject"), parse.playing("predicate")
    names = tuple(dict.fromkeys(linking.entity(mention, knowledge) for mention in mentions))
    if len(names) < 2:
        return
    weight = linking.coverage(parse, [*mentions, *said], names, (), knowledge)
    held = knowledge.shared(names)
    whether_alike = asks(parse.text, "alike")
    if not said:
        words = [word for word in content(parse.sides(mentions)) if len(word) > 1]
        predicates = tuple(each for each in held if any(word in each for word in words))
        yield weight, Contrast(names, predicates, whether_alike=whether_alike and len(predicates) == 1)
        return
    ranked = tools.chooser.rank(parse.sides(mentions), held, said)
    for best in ranked[:1]:
        yield weight * best.share, Contrast(names, (best.predicate,), whether_alike=whether_alike)
    yield 1 - (ranked[0].share if ranked else 0), Refusal(names, text=say("incomparable"))


OPERATOR = Operator({"contrast": 1}, _plan)
