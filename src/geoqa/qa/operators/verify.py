"""Yes-or-no and either-or questions. 否 needs the graph to exclude the claim; its silence is not enough."""

from collections.abc import Sequence
from dataclasses import dataclass

from geoqa.core.quantity import parse_quantity
from geoqa.core.text import fold
from geoqa.kg.model import ALIAS, DEFINITION, IS_A, Fact
from geoqa.qa import linking
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.mentions import Mention
from geoqa.qa.operators.conditions import Condition, read_condition
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Operator, Outcome, Plans, Reading, Refusal, Tools
from geoqa.qa.wording import say, statements
from geoqa.qa.words import WORDS


@dataclass(frozen=True)
class Finding:
    holds: bool | None
    facts: Sequence[Fact] = ()
    note: str = ""


async def check(name: str, claim: Condition, tools: Tools) -> Finding:
    knowledge = tools.knowledge
    if claim.entity == name and claim.predicates[:1] in ((IS_A,), (ALIAS,)):
        return Finding(True, await tools.graph.outgoing([name], [ALIAS]))
    if claim.entity and claim.predicates == (IS_A,):
        return await _check_class(name, claim.entity, tools)
    facts = await tools.graph.outgoing([name], claim.predicates)
    findings = []
    for predicate in claim.predicates:
        finding = await _check_value(
            name, predicate, [fact for fact in facts if fact.predicate == predicate], claim, tools
        )
        if finding.holds:
            return finding
        if finding.holds is False and (not claim.unsaid or _is_its_kind(predicate, claim, knowledge)):
            findings.append(finding)
    # Unsaid, it is denied only if every predicate that could have the value denies it.
    possible = [each for each in claim.predicates if not claim.unsaid or _is_its_kind(each, claim, knowledge)]
    if findings and len(findings) == len(possible):
        return Finding(False, [fact for finding in findings for fact in finding.facts])
    return Finding(None, [fact for fact in facts if fact.predicate in possible])


def _is_its_kind(predicate: str, claim: Condition, knowledge: Knowledge) -> bool:
    """Whether the claimed value is one that this predicate takes, of some other entity."""
    if asked := claim.quantity(predicate):
        return asked.dimension in knowledge.dimensions(predicate)
    return predicate in knowledge.incoming(claim.entity) or any(
        predicate in knowledge.holding(value) for value in claim.spellings(predicate, knowledge)
    )


async def _check_value(name: str, predicate: str, facts: list[Fact], claim: Condition, tools: Tools) -> Finding:
    knowledge = tools.knowledge
    spellings = {claim.entity, *claim.spellings(predicate, knowledge)}
    if same := [
        f
        for f in facts
        if f.object in spellings or fold(f.object) == claim.text or knowledge.is_a(f.object, claim.entity)
    ]:
        return Finding(True, same)
    if asked := claim.quantity(predicate):
        if claim.unsaid and not _is_its_kind(predicate, claim, knowledge):
            return Finding(None)
        verdicts = {asked.admits(number) if (number := parse_quantity(f.object, predicate)) else None for f in facts}
        return Finding(verdicts.pop() if len(verdicts) == 1 else None, facts)
    chain = [fact for fact in facts if fact.relation]
    within = sorted((WORDS["transitive"] - {IS_A}) & set(knowledge.predicates))
    if claim.entity and (predicate in WORDS["transitive"] or predicate not in knowledge.outgoing(claim.entity)):
        for fact in list(chain):
            steps = await tools.graph.ancestors(fact.object, within)
            if reached := [index for index, step in enumerate(steps) if step.object == claim.entity]:
                return Finding(True, [fact, *steps[: reached[0] + 1]])
            chain += steps
    if len(facts) != 1 or not knowledge.single_valued(predicate):
        return Finding(None, facts)
    (fact,) = facts
    if fact.relation:
        # Another place or time excludes this one, unless the claimed one lies inside it or overlaps it.
        above = {step.object for step in await tools.graph.ancestors(claim.entity, within)} if claim.entity else set()
        peers = any(set(knowledge.parents(claim.entity)) & set(knowledge.parents(step.object)) for step in chain)
        classed = bool(knowledge.parents(claim.entity) and knowledge.parents(fact.object))
        inside = fact.object in above or knowledge.is_a(claim.entity, fact.object)
        return Finding(False if claim.entity and not inside and (peers or not classed) else None, facts)
    stored = fold(fact.object)
    # A value that is not in use, or is only worded differently (红色, 砖红色), contradicts nothing.
    distinct = (_is_its_kind(predicate, claim, knowledge) or (claim.text.isascii() and stored.isascii())) and bool(
        knowledge.holding(fact.object)
    )
    reworded = (
        (claim.text in stored or stored in claim.text)
        and not stored.isascii()
        and stored.strip("不无非半") != claim.text.strip("不无非半")
    )
    return Finding(False if distinct and not reworded else None, facts)


async def _check_class(name: str, class_: str, tools: Tools) -> Finding:
    knowledge = tools.knowledge
    facts = await tools.graph.ancestors(name, [IS_A])
    if knowledge.is_a(name, class_):
        return Finding(
            True, [fact for fact in facts if fact.object == class_ or class_ in knowledge.ancestors(fact.object)]
        )
    direct = [fact for fact in facts if fact.subject == name]
    branch = knowledge.other_branch(name, class_)
    linked = branch and any(class_ in (fact.subject, fact.object) for fact in await tools.graph.around(name))
    if not branch or linked or class_ in knowledge.definition(name):
        return Finding(None, direct)
    path = [fact for fact in facts if fact.object == branch or branch in knowledge.ancestors(fact.object)]
    return Finding(False, path, say("other_branch", name=name, branch=branch, kind=class_))


