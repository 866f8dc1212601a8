"""The intents that name no predicate: about one entity, or the link between two."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from geoqa.intent.content import content
from geoqa.kg.model import DEFINITION, IS_A, Fact
from geoqa.ner.lexicon import PREDICATE
from geoqa.qa import linking
from geoqa.qa.knowledge import RESERVED, Knowledge
from geoqa.qa.operators.attribute import Attribute, absent, bearer_of
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Operator, Outcome, Plans, Reading, Tools
from geoqa.qa.wording import arrows, listed, say
from geoqa.qa.words import WORDS, asks

PATHS_SHOWN = 3


@dataclass(frozen=True)
class Overview(Reading):
    view: str = ""  # label, relation, entity or triple

    async def run(self, tools: Tools) -> Outcome:
        (name,) = self.subjects
        if self.view == "label":
            facts = [fact for fact in await tools.graph.outgoing([name]) if not fact.relation]
        else:
            facts = [fact for fact in await tools.graph.around(name) if fact.relation or self.view == "triple"]
        if not facts:
            return Outcome("no_data", absent(name, say(f"absent:{self.view}")).text)
        if self.view in ("label", "relation"):
            values = [fact.predicate for fact in facts]
        else:
            values = [fact.object if fact.subject == name else fact.subject for fact in facts]
        shown = arrows(facts) if self.view == "triple" else listed(values)
        return Outcome("answered", say(self.view, name=name, values=shown), values, facts)


@dataclass(frozen=True)
class Ancestry(Reading):
    async def run(self, tools: Tools) -> Outcome:
        (name,) = self.subjects
        facts = await tools.graph.ancestors(name, [IS_A])
        values = [fact.object for fact in facts if fact.object != name]
        if not values:
            return Outcome("no_data", absent(name, say("absent:type")).text)
        paths = ["→".join(_climb([name, fact.object], facts)) for fact in facts if fact.subject == name]
        text = say(
            "reasoning", name=name, values=listed(values), paths="；".join(list(dict.fromkeys(paths))[:PATHS_SHOWN])
        )
        return Outcome("answered", text, values, facts)


def _climb(path: list[str], facts: Sequence[Fact]) -> list[str]:
    while step := next((fact.object for fact in facts if fact.subject == path[-1] and fact.object not in path), None):
        path.append(step)
    return path


@dataclass(frozen=True)
class Link(Reading):
    async def run(self, tools: Tools) -> Outcome:
        first, second = self.subjects
        facts = await tools.graph.path(first, second)
        if not facts:
            return Outcome("no_data", say("no_path", first=first, second=second))
        values = [fact.predicate for fact in facts]
        wording = "direct" if {facts[0].subject, facts[0].object} == {first, second} else "indirect"
        return Outcome(
            "answered",
            say(wording, first=first, second=second, values=listed(values), arrows=arrows(facts)),
            values,
            facts,
        )


def _plan_one(intent: str, parse: Parse, tools: Tools) -> Plans:
    knowledge = tools.knowledge
    for mention in linking.subjects(parse)[-1:]:
        name = linking.entity(mention, knowledge)
        weight = linking.coverage(parse, [mention], [name], (), knowledge)
        if intent == "reasoning":
            yield weight, Ancestry((name,), intent=intent)
        elif intent not in ("definition", "type"):
            yield weight, Overview((name,), intent=intent, view=intent)
        elif own := _own_predicate(name, "".join(content(parse.sides([mention]))), knowledge):
            yield weight, Attribute((name,), (own,), intent)  # the graph's own 类别 or 简介
        elif (predicate := DEFINITION if intent == "definition" else IS_A) not in knowledge.outgoing(name):
            yield weight, absent(name, DEFINITION if intent == "definition" else say("absent:type"), intent)
        elif intent == "type" and (hint := linking.class_hint(parse, [mention])):
            # 黄山属于哪个省 does not ask for 黄山's class; the attribute operator hears it.
            class_ = linking.class_of(hint, knowledge)
            if knowledge.is_a(name, class_) if class_ else linking.resembles(name, hint.text, knowledge):
                below = [each for each in knowledge.parents(name) if each == class_ or knowledge.is_a(each, class_)]
                narrows = bool(below) and len(below) < len(knowledge.parents(name))
                yield weight, Attribute((name,), (predicate,), intent, class_=class_ if narrows else "")
        else:
            yield weight, Attribute((name,), (predicate,), intent)


def _own_predicate(name: str, words: str, knowledge: Knowledge) -> str | None:
    named = set(knowledge.spelt(words, "predicates")) - RESERVED
    return next((each for each in knowledge.outgoing(name) if each in named), None)


def _plan_alias(parse: Parse, tools: Tools) -> Plans:
    """被称为愚人金的是哪种矿物 asks for the name itself."""
    hint = linking.class_hint(parse)
    others = [each for each in parse.mentions if each is not hint and each.type != PREDICATE]
    bearer = bearer_of(others[0], tools.knowledge) if len(others) == 1 else None
    if bearer and set(content(parse.sides([hint, *others] if hint else others))) <= WORDS["naming"]:
        yield 1.0, bearer


def _plan_link(parse: Parse, tools: Tools) -> Plans:
    pair = parse.playing("subject")
    if len(pair) != 2:
        pair = [mention for mention in parse.mentions if mention.is_thing or mention.names]
    if len(pair) == 2 and (asks(parse.text, "link") or not asks(parse.text, "name")):
        names = tuple(linking.entity(mention, tools.knowledge) for mention in pair)
        yield linking.coverage(parse, pair, names, (), tools.knowledge), Link(names, intent="End2End")


OPERATORS = (
    Operator({"definition": 1, "same": 1}, partial(_plan_one, "definition")),
    *(
        Operator({intent: 1}, partial(_plan_one, intent))
        for intent in ("label", "type", "relation", "entity", "reasoning", "triple")
    ),
    Operator({"describe": 0.99, "reverse": 0.99}, _plan_alias),
    Operator({"End2End": 1, "relation": 0.9}, _plan_link),
)
