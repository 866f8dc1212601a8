"""Which of the predicates at hand a question asks for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp

from geoqa.core.quantity import BARE, DATE, DIMENSIONS, TIME, find_quantities, parse_quantity
from geoqa.intent.content import content
from geoqa.intent.labels import THING, VALUE
from geoqa.intent.matcher import Matcher
from geoqa.kg.model import IS_A
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.mentions import Mention
from geoqa.qa.parse import DIRECTIONS
from geoqa.qa.words import WORDS, excludes

SPELT_OUT = 2.0  # log-odds added where the tagger found the very name in the question
STAND_IN = 0.8  # taken off the others: the graph has the named one, so it tells the two apart
CERTAIN = 8.0
RIGHT_KIND, WRONG_KIND = 1.0, -2.0
UNCONTESTED, FULL_LEAD = 1.2, 3.0
MOST_CANDIDATES = 200
_MEASURES = {word: kind for kind in ("length", "mass", TIME) for word in WORDS[f"measures_{kind}"]}
_MEASURE = re.compile("|".join(sorted(_MEASURES, key=len, reverse=True)))
_ALIKE = ({DATE, TIME}, {"angle", "temperature"}, {"mass", "output"}, {"volume", "flow"}, {"length", "speed"})
_GRADING = WORDS["comparing"].union(WORDS["listing"], *(WORDS[each] for each in DIRECTIONS))


@dataclass(frozen=True, slots=True)
class Choice:
    predicate: str
    odds: float

    @property
    def share(self) -> float:
        return 1 / (1 + exp(min(-self.odds, 50)))


class PredicateChooser:
    def __init__(self, matcher: Matcher, knowledge: Knowledge) -> None:
        self._matcher, self._knowledge = matcher, knowledge

    def rank(self, question: str, candidates: Iterable[str], said: Sequence[Mention] = ()) -> list[Choice]:
        """Best first. `question` is from `Parse.sides`, and `said` are its mentions of predicates."""
        knowledge, predicates = self._knowledge, list(dict.fromkeys(candidates))
        spelt = {predicate for mention in said for predicate in mention.predicates}
        if len(said) == 1 and len(named := spelt.intersection(predicates)) == 1 and _only_names(said[0], question):
            return [Choice(named.pop(), CERTAIN)]
        if len(predicates) > MOST_CANDIDATES:
            predicates.sort(key=lambda predicate: -len(set(question) & set("".join(knowledge.forms(predicate)))))
        pairs = [(each, form) for each in predicates[:MOST_CANDIDATES] for form in knowledge.forms(each)]
        if not pairs:
            return []
        stand_in = STAND_IN if spelt else 2 * SPELT_OUT  # in 河流的侵蚀作用分哪几种, 河流's own 种类 is no answer
        spelt = spelt or _spelt_in_place(question, said, pairs)
        best: dict[str, float] = {}
        wanted = _dimensions_asked(question)
        for (predicate, form), odds in zip(
            pairs, self._matcher.match(question, tuple(form for _, form in pairs)), strict=True
        ):
            if predicate in spelt:
                odds += SPELT_OUT
            elif excludes(question, form):
                odds -= CERTAIN
            elif spelt and not any(mention.text in form for mention in said):
                odds -= stand_in
            odds += _fit_of_values(predicate, wanted, knowledge)
            if form in question and form != knowledge.forms(predicate)[0]:
                odds = max(odds, SPELT_OUT)  # an admin's synonym holds, whatever the model makes of it
            best[predicate] = max(odds, best.get(predicate, odds))
        first, *others = sorted((Choice(*pair) for pair in best.items()), key=lambda choice: -choice.odds)
        # The judge sees one predicate at a time. One that stands far ahead of the rest is likelier than it says.
        lead = min(first.odds - others[0].odds, FULL_LEAD) / FULL_LEAD if others and not said else 0.0
        return [Choice(first.predicate, first.odds + UNCONTESTED * lead), *others]

    def rank_measures(self, question: str, candidates: Sequence[str], said: Sequence[Mention] = ()) -> list[Choice]:
        """Among predicates known to hold the right kind of value, part of a name is enough: 投产 for 投产时间."""
        ranked = self.rank(question, candidates, said)
        words = (word for word in content(question) if not {word, word[1:]} & _GRADING)
        part = said[0].text if len(said) == 1 else "".join(words)
        named = [each for each in ranked if len(part) > 1 and part in self._knowledge.forms(each.predicate)[0]]
        if len(named) != 1 or named[0].odds < -CERTAIN or ranked[0].odds > SPELT_OUT:
            return ranked
        return [Choice(named[0].predicate, SPELT_OUT), *(each for each in ranked if each is not named[0])]


def _dimensions_asked(question: str) -> set[str]:
    """多深 and 多少米 ask for a length."""
    numbered = re.sub("多少|几", "1", question)
    stated = (parse_quantity(numbered[slice(*bounds)]) for bounds in find_quantities(numbered) if numbered != question)
    asked = {each.dimension for each in stated if each} - {BARE, "pieces"}
    asked |= {_MEASURES[word] for word in _MEASURE.findall(question)}
    return asked.union(*(each for each in _ALIKE if each & asked))


def _fit_of_values(predicate: str, wanted: set[str], knowledge: Knowledge) -> float:
    """In log-odds: whether the predicate's values are of the dimension that is asked for."""
    if not wanted:
        return 0.0
    held = knowledge.dimensions(predicate).keys()
    if held & wanted:
        return RIGHT_KIND
    is_other = held and held <= DIMENSIONS
    return WRONG_KIND if is_other or (TIME not in wanted and knowledge.leads_on(predicate) and not held) else 0.0


def _spelt_in_place(question: str, said: Sequence[Mention], forms: Sequence[tuple[str, str]]) -> set[str]:
    """The longest name that the tagger missed straight after the subject, or that it found behind 平均."""
    after = question.partition(THING)[2].removeprefix("的")
    heads = [mention.text[2:] for mention in said if mention.text[:2] in WORDS["mean"]]
    found = [each for each, form in forms if len(form) > 1 and (form in heads if said else after.startswith(form))]
    return set(sorted(set(found) - {IS_A}, key=len)[-1:])


def _only_names(predicate: Mention, question: str) -> bool:
    """Whether the question is one subject, then the predicate, and otherwise says nothing."""
    before, _, after = question.partition(predicate.text)
    return (
        before.count(THING) == 1
        and not {THING, VALUE} & set(after)
        and VALUE not in before
        and not content(f"{before} {after}")
    )
