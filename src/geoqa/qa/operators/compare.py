"""Ranking by a quantity: compare, exceeds, than and superlative."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from geoqa.core.quantity import DATE, TIME, Quantity, is_span_of_time, parse_quantity
from geoqa.core.text import fold
from geoqa.intent.content import content
from geoqa.kg.model import IS_A, Fact, Triple
from geoqa.qa import linking
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.mentions import Mention
from geoqa.qa.operators.passage import Passage
from geoqa.qa.operators.ranked_prose import says_ahead, says_first
from geoqa.qa.operators.select import Group, predicates_among, read_group
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Operator, Outcome, Plans, Reading, Refusal, Tools
from geoqa.qa.wording import listed, say, statements
from geoqa.qa.words import WORDS

FEWEST = 3  # of a large class must have the number for one to be called the first
FALLBACKS = 3  # predicates tried in turn, until one has the data


@dataclass(frozen=True)
class Ranking:
    """Entities' quantities, turned so that the one asked for is the largest."""

    predicate: str
    scores: dict[str, Quantity]
    facts: list[Fact]

    def winners(self) -> list[str]:
        """Every entity that may be the first: ties and overlapping ranges."""
        bar = max(self.scores.values(), key=lambda score: score.low)
        return [name for name, score in self.scores.items() if score.overlaps(bar)]

    def beats(self, name: str, other: str) -> bool:
        mine, theirs = self.scores[name], self.scores[other]
        return mine.high > theirs.high and not mine.overlaps(theirs)

    def about(self, names: Iterable[str]) -> list[Fact]:
        wanted = set(names)
        wanted |= {fact.object for fact in self.facts if fact.subject in wanted and fact.relation}
        return [fact for fact in self.facts if fact.subject in wanted]


@dataclass(frozen=True)
class Measure:
    """What a question ranks by."""

    predicates: tuple[str, ...] = ()  # the best first
    direction: str = ""
    word: str = field(default="", compare=False)
    said: bool = field(default=False, compare=False)  # the question names the predicate

    async def rank(self, facts: Sequence[Fact], tools: Tools, needed: Sequence[str] = ()) -> Ranking | None:
        for predicate in self.predicates:
            own = [fact for fact in facts if fact.predicate == predicate]
            ages = await _ages([fact.object for fact in own if fact.relation], tools)
            measured = [
                (fact.subject, quantity)
                for fact in own
                if (source := ages.get(fact.object) if fact.relation else fact)
                and (quantity := parse_quantity(source.object, source.predicate))
            ]
            if not measured:
                continue
            dimensions = Counter(quantity.dimension for name, quantity in measured if not needed or name in needed)
            dimension = dimensions.most_common(1)[0][0] if dimensions else None
            scores: dict[str, Quantity] = {}
            for name, quantity in measured:
                if quantity.dimension == dimension and (score := self._turned(quantity, predicate)):
                    other = scores.get(name, score)
                    scores[name] = replace(score, low=min(score.low, other.low), high=max(score.high, other.high))
            if scores and all(name in scores for name in needed):
                return Ranking(predicate, scores, [*own, *ages.values()])
        return None

    def _turned(self, quantity: Quantity, predicate: str) -> Quantity | None:
        larger = self.direction == "more"
        if self.direction in ("earlier", "later"):
            if quantity.dimension not in (DATE, TIME) or is_span_of_time(predicate):
                return None
            larger = (self.direction == "earlier") == (
                quantity.dimension == TIME
            )  # older is more Ma, but a smaller year
        elif quantity.dimension == DATE and not self.said:  # 谁更大 of birth years means older
            larger = not larger
        return quantity if larger else replace(quantity, low=-quantity.high, high=-quantity.low)

    def verdict(self, winners: Sequence[str], ranking: Ranking, degree: str) -> str:
        if len(winners) > 1:
            return say("tie", names=listed(winners), predicate=ranking.predicate)
        names = f"{winners[0]}的{ranking.predicate}" if self.said else winners[0]
        return say("winner", names=names, degree=say(degree, word=self.word))


async def _ages(names: Sequence[str], tools: Tools) -> dict[str, Fact]:
    """For each time unit, the fact that gives its start: 三叶虫 is as old as its 时代."""
    knowledge = tools.knowledge
    predicates = {each for name in set(names) for each in knowledge.outgoing(name) if not is_span_of_time(each)}
    dated = [each for each in sorted(predicates) if TIME in knowledge.dimensions(each)]
    oldest: dict[str, tuple[float, Fact]] = {}
    for fact in await tools.graph.outgoing(names, dated):
        age = parse_quantity(fact.object, fact.predicate)
        if age and age.dimension == TIME and age.high > oldest.get(fact.subject, (-1.0,))[0]:
            oldest[fact.subject] = age.high, fact
    return {name: fact for name, (_, fact) in oldest.items()}


