"""Which entities: a class's members, reverse look-ups and filters, and counts of these."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from geoqa.core.quantity import parse_quantity
from geoqa.intent.content import content
from geoqa.intent.labels import THING
from geoqa.intent.vectors import shipped_vectors
from geoqa.kg.model import IS_A, Fact
from geoqa.qa import linking
from geoqa.qa.knowledge import RESERVED, SAMPLE, Knowledge
from geoqa.qa.mentions import Mention
from geoqa.qa.operators.attribute import Attribute
from geoqa.qa.operators.conditions import Condition, read_condition
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Operator, Outcome, Plans, Reading, Refusal, Tools
from geoqa.qa.wording import listed, say
from geoqa.qa.words import WORDS

EXAMPLES = 8


@dataclass(frozen=True)
class Group:
    """The entities that a question ranges over: a class, narrowed by conditions."""

    class_: str = ""
    word: str = ""  # a class word that the graph lacks
    conditions: tuple[Condition, ...] = ()

    @property
    def kind(self) -> str:
        return self.class_ or say("entries")

    def narrowed(self, facts: Sequence[Fact], knowledge: Knowledge) -> list[Fact]:
        if self.class_:
            return [fact for fact in facts if knowledge.is_a(fact.subject, self.class_)]
        # A word that fits no entity at all is only a hint; one that fits others but none of these excludes them.
        fitting = [fact for fact in facts if self.word and linking.resembles(fact.subject, self.word, knowledge)]
        if self.word and (knowledge.names_a_kind(self.word) or (fitting and knowledge.predicates_of_kind(self.word))):
            return fitting
        # Where the graph has classes, the word must at least be akin to them, as 矿床 is to 矿山.
        classed = [fact.subject for fact in facts[:SAMPLE] if knowledge.parents(fact.subject)]
        if self.word and self.word not in WORDS["anything"] and 2 * len(classed) > len(facts[:SAMPLE]):
            endings = ("".join(each[-2:] for each in (name, *knowledge.ancestors(name))) for name in classed)
            return (
                list(facts) if 2 * sum(not set(self.word).isdisjoint(each) for each in endings) >= len(classed) else []
            )
        return list(facts)

    async def meeting(self, tools: Tools) -> tuple[list[Fact], list[str], list[str]]:
        """The facts of the entities that meet every condition, the conditions in words, and the borderline entities."""
        found: list[Fact] = []
        stated: list[str] = []
        doubtful: list[str] = []
        names: set[str] | None = None
        for condition in self.conditions:
            facts, borderline = await _meeting(condition, tools)
            facts = self.narrowed(facts, tools.knowledge)
            # Unsaid, it is the predicate that most often has the value: 红色的矿物 asks for 颜色, not 条痕.
            counts = Counter((fact.predicate, tools.knowledge.is_class(fact.subject)) for fact in facts)
            predicate = max(
                condition.predicates, key=lambda each: (counts[each, False], counts[each, True]), default=""
            )
            facts = [fact for fact in facts if fact.predicate == predicate]
            doubtful += [fact.subject for fact in facts if fact.object in borderline]
            facts = [fact for fact in facts if fact.object not in borderline]
            names = {fact.subject for fact in facts if names is None or fact.subject in names}
            found += facts
            stated.append(say("condition", predicate=predicate, value=condition.entity or condition.typed))
        return [fact for fact in found if names and fact.subject in names], stated, doubtful


async def _meeting(condition: Condition, tools: Tools) -> tuple[list[Fact], set[str]]:
    knowledge = tools.knowledge
    objects, borderline = [], set()
    for predicate in condition.predicates:
        objects += condition.spellings(predicate, knowledge)
        if asked := condition.quantity(predicate):
            for value, stored in knowledge.quantities(predicate).items():
                if (verdict := asked.admits(stored)) is not False and asked.measured_like(stored):
                    objects.append(value)
                    borderline |= {value} if verdict is None else set()
    if name := condition.entity:
        # What is in 云南 is in 中国, and what holds 斜长石 holds 长石; but 寒武纪's 前一时代 says nothing of its parts.
        peers = set(condition.predicates) & set(knowledge.outgoing(name)) - WORDS["transitive"]
        within = (
            []
            if peers
            else await tools.graph.descendants(name, sorted(WORDS["transitive"] & set(knowledge.predicates)))
        )
        objects += [name, *(fact.subject for fact in within)]
    return await tools.graph.incoming(objects, condition.predicates), borderline


def instances(names: Iterable[str], knowledge: Knowledge) -> list[str]:
    """Without the classes that only group others. One that is described as its members are, like 花岗岩, stays."""
    names = list(dict.fromkeys(names))
    leaves = [name for name in names if not knowledge.is_class(name)]
    counts = Counter(predicate for name in leaves[:500] for predicate in knowledge.outgoing(name))
    typical = {each for each, count in counts.items() if 2 * count >= len(leaves[:500])} - RESERVED
    return [
        name
        for name in names
        if not knowledge.is_class(name) or 2 * len(typical.intersection(knowledge.outgoing(name))) > len(typical)
    ] or names


@dataclass(frozen=True)
class Select(Reading):
    group: Group = Group()
    count: bool = False

    async def run(self, tools: Tools) -> Outcome:
        group, knowledge = self.group, tools.knowledge
        stated: list[str] = []
        doubtful: list[str] = []
        if group.conditions:
            facts, stated, doubtful = await group.meeting(tools)
            names = list(dict.fromkeys(fact.subject for fact in facts))
        else:
            facts = await tools.graph.descendants(group.class_, [IS_A])
            names = instances(knowledge.members(group.class_), knowledge)
        if not names:
            return Outcome("no_data", say("no_match"))
        if self.count and tools.graph.truncated and group.conditions:
            return Outcome("no_data", say("too_many"))
        wording = ("selected" if stated else "members") + ("_count" if self.count else "")
        text = say(wording, kind=group.kind, conditions="、".join(stated), count=len(names), values=listed(names))
        text += say("straddling", values=listed(doubtful, EXAMPLES)) if doubtful and len(stated) == 1 else ""
        return Outcome("answered", text, [str(len(names))] if self.count else names, facts)


@dataclass(frozen=True)
class Kinds(Attribute):
    """A class's stored list of kinds, with some of its members."""

    async def run(self, tools: Tools) -> Outcome:
        outcome = await super().run(tools)
        members = instances(tools.knowledge.members(self.subjects[0]), tools.knowledge)
        others = [name for name in members if name not in {fact.object for fact in outcome.facts}]
        return (
            replace(
                outcome, text=outcome.text + say("examples", name=self.subjects[0], values=listed(others, EXAMPLES))
            )
            if others
            else outcome
        )


