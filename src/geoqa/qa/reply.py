"""What `/ask` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, log

from geoqa.core import limits
from geoqa.kg.model import STARTER, Query
from geoqa.ner.lexicon import PREDICATE, VALUE
from geoqa.qa.beam import Found
from geoqa.qa.dialogue import Context
from geoqa.qa.mentions import Mention
from geoqa.qa.reading import Outcome, Status, Tools
from geoqa.qa.suggestions import suggest
from geoqa.qa.wording import say

# Platt scaling of the beam's weight, (slope, intercept), fitted by benchmarks/answers.py.
ANSWER_SCALE, REFUSAL_SCALE = (0.97, 0.56), (0.91, -0.09)


@dataclass(frozen=True, slots=True)
class Entity:
    text: str
    start: int
    end: int
    type: str
    name: str | None


@dataclass(frozen=True, slots=True)
class Evidence:
    subject: str
    predicate: str
    object: str
    source: str
    citation: str


@dataclass(frozen=True, slots=True)
class Reply:
    status: Status
    answer: str
    values: Sequence[str]
    intent: str | None
    confidence: float
    entities: Sequence[Entity]
    facts: Sequence[Evidence]
    queries: Sequence[Query]
    suggestions: Sequence[str]
    truncated: bool
    context: Context | None


def compose(as_sent: Found, found: Found, outcome: Outcome, context: Context | None, tools: Tools) -> Reply:
    """`found` differs from `as_sent` where a follow-up was rewritten."""
    values, facts = list(dict.fromkeys(outcome.values)), list(dict.fromkeys(outcome.facts))
    corrections = [
        say("corrected", typed=each.typed, name=each.names[0]) for each in found.parse.mentions if each.corrected
    ]
    notice = say("starter") if tools.graph.catalog.bundled_starter and any(f.source == STARTER for f in facts) else ""
    return Reply(
        outcome.status,
        "".join(corrections if outcome.status != "out_of_scope" else []) + outcome.text + notice,
        values[: limits.VALUES],
        found.reading.intent,
        _confidence(found.weight, outcome.status),
        _entities(as_sent, found.reading.predicates),
        [
            Evidence(each.subject, each.predicate, each.object, each.source, each.citation)
            for each in facts[: 2 * limits.VALUES]
        ],
        tools.graph.queries,
        suggest(found.reading, context, tools.knowledge),
        len(values) > limits.VALUES or (tools.graph.truncated and bool(values)),
        context,
    )


def log_odds(weight: float) -> float:
    return log((weight + 0.01) / (1.01 - weight))


def _confidence(weight: float, status: Status) -> float:
    slope, intercept = ANSWER_SCALE if status == "answered" else REFUSAL_SCALE
    return round(1 / (1 + exp(-slope * log_odds(weight) - intercept)), 3)


def _entities(found: Found, predicates: Sequence[str]) -> list[Entity]:
    parse = found.parse
    spans = [each for each in parse.mentions if each.type != VALUE or each.names]
    for term in parse.terms:
        # A term stands unless a longer name covers it, or the reading has used its characters otherwise.
        overlapping = [each for each in spans if each.start < term.end and term.start < each.end]
        used = any(
            set(each.names) & set(found.reading.subjects) or (each.type == PREDICATE and predicates)
            for each in overlapping
        )
        if not used and not any(
            each.is_thing and each.known and len(each.text) >= len(term.text) for each in overlapping
        ):
            spans = [
                each for each in spans if each not in overlapping or (each.is_thing and len(each.text) > len(term.text))
            ]
            spans += [term] if not set(spans) & set(overlapping) else []
    return [
        Entity(
            each.typed,
            *parse.question.offsets(each.start, each.end),
            each.type.replace(VALUE, "GSCI"),
            _name(each, predicates),
        )
        for each in sorted(spans, key=lambda mention: mention.start)
    ]


def _name(mention: Mention, predicates: Sequence[str]) -> str | None:
    names = (mention.predicates or predicates) if mention.type == PREDICATE else mention.names
    return names[0] if len(names) == 1 else None