@dataclass(frozen=True)
class Verify(Reading):
    claims: tuple[Condition, ...] = ()

    async def run(self, tools: Tools) -> Outcome:
        findings = [await check(name, claim, tools) for name in self.subjects for claim in self.claims]
        denied = [finding for finding in findings if finding.holds is False]
        facts = [fact for finding in denied or findings for fact in finding.facts]
        if denied:
            return Outcome("answered", say("no") + (denied[0].note or statements(facts)), ["否"], facts)
        if all(finding.holds for finding in findings):
            return Outcome("answered", say("yes") + statements(facts), ["是"], facts)
        return Outcome("no_data", say("undecided") + statements(facts), facts=facts)


@dataclass(frozen=True)
class EitherOr(Reading):
    options: tuple[Condition, ...] = ()

    async def run(self, tools: Tools) -> Outcome:
        findings = [await check(self.subjects[0], option, tools) for option in self.options]
        true = [(option, finding) for option, finding in zip(self.options, findings, strict=True) if finding.holds]
        if true:
            facts = [fact for _, finding in true for fact in finding.facts]
            values = [option.entity or finding.facts[0].object for option, finding in true]
            return Outcome("answered", statements(facts), values, facts)
        facts = [fact for finding in findings for fact in finding.facts if fact.subject == self.subjects[0]]
        if len({fact.predicate for fact in facts}) == 1 and all(finding.holds is False for finding in findings):
            return Outcome("answered", statements(list(dict.fromkeys(facts))), [fact.object for fact in facts], facts)
        return Outcome("no_data", say("undecided"))


def _read_claims(
    parse: Parse, tools: Tools, *, options: bool
) -> tuple[float, tuple[str, ...], tuple[Condition, ...]] | None:
    knowledge, named = tools.knowledge, linking.subjects(parse)
    together = not options and linking.joined(parse, named) and len(named) < len(parse.mentions)
    subjects = named if together else named[:1]
    others = [
        each for each in parse.mentions if each not in subjects and parse.role(each) in ("value", "class", "subject")
    ]
    if not subjects or not others:
        return None
    names = tuple(linking.entity(mention, knowledge) for mention in subjects)
    name = names[0]
    values = others if options else [each for each in others if parse.role(each) != "class"] or others
    held = [each for each in knowledge.outgoing(name) if each != DEFINITION]
    if options and not parse.playing("predicate") and any(knowledge.is_a(name, c) for m in others for c in m.names):
        return 1.0, names, tuple(Condition((IS_A,), each.text, linking.class_of(each, knowledge)) for each in others)
    weight, claims = 1.0, []
    for mention in others:
        if mention not in values:
            if (class_ := linking.class_of(mention, knowledge)) and not all(
                knowledge.is_a(each, class_) for each in names
            ):
                claims.append(Condition((IS_A,), mention.text, class_))
            continue
        share, claim = _read_claim(mention, name, parse, subjects, values, held, tools)
        weight = min(weight, share)
        claims.append(claim)
    return weight, names, tuple(claims)


def _read_claim(
    mention: Mention,
    name: str,
    parse: Parse,
    subjects: list[Mention],
    values: list[Mention],
    held: list[str],
    tools: Tools,
) -> tuple[float, Condition]:
    knowledge, said = tools.knowledge, parse.playing("predicate")
    if mention.names == (name,):
        return 1.0, Condition((ALIAS,), mention.text, name)
    share, claim = read_condition(mention, parse, subjects, values, held, tools, alone=True)
    if mention.is_thing and not mention.values and not mention.names and (claim.unsaid or claim.predicates == (IS_A,)):
        linking.entity(mention, knowledge)
    as_class = claim.predicates == (IS_A,) or (not said and share < 0.5 and parse.role(mention) == "class")
    if as_class or (claim.unsaid and mention.is_class and knowledge.is_a(name, claim.entity)):
        # 石英是三方晶系吗 and 寒武纪属于古生代吗 sound like questions of class, and are not.
        others = [
            each
            for each in held
            if each != IS_A
            and (each in WORDS["transitive"] or not knowledge.leads_on(each))
            and _is_its_kind(each, claim, knowledge)
        ]
        if others and not knowledge.is_a(name, claim.entity):
            return max(share, 0.8), Condition(tuple(others), claim.text, claim.entity, True)
        return max(share, 0.8), Condition((IS_A,), claim.text, claim.entity)
    return share, claim


def _plan_verify(parse: Parse, tools: Tools) -> Plans:
    if read := _read_claims(parse, tools, options=False):
        weight, names, claims = read
        yield weight, Verify(names, claims=claims)
        yield 1 - weight, Refusal(names, text=say("undecided"))


def _plan_choice(parse: Parse, tools: Tools) -> Plans:
    if read := _read_claims(parse, tools, options=True):
        weight, names, options = read
        # A true option is its own evidence, unless the question names a predicate that the entity lacks.
        yield weight if parse.playing("predicate") else max(weight, 0.8), EitherOr(names, options=options)
        yield 1 - weight, Refusal(names, text=say("undecided"))


OPERATORS = (Operator({"verify": 1}, _plan_verify), Operator({"choice": 1}, _plan_choice))