def read_group(
    parse: Parse, tools: Tools, values: Sequence[Mention], *, alone: bool
) -> tuple[float, Group, list[Mention]]:
    """The group, its weight, and the mentions that it uses. `alone`: the question has no other predicate."""
    knowledge = tools.knowledge
    hint = linking.class_hint(parse, values)
    class_ = linking.class_of(hint, knowledge)
    # A class word that the graph lacks is a hint. One that it defines, and gives no members, has none to choose from.
    empty = hint and not class_ and any(map(knowledge.definition, hint.names)) and not knowledge.names_a_kind(hint.text)
    weight, conditions = 0.25 if empty else 1.0, []
    for mention in values:
        if mention.is_thing and not mention.values:
            linking.entity(mention, knowledge)
        held = predicates_among(hint, knowledge, _may_hold(mention, knowledge))
        share, condition = read_condition(
            mention, parse, [hint] if hint else [], values, held, tools, alone=alone and len(values) == 1
        )
        weight *= share
        conditions.append(condition)
    group = Group(class_, hint.text if hint and not class_ else "", tuple(conditions))
    return weight, group, [*values, *([hint] if hint else [])]


def predicates_among(hint: Mention | None, knowledge: Knowledge, wanted: Callable[[str], bool]) -> list[str]:
    """Those that the entities of a class word have, as far as the graph tells."""
    if class_ := linking.class_of(hint, knowledge):
        return list(filter(wanted, knowledge.member_predicates(class_)))
    held = list(filter(wanted, knowledge.predicates))
    return [each for each in held if hint and each in knowledge.predicates_of_kind(hint.text)] or held


