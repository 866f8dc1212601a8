"""End2Rel: what an entity has under one predicate, or what has it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import dropwhile

from geoqa.core.quantity import parse_quantity
from geoqa.intent.content import content
from geoqa.intent.labels import THING
from geoqa.kg.model import ALIAS, DEFINITION, IS_A, Fact
from geoqa.qa import linking
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.mentions import Mention
from geoqa.qa.operators.hops import asks_more, first_hop_end, second_hop
from geoqa.qa.operators.passage import asks_other_basis
from geoqa.qa.parse import Parse
from geoqa.qa.predicates import Choice
from geoqa.qa.reading import Operator, Outcome, Plans, Reading, Refusal, Tools
from geoqa.qa.wording import listed, say, statements
from geoqa.qa.words import WORDS, asks

MOST_CLIMBED = 5
SURE = 0.85  # a predicate this likely needs no rival looked for
CLOSE = 1.5  # log-odds within which a second predicate is worth stating too
AGAINST = 3.0  # log-odds that one word must cost a predicate to count against it
_INTENTS: dict[tuple[str, ...], str] = {(DEFINITION,): "definition", (IS_A,): "type"}


@dataclass(frozen=True)
class Attribute(Reading):
    class_: str = ""  # the kind of object asked for: a class, or a word that several names end in
    inverse: bool = False  # the subjects are the facts' objects
    count: bool = False
    also: tuple[str, ...] = field(default=(), compare=False)  # stated in the answer, but not among its values

    async def run(self, tools: Tools) -> Outcome:
        fetch = tools.graph.incoming if self.inverse else tools.graph.outgoing
        fetched = await fetch(self.subjects, [*self.predicates, *self.also])
        facts = [fact for fact in fetched if fact.predicate in self.predicates]
        chosen, facts = await self._of_class(facts, tools)
        if not chosen:
            return Outcome("no_data", absent(self.subjects[0], say("absent:asked")).text)
        values = list(dict.fromkeys(fact.subject if self.inverse else fact.object for fact in chosen))
        if self.count and not _is_stored_count(chosen):
            text = say(
                "counted",
                name=listed(self.subjects),
                predicate=self.predicates[0],
                count=len(values),
                values=listed(values),
            )
            return Outcome("answered", text, [str(len(values))], facts)
        facts += [fact for fact in fetched if fact.predicate in self.also]
        return Outcome("answered", statements(facts), values, facts)

    async def _of_class(self, facts: list[Fact], tools: Tools) -> tuple[list[Fact], list[Fact]]:
        """The facts whose far end is of the class, and the evidence. 黄山在哪个国家 goes on past the province."""

        def fitting(some: Sequence[Fact]) -> list[Fact]:
            ends = ((fact, fact.subject if self.inverse else fact.object) for fact in some)
            return [fact for fact, end in ends if self._fits(end, tools.knowledge)]

        said = not self.inverse and self.predicates[0].endswith(self.class_)  # all of 造岩矿物 are 矿物
        if not self.class_ or said or not any(fact.relation for fact in facts):
            return facts, facts
        if chosen := fitting(facts):
            return chosen, chosen
        if self.inverse:
            return [], []
        (predicate, *_), knowledge = self.predicates, tools.knowledge
        within = [IS_A] if predicate == IS_A else sorted(WORDS["transitive"] - {IS_A})
        chain = list(facts)
        for fact in facts[:MOST_CLIMBED]:
            chain += await tools.graph.ancestors(fact.object, [each for each in within if each in knowledge.predicates])
        if (chosen := fitting(chain)) or (predicate in WORDS["transitive"] and knowledge.is_class(self.class_)):
            return chosen, chain[: chain.index(chosen[-1]) + 1] if chosen else []
        if all(knowledge.other_branch(fact.object, self.class_) for fact in facts):
            return [], []
        return facts, facts

    def _fits(self, name: str, knowledge: Knowledge) -> bool:
        if knowledge.is_class(self.class_):
            return name == self.class_ or knowledge.is_a(name, self.class_)
        return linking.resembles(name, self.class_, knowledge)


def _is_stored_count(facts: Sequence[Fact]) -> bool:
    return (
        not facts[0].relation
        and facts[0].predicate != ALIAS
        and (len(facts) == 1 or bool(parse_quantity(facts[0].object)))
    )


def absent(name: str, what: str, intent: str = "End2Rel") -> Refusal:
    return Refusal((name,), intent=intent, text=say("absent", name=name, what=what))


def bearer_of(alias: Mention, knowledge: Knowledge) -> Attribute | None:
    """The reading that asks what has this alias, if it is one."""
    return Attribute((alias.typed,), (ALIAS,), inverse=True) if knowledge.called(alias.typed) else None


def _plan(parse: Parse, tools: Tools) -> Plans:
    mentions = linking.subjects(parse)
    if linking.joined(parse, mentions):
        yield from _plan_for(mentions, parse, tools)
        return
    for mention in [each for each in mentions if each.names] or mentions[:1]:
        yield from _plan_for([mention], parse, tools)


def _plan_for(mentions: Sequence[Mention], parse: Parse, tools: Tools) -> Plans:
    knowledge, said = tools.knowledge, parse.playing("predicate")
    names = tuple(linking.entity(mention, knowledge) for mention in mentions)
    held = knowledge.shared(names)
    hint = linking.class_hint(parse, mentions)
    class_ = linking.class_of(hint, knowledge) or (hint.text if hint and knowledge.names_a_kind(hint.text) else "")
    if hint and hint.start - mentions[0].end <= 2 and linking.resembles(names[0], hint.text, knowledge):  # 石英这种矿物
        class_ = ""

    def offer(
        choices: Sequence[Choice], share: float, *, inverse: bool = False, also: Sequence[str] = ()
    ) -> tuple[float, Reading]:
        predicates = tuple(dict.fromkeys(choice.predicate for choice in choices))
        kind_first = hint and hint.start < mentions[0].start  # 哪种矿物又叫愚人金
        if predicates == (ALIAS,) and kind_first and (bearer := bearer_of(mentions[0], knowledge)):
            return share, bearer
        intent = "End2Rel" if inverse else _INTENTS.get(predicates, "End2Rel")
        weight = share * linking.coverage(parse, [*mentions, *said], names, predicates, knowledge)
        if predicates == (IS_A,) and not (said and share > SURE):
            # 哪几类 and 哪一类 sound alike to the matcher, and not to the classifier.
            weight *= 1 if IS_A[0] in parse.text and parse.labels["End2Rel"] > 0.5 else 0.3 + 0.7 * parse.labels["type"]
        if predicates == (IS_A,) and parse.labels["choice"] > 0.5:
            weight *= 0.3  # a class that is neither of the options is no answer
        if predicates[0] in WORDS["kinds"] and asks_other_basis(parse, names, knowledge):
            weight *= 0.3
        if asks(parse.text, "reason") and knowledge.quantities(predicates[0]):
            weight *= 0.2  # a number is no reason
        if hint and parse.labels["superlative"] > 0.5 and not linking.resembles(names[0], hint.text, knowledge):
            weight *= 0.3  # 中国最大的盆地 is not how large 中国 is
        return weight, Attribute(names, predicates, intent, class_, inverse, parse.counts, tuple(also))

    def missing(share: float, mention: Mention | None) -> tuple[float, Reading]:
        named = mention and not set(mention.predicates) & set(held) and len(mention.text) > 1
        return 1 - share, absent(listed(names), f"“{mention.typed}”" if mention and named else say("absent:asked"))

    if linking.joined(parse, said):
        firsts = [tools.chooser.rank(f"{THING}的{each.text}", held, [each])[:1] for each in said]
        shares = [first[0].share if first else 0.0 for first in firsts]
        if held:
            yield offer([first[0] for first in firsts], min(shares))
        yield missing(min(shares), said[shares.index(min(shares))])
        return

    question = parse.sides(mentions)
    ranked = tools.chooser.rank(question, held, said)
    if not said and asks(question, "where", "who") and not asks(question, "when", "number"):  # a date is no answer
        ranked = list(dropwhile(lambda choice: choice.odds > -3 and knowledge.is_temporal(choice.predicate), ranked))
    share = ranked[0].share if ranked else 0.0
    if ranked and _is_of_something_else(question, ranked[0], tools):
        share *= 0.3
    if ranked:
        also = [each.predicate for each in ranked[1:2] if each.odds > max(0, ranked[0].odds - CLOSE)]
        yield offer(ranked[:1], share * _left_at_one_hop(mentions[-1], ranked[0], parse, tools), also=also)
    # Straight before a predicate, a name is its subject: 寒武纪的前一时代 is not the one that 寒武纪 precedes.
    incoming = [each for each in knowledge.incoming(names[0]) if each != IS_A]
    after = parse.text[mentions[0].end :].removeprefix("的")
    if share < SURE and len(names) == 1 and not after.startswith((*incoming, *(each.text for each in said))):
        for best in tools.chooser.rank(parse.sides([hint] if hint else [], mentions), incoming, said)[:1]:
            yield offer([best], 0.9 * best.share, inverse=True)
            share = max(share, best.share)
    if share < SURE and (part := _part_named(mentions[0], names[0], parse, knowledge)):
        yield 0.7 * (1 - share), Attribute((part,), (DEFINITION,), "definition")
    yield missing(share, said[0] if len(said) == 1 else None)


def _is_of_something_else(question: str, choice: Choice, tools: Tools) -> bool:
    """Whether the word after the subject speaks against the predicate, as in 长江的大桥有多长."""
    if choice.odds > AGAINST:
        return False
    before, _, after = question.partition(THING)
    word = next((each for each in content(after) if len(each) > 1), "")
    if not word or after.index(word) > 2:
        return False
    without = before + THING + after.partition(word)[2]
    return tools.chooser.rank(without, [choice.predicate])[0].odds > choice.odds + AGAINST


def _left_at_one_hop(subject: Mention, choice: Choice, parse: Parse, tools: Tools) -> float:
    """The fault is no answer to 盆地的边界断裂有多长."""
    end = first_hop_end(parse, subject) if tools.knowledge.leads_on(choice.predicate) else None
    if end is None or not asks_more(rest := parse.text[end:]):
        return 1.0
    return 1 - 0.9 * second_hop(rest, choice.predicate, tools)


def _part_named(whole: Mention, name: str, parse: Parse, knowledge: Knowledge) -> str:
    """The entity that 断层的上盘 means, if the question says no more and the graph defines it by the class."""
    _, part, *_ = *parse.mentions, whole
    if parse.between(whole, part) != "的" or len(part.names) != 1 or content(parse.sides([whole, part])):
        return ""
    return part.names[0] if knowledge.is_class(name) and name in knowledge.definition(part.names[0]) else ""


OPERATOR = Operator(
    {"End2Rel": 1, "type": 0.9, "members": 0.8, "count": 0.8, "reverse": 0.8, "verify": 0.8, "definition": 0.6}
    | dict.fromkeys(
        ("label", "relation", "entity", "reasoning", "triple", "describe", "chain", "choice", "superlative"), 0.5
    )
    | {"End2End": 0.4, "out_of_scope": 0.55},
    _plan,
)