_INCOMPARABLE = Outcome("no_data", say("incomparable"))


@dataclass(frozen=True)
class Compare(Reading):
    by: Measure = Measure()
    claim: bool = False  # is the first subject the winner?

    async def run(self, tools: Tools) -> Outcome:
        ranking = await self.by.rank(await tools.graph.outgoing(self.subjects, self.predicates), tools, self.subjects)
        if not ranking:
            return _INCOMPARABLE
        winners = [name for name in self.subjects if name in ranking.winners()]
        text = self.by.verdict(
            winners, ranking, "more_degree" if len(self.subjects) == 2 else "most_degree"
        ) + statements(ranking.facts)
        if not self.claim:
            return Outcome("answered", text, winners, ranking.facts)
        if len(winners) > 1 and len({(each.low, each.high) for each in ranking.scores.values()}) > 1:
            return Outcome("no_data", text, facts=ranking.facts)
        holds = winners == [self.subjects[0]]
        return Outcome("answered", say("yes" if holds else "no") + text, ["是" if holds else "否"], ranking.facts)


@dataclass(frozen=True)
class Among(Reading):
    """The first of a group; or, given a subject, all of the group that are ahead of it."""

    by: Measure = Measure()
    group: Group = Group()  # noqa: RUF009 (frozen)
    count: bool = False
    claim: Triple | None = field(default=None, compare=False)  # a sentence that gives one member the first place

    async def run(self, tools: Tools) -> Outcome:
        knowledge, group = tools.knowledge, self.group
        members = list(knowledge.members(group.class_)) if group.class_ else None
        if group.conditions:
            members = list(dict.fromkeys(fact.subject for fact in (await group.meeting(tools))[0]))
        if members is None:
            facts = group.narrowed(await tools.graph.under(self.predicates), knowledge)
            facts += [fact for fact in await tools.graph.outgoing(self.subjects, self.predicates) if fact not in facts]
        else:
            facts = await tools.graph.outgoing([*members, *self.subjects], self.predicates)
        if tools.graph.truncated:
            return Outcome("no_data", say("too_many"))
        ranking = await self.by.rank(facts, tools, self.subjects)
        if self.subjects:
            return self._ahead(ranking) if ranking else _INCOMPARABLE
        # Numbers for a few members prove little: the first may be among those that have none.
        sparse = not ranking or (members is not None and 2 * len(ranking.scores) < len(members))
        if self.claim and (sparse or (ranking and self.claim[0] not in ranking.winners() and not self.by.said)):
            name, predicate, text = self.claim
            return await Passage((name,), (predicate,), text=text, described=True).run(tools)
        if not ranking or (sparse and len(ranking.scores) < FEWEST):
            return _INCOMPARABLE
        winners = ranking.winners()
        text = say("among", count=len(ranking.scores), predicate=ranking.predicate, kind=group.kind)
        facts = ranking.about(winners)
        return Outcome(
            "answered", text + self.by.verdict(winners, ranking, "most_degree") + statements(facts), winners, facts
        )

    def _ahead(self, ranking: Ranking) -> Outcome:
        (name,) = self.subjects
        names = [each for each in ranking.scores if ranking.beats(each, name)]
        if not names:
            return Outcome("no_data", say("no_match"))
        condition = say("than", predicate=ranking.predicate, name=name, degree=say("more_degree", word=self.by.word))
        wording = "selected_count" if self.count else "selected"
        text = say(wording, conditions=condition, kind=self.group.kind, count=len(names), values=listed(names))
        return Outcome("answered", text, [str(len(names))] if self.count else names, ranking.about([name, *names]))


def _measures(
    parse: Parse, masked: Sequence[Mention], values: Sequence[Mention], held: Iterable[str], tools: Tools
) -> tuple[float, Measure]:
    """The predicates that the question ranks by, best first."""
    knowledge, degree = tools.knowledge, parse.degree()
    word, direction = degree or ("", "")
    timed = direction in ("earlier", "later")
    measurable = [each for each in held if (_tells_time(each, knowledge) if timed else knowledge.quantities(each))]
    said = parse.playing("predicate")
    if plain := timed and not said and _says_only_when(parse, word):
        # What has a geological age is as old as that, whenever people named or found it.
        measurable = [each for each in measurable if _is_an_age(each, knowledge)] or measurable
    ranked = tools.chooser.rank_measures(parse.sides(masked, values), measurable, said) if degree else []
    predicates = tuple(
        each.predicate for each in ranked[:FALLBACKS] if each is ranked[0] or (each.share > 0.5 and not said)
    )
    share = ranked[0].share if ranked else 0.0
    if plain and ranked and (knowledge.quantities(predicates[0]) or _is_an_age(predicates[0], knowledge)):
        share = max(share, 0.7)
    return share, Measure(predicates, direction, word, bool(said))


