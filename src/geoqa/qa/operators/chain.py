"""Chains: take the first hop, then read the rest as a question about where it led."""

from dataclasses import dataclass, replace

from geoqa.core.text import fold
from geoqa.kg.model import Fact
from geoqa.ner.lexicon import PREDICATE
from geoqa.qa import linking
from geoqa.qa.mentions import Mention
from geoqa.qa.operators.attribute import Attribute, absent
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


def _first_hop_end(parse: Parse, subject: Mention) -> int | None:
    """After the first predicate or class word, or before the next 的; but 发源的山脉 is one phrase."""
    later = [each for each in parse.mentions if each.start >= subject.end]
    ends = [each.end for each in later if each.type == PREDICATE or parse.role(each) == "class"]
    ends += [index for index in range(subject.end + 1, len(parse.text)) if parse.text[index] == "的"]
    heads = {each.start for each in later if parse.role(each) == "class"}
    inside = {index for each in later for index in range(each.start + 1, each.end)}
    return min((end for end in ends if end not in inside and end not in heads and end + 1 not in heads), default=None)


def _plan(parse: Parse, tools: Tools) -> Plans:
    knowledge = tools.knowledge
    for mention in linking.subjects(parse)[:1]:
        name = linking.entity(mention, knowledge)
        end = _first_hop_end(parse, mention)
        if end is None or len(rest := parse.text[end:].rstrip("?。!")) < 2:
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
                yield best.share * (0.9 if inverse else 1), Chain((name,), hop.predicates, hop=hop, rest=rest)
                share = max(share, best.share)
        yield 1 - share, absent(name, say("absent:asked"))


OPERATOR = Operator({"chain": 1, "End2Rel": 0.4, "type": 0.4, "definition": 0.4}, _plan)