def _may_hold(mention: Mention, knowledge: Knowledge) -> Callable[[str], bool]:
    """The test of whether a predicate can have this value."""
    probe, is_quantity = Condition((), mention.text), bool(parse_quantity(mention.text))
    reaching = {predicate for name in mention.names for predicate in knowledge.incoming(name)}
    wholes = [
        {IS_A, *knowledge.outgoing(name)}
        for name in mention.names
        if not WORDS["transitive"].isdisjoint(knowledge.incoming(name))
    ]

    def test(predicate: str) -> bool:
        if predicate in reaching or (any(predicate not in own for own in wholes) and knowledge.leads_on(predicate)):
            return True
        stored = knowledge.dimensions(predicate).values() if is_quantity else ()
        if stored and (asked := probe.quantity(predicate)) and any(map(asked.measured_like, stored)):
            return True
        return any(predicate in knowledge.holding(value) for value in probe.spellings(predicate, knowledge))

    return test


def _given(parse: Parse) -> list[Mention]:
    """The values that narrow the class. Beside a class word, any other name is one."""
    values = parse.playing("value")
    if not values and parse.playing("class"):
        values = parse.playing("subject") or parse.playing("class")[:-1]
    return [each for each in values if each.text not in WORDS["everywhere"]]


def _plan_filter(parse: Parse, tools: Tools) -> Plans:
    if values := _given(parse):
        weight, group, used = read_group(parse, tools, values, alone=True)
        predicates = tuple(each.predicates[0] for each in group.conditions if each.predicates and not each.unsaid)
        covered = linking.coverage(
            parse, [*used, *parse.playing("predicate")], [group.class_], predicates, tools.knowledge
        )
        yield weight * covered, Select((), predicates, group=group, count=parse.counts)
        yield 1 - weight, Refusal(text=say("no_match"))


def _is_qualified(class_word: Mention, parse: Parse) -> bool:
    """Whether a word beside the class narrows it, as in 有毒的矿物 and 哪些矿物有毒."""
    before, after = parse.text[: class_word.start], parse.text[class_word.end :]
    beside = content(after)[:1] if before.endswith("哪些") else shipped_vectors().split(before.removesuffix("的"))[-1:]
    return any(content(word) and word not in WORDS["listing"] | WORDS["everywhere"] for word in beside)


def _plan_members(parse: Parse, tools: Tools) -> Plans:
    knowledge, count = tools.knowledge, parse.counts
    for mention in (parse.playing("class") or linking.subjects(parse))[-1:] if not _given(parse) else ():
        name = linking.class_of(mention, knowledge) or linking.entity(mention, knowledge)
        weight = linking.coverage(parse, [mention], [name], (), knowledge, aside=0.25)
        if _is_qualified(mention, parse):
            weight *= 0.25
        # 有几种 and 有哪些 must agree, so both are put to the matcher in the same words.
        held = knowledge.outgoing(name)
        counts = tools.chooser.rank(say("probe:count", name=THING), filter(knowledge.quantities, held)) if count else []
        kinds = tools.chooser.rank(
            say("probe:kinds", name=THING), [each for each in held if each != IS_A and not knowledge.quantities(each)]
        )
        if stored := next((each for each in counts[:1] + kinds[:1] if each.share > 0.6), None):
            yield weight, Kinds((name,), (stored.predicate,), count=count)
        elif knowledge.is_class(name):
            yield weight, Select((name,), group=Group(name), count=count)


OPERATORS = (
    Operator({"reverse": 1, "count": 1, "members": 0.9, "describe": 0.6, "End2Rel": 0.4}, _plan_filter),
    Operator({"members": 1, "count": 1}, _plan_members),
)