def _tells_time(predicate: str, knowledge: Knowledge) -> bool:
    """By a date or an age, or perhaps by leading to a unit of time."""
    if knowledge.dimensions(predicate):
        return knowledge.is_temporal(predicate) and not is_span_of_time(predicate)
    return predicate != IS_A and knowledge.leads_on(predicate)


def _is_an_age(predicate: str, knowledge: Knowledge) -> bool:
    return TIME in knowledge.dimensions(predicate) or predicate in WORDS["ages"]


def _says_only_when(parse: Parse, word: str) -> bool:
    """哪个更早 leaves the event unsaid, so any date will do; 哪个灭绝得更早 does not."""
    return set(content(parse.sides(parse.mentions).replace(word, " "))) <= WORDS["comparing"]


def _plan_compare(parse: Parse, tools: Tools) -> Plans:
    knowledge, mentions = tools.knowledge, parse.playing("subject")
    claim = parse.labels["exceeds"] > parse.labels["compare"]
    pair = parse.mentions[:2]
    is_pair = linking.joined(parse, pair) and not linking.joined(parse, parse.mentions[1:3])
    sentence = says_ahead(parse, pair, knowledge) if is_pair and not claim else None
    names = tuple(dict.fromkeys(linking.entity(mention, knowledge) for mention in (pair if sentence else mentions)))
    if len(names) < 2:
        return
    share, by = _measures(parse, mentions, (), knowledge.shared(names), tools)
    covered = linking.coverage(parse, [*mentions, *parse.playing("predicate")], names, by.predicates, knowledge)
    if sentence and share < 0.5:
        yield 0.8, Passage(sentence[:1], sentence[1:2], text=sentence[2], described=True)
        return
    yield share * covered, Compare(names, by.predicates, by=by, claim=claim)
    yield 1 - share, Refusal(names, text=say("incomparable"))


def _plan_among(parse: Parse, tools: Tools, rivals: Sequence[Mention]) -> Plans:
    knowledge = tools.knowledge
    names = tuple(linking.entity(mention, knowledge) for mention in rivals)
    hint = linking.class_hint(parse)
    class_ = linking.class_of(hint, knowledge)
    held = knowledge.outgoing(names[0]) if names else predicates_among(hint, knowledge, bool)
    places = [each for each in (*parse.playing("value"), *parse.playing("subject")) if each not in rivals]
    share, by = _measures(parse, [*rivals, *([hint] if hint else [])], places, held, tools)
    # 地壳中含量最高 is all said by 地壳丰度.
    limits = [
        each
        for each in places
        if each.text not in WORDS["everywhere"] and not any(each.text in fold(p) for p in by.predicates)
    ]
    weight, group, used = read_group(
        replace(parse, mentions=[m for m in parse.mentions if parse.role(m) != "predicate"]), tools, limits, alone=False
    )
    covered = linking.coverage(
        parse, [*used, *rivals, *places, *parse.playing("predicate")], [class_], by.predicates, knowledge, aside=0.25
    )
    claim = says_first(parse, hint, by.word, knowledge) if hint and by.word and not names else None
    if claim and share * weight * covered < 0.5:
        share, weight, covered, by, group = 0.8, 1.0, 1.0, replace(by, predicates=()), Group(class_)
    if not (class_ or hint or parse.playing("predicate")):  # with neither a class nor a measure, it is a guess
        covered *= 0.25 if len(parse.mentions) > len(rivals) else 0.5
    yield (
        share * weight * covered,
        Among(names, by.predicates, by=by, group=group, count=parse.counts, claim=claim),
    )
    yield 1 - share * weight, Refusal(names, text=say("incomparable"))


def _plan_than(parse: Parse, tools: Tools) -> Plans:
    rivals = parse.playing("subject")
    return _plan_among(parse, tools, rivals) if len(rivals) == 1 and parse.degree() else ()


OPERATORS = (
    Operator({"compare": 1, "exceeds": 1, "superlative": 0.9, "contrast": 0.5, "choice": 0.7}, _plan_compare),
    Operator({"than": 1, "count": 0.99}, _plan_than),
    Operator({"superlative": 1}, lambda parse, tools: _plan_among(parse, tools, ())),
)
