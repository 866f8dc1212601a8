"""Chains: take the first hop, then read the rest as a question about where it led."""

from dataclasses import dataclass, replace
from functools import partial

from geoqa.core.text import fold
from geoqa.kg.model import Fact
from geoqa.qa import linking
from geoqa.qa.operators.attribute import Attribute, absent
from geoqa.qa.operators.hops import asks_more, first_hop_end, second_hop
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Operator, Outcome, Plans, Reading, Refusal, Tools
from geoqa.qa.wording import say, statements

MOST_BRANCHES = 30


@dataclass(frozen=True)
class Chain(Reading):
    hop: Attribute = Attribute()  # noqa: RUF009 (frozen)
    rest: str = ""

    async def run(self, tools: Tools) -> Outcome:
        first = await replace(self.hop, subjects=self.subjects).run(tools)
        if first.status != "answered":
            return first
        if len(first.values) > MOST_BRANCHES:
            return Outcome("no_data", say("too_many"))
        # A table without types stores a name as an attribute's value; it still leads on.
        names = [value for value in first.values if tools.knowledge.has(value)]
        outcomes: list[Outcome] = []
        for name in names:
            reading = tools.read(name + self.rest, {fold(name): name})
            if not isinstance(reading, Refusal) and reading.subjects[:1] == (name,):
                outcomes.append(await reading.run(tools))
        answered = [outcome for outcome in outcomes if outcome.status == "answered"]
        if not answered:
            return Outcome("no_data", first.text + absent(first.values[0], say("absent:asked")).text)
        facts: list[Fact] = [*first.facts, *(fact for outcome in answered for fact in outcome.facts)]
        text = statements(first.facts) + "".join(outcome.text for outcome in answered)
        return Outcome("answered", text, [value for outcome in answered for value in outcome.values], facts)


def _plan(parse: Parse, tools: Tools, *, unheard: bool = False) -> Plans:
    """`unheard`: the classifier took it for one hop, so the graph must show that there is a second."""
    knowledge = tools.knowledge
    for mention in linking.subjects(parse)[:1]:
        name = linking.entity(mention, knowledge)
        end = first_hop_end(parse, mention)
        if end is None or len(rest := parse.text[end:].rstrip("?。!")) < 2:
            return
        if unheard and not asks_more(rest):
            return
        said = [each for each in parse.playing("predicate") if each.end <= end]
        hints = [each for each in parse.playing("class") if mention.end <= each.start < end]
        class_ = linking.class_of(hints[-1] if hints else None, knowledge)
        share = 0.0
        for inverse in (False, True):
            text = parse.sides(hints, [mention], end) if inverse else parse.sides([mention], (), end)
            held = knowledge.incoming(name) if inverse else knowledge.outgoing(name)
            # Only a hop that ends at an entity can be followed.
            for best in tools.chooser.rank(text, filter(knowledge.leads_on, held), said)[:1]:
                hop = Attribute((), (best.predicate,), class_=class_, inverse=inverse)
                weight = best.share * (0.9 if inverse else 1)
                if unheard:
                    weight *= 0 if inverse else second_hop(rest, best.predicate, tools)
                yield weight, Chain((name,), hop.predicates, hop=hop, rest=rest)
                share = max(share, best.share)
        yield 1 - share, absent(name, say("absent:asked"))


OPERATORS = (
    Operator({"chain": 1, "End2Rel": 0.3, "type": 0.4, "definition": 0.4}, _plan),
    Operator({"End2Rel": 0.7}, partial(_plan, unheard=True)),
)
