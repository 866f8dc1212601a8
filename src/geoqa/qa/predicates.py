"""Which of the predicates at hand a question asks for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp

from geoqa.intent.labels import THING, VALUE
from geoqa.intent.matcher import Matcher
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.mentions import Mention
from geoqa.qa.search import content

SPELT_OUT = 2.0  # log-odds added where the tagger found the very name in the question
CERTAIN = 8.0
MOST_CANDIDATES = 200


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
        predicates = list(dict.fromkeys(candidates))
        if len(said) == 1 and len(named := [each for each in said[0].predicates if each in predicates]) == 1:
            around = question.replace(said[0].text, " ")
            if (
                VALUE not in around
                and around.count(THING) == 1
                and not content(around)
                and question.find(THING) < question.find(said[0].text)
            ):
                return [Choice(named[0], CERTAIN)]  # the question says nothing but the predicate's name
        if len(predicates) > MOST_CANDIDATES:
            predicates.sort(key=lambda predicate: -len(set(question) & set("".join(self._knowledge.forms(predicate)))))
        pairs = [(each, form) for each in predicates[:MOST_CANDIDATES] for form in self._knowledge.forms(each)]
        if not pairs:
            return []
        spelt = {predicate for mention in said for predicate in mention.predicates}
        best: dict[str, float] = {}
        for (predicate, form), odds in zip(
            pairs, self._matcher.match(question, tuple(form for _, form in pairs)), strict=True
        ):
            if predicate in spelt:
                odds += SPELT_OUT
            if form in question and form != self._knowledge.forms(predicate)[0]:
                odds = max(odds, SPELT_OUT)  # an admin's synonym holds, whatever the model makes of it
            best[predicate] = max(odds, best.get(predicate, odds))
        return sorted((Choice(*pair) for pair in best.items()), key=lambda choice: -choice.odds)
