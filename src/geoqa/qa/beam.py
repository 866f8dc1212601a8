"""The beam search over readings: taggings, times the classifier's labels, times the predicates that the graph has."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from geoqa.core import limits
from geoqa.intent.labels import LABELS, MISREAD, OUT_OF_SCOPE, intent_of
from geoqa.qa.operators import OPERATORS
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Operator, Reading, Refusal, Tools, UnreadableError
from geoqa.qa.scope import out_of_scope, refusal_for
from geoqa.qa.wording import say

THRESHOLD = 0.4  # the weight that a reading needs; chosen on the development questions
NAMESAKE = 2.5  # an answer about 黄河 must outweigh one about 黄河鲤鱼 by this much
FAINT = 0.03
_HEARERS = {label: [each for each in OPERATORS if label in each.hears] for label in LABELS}


@dataclass(frozen=True)
class Found:
    reading: Reading
    weight: float
    parse: Parse
    description: Parse | None = None  # beside a refusal: another tagging, by which the question describes a thing


def search(parses: Sequence[Parse], tools: Tools) -> Found:
    weights: dict[Reading, float] = defaultdict(float)
    best_parse: dict[Reading, Parse] = {}

    def add(reading: Reading, weight: float, parse: Parse) -> None:
        weights[reading] += weight
        best_parse.setdefault(reading, parse)

    leading = 0.0
    plain = [parse for parse in parses if len(parse.mentions) <= limits.MENTIONS]
    jobs = [(parse.weight * heard, operator, parse) for parse in plain for operator, heard in _hearing(parse)]
    for bound, operator, parse in sorted(jobs, key=lambda job: -job[0]):
        if bound < FAINT or (leading > 0.75 and bound < leading):
            break
        own = parse.weight * sum(parse.labels[label] for label, share in operator.hears.items() if share == 1)
        try:
            plans = list(operator.plan(parse, tools))
        except UnreadableError as error:
            plans = [(1.0, error.refusal)]
        for weight, reading in plans:
            if isinstance(reading, Refusal):
                add(reading, weight * own, parse)
            else:
                add(reading, weight * bound, parse)
                leading = max(leading, weights[reading])
    for parse in parses:
        add(out_of_scope(), parse.weight * parse.labels[OUT_OF_SCOPE], parse)
        for label, wording in (("unsupported", "unsupported"), ("describe", "no_description")):
            add(Refusal(text=say(wording), mention=label), parse.weight * parse.labels[label], parse)

    ranked = sorted(weights, key=lambda reading: -weights[reading])
    refusals = [reading for reading in ranked if isinstance(reading, Refusal)]
    answer = next((reading for reading in ranked if not isinstance(reading, Refusal)), None)
    # Taggings that find another name than the answer's outvote it: a part of a name is not the name.
    doubt = sum(weights[each] for each in refusals if each.status in ("unknown_entity", "ambiguous"))
    if answer and weights[answer] >= max(THRESHOLD, doubt, NAMESAKE * _longer_names(best_parse[answer], parses)):
        return Found(answer, min(weights[answer], 1.0), best_parse[answer])
    # If that is what held the answer back, the longer name is what is missing.
    outvoted = answer and weights[answer] >= THRESHOLD
    refusal = next((each for each in refusals if outvoted and each.status == "unknown_entity"), refusals[0])
    parse = best_parse[refusal] if weights[refusal] >= FAINT else parses[0]
    reasoned = refusal_for(refusal if weights[refusal] >= FAINT else None, parse, tools)
    label = max(parse.labels, key=parse.labels.__getitem__)
    intent = None if reasoned.status == OUT_OF_SCOPE else intent_of(label)
    descriptions = (each for each in parses if each is not parse and each.weight * each.labels["describe"] > 0.1)
    return Found(replace(reasoned, intent=intent), min(weights[refusal], 1.0), parse, next(descriptions, None))


def _longer_names(chosen: Parse, parses: Sequence[Parse]) -> float:
    """The weight of the view that a subject of the chosen parse only begins a name, which the graph lacks."""
    ends = {each.start: each.end for each in chosen.playing("subject")}
    return chosen.weight * chosen.labels[MISREAD] + sum(
        parse.weight
        for parse in parses
        if any(not each.names and each.end > ends.get(each.start, each.end) for each in parse.playing("subject"))
    )


def _hearing(parse: Parse) -> Iterable[tuple[Operator, float]]:
    """The operators that hear a parse's labels, and how loudly."""
    heard: dict[Operator, float] = defaultdict(float)
    for label, weight in parse.labels.items():
        for operator in _HEARERS[label] if weight > FAINT / 10 else ():
            heard[operator] += weight * operator.hears[label]
    return heard.items()
