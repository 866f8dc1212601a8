"""A question's likeliest taggings, each linked to the graph and classified."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest
from itertools import product
from math import exp

from geoqa.core.stages import lap
from geoqa.core.text import Folded
from geoqa.intent import labels
from geoqa.intent.classifier import Classifier, Masked, Scores
from geoqa.ner.decode import Bounds, Chart
from geoqa.ner.lexicon import PREDICATE, VALUE
from geoqa.ner.tagger import Tagger
from geoqa.qa.advice import advise
from geoqa.qa.knowledge import Knowledge, Meanings
from geoqa.qa.mentions import Mention, link, longest_matches, mask_symbol, span_fact
from geoqa.qa.words import WHICH, WORDS

BEAM = 4
MARGIN = 4.0  # log-odds below the best tagging at which another is dropped
FAINT = 0.04
MISSPELT = 20.0
DIRECTIONS = ("more", "less", "earlier", "later")
_GRADED = re.compile("|".join(sorted(WORDS["grading"], key=len, reverse=True)))


@dataclass(frozen=True, eq=False)
class Parse:
    question: Folded
    weight: float
    mentions: Sequence[Mention]
    labels: Mapping[str, float]
    roles: Sequence[str]  # of each character
    terms: Sequence[Mention]  # every dictionary term in the question, whether or not this tagging uses it

    @property
    def text(self) -> str:
        return self.question.text

    @property
    def unclosed(self) -> str:
        """The text without its closing particles and marks."""
        return self.text.rstrip("?。呢啊呀")

    @property
    def counts(self) -> bool:
        return self.labels["count"] == max(self.labels.values())

    def role(self, mention: Mention) -> str:
        if mention.type == PREDICATE:
            return "predicate"
        role = self.roles[mention.start]
        if role == "none" and mention.is_class and self.text.endswith(WHICH, 0, mention.start):
            return "class"
        return "value" if mention.type == VALUE and role != "description" else role

    def playing(self, role: str) -> list[Mention]:
        return [mention for mention in self.mentions if self.role(mention) == role]

    def between(self, first: Mention, second: Mention) -> str:
        return self.text[first.end : second.start]

    def sides(self, subjects: Collection[Mention], objects: Collection[Mention] = (), end: int | None = None) -> str:
        """The question as the predicate matcher reads it: the two ends of the fact masked, and all else in view."""
        text = self.text[:end]
        for mention in reversed(self.mentions):
            if mention.end <= len(text):
                shown = labels.THING if mention in subjects else labels.VALUE if mention in objects else mention.text
                text = text[: mention.start] + shown + text[mention.end :]
        return text

    def degree(self) -> tuple[str, str] | None:
        """The adjective that the classifier points at, and which way it ranks."""
        marked = [index for index, role in enumerate(self.roles) if role == "degree"]
        # Failing those, what follows 更, 最 or 哪个, or ends the question, outside the names.
        spanned = {index for each in self.mentions if each.names for index in range(each.start, each.end)}
        cued = [len(self.unclosed) - 1, *(match.end() for match in _GRADED.finditer(self.text))]
        for start in reversed([index for index in cued if index not in spanned] + marked):
            for first, last in ((start - 1, start + 1), (start, start + 2), (start, start + 1)):
                word = self.text[max(first, 0) : last]
                for direction in DIRECTIONS:
                    if word in WORDS[direction]:
                        return None if "不" in self.text[max(first - 1, 0) : first] else (word, direction)
        return None


class Parser:
    def __init__(self, tagger: Tagger, classifier: Classifier) -> None:
        self._tagger = tagger
        # Masked, questions about different things are often the same question.
        self._classify = lru_cache(maxsize=4096)(lambda question: classifier.classify([question])[0])

    def parse(self, question: Folded, knowledge: Knowledge, pinned: Mapping[str, str]) -> list[Parse]:
        found = knowledge.scan(question.text)
        words = knowledge.words(found)
        lap("lexicon")
        chart = self._tagger.chart(question.text, words)
        named = longest_matches(bounds for bounds, each in found.items() if each.names or each.aliased or each.terms)
        advise(chart, question, found, named, knowledge)
        segmentations = chart.n_best(BEAM, MARGIN)
        alone = {bounds for each in segmentations[:1] for bounds in each.spans if len(each.spans) == 1}
        options = {
            bounds: [
                (share, link(question, bounds, type_, found.get(bounds, Meanings()), knowledge, pinned))
                for share, type_ in self._types(chart, bounds, found.get(bounds, Meanings()), alone=bounds in alone)
            ]
            for bounds in {bounds for each in segmentations for bounds in each.spans}
        }
        taggings = []
        for each in segmentations:
            partial: list[tuple[float, tuple[Mention, ...]]] = [(exp(each.score - segmentations[0].score), ())]
            for bounds in each.spans:
                grown = [
                    (w * share * _credit(one), (*some, one))
                    for (w, some), (share, one) in product(partial, options[bounds])
                ]
                partial = nlargest(BEAM, grown, key=lambda tagging: tagging[0])
            taggings += partial
        taggings = nlargest(BEAM, taggings, key=lambda tagging: tagging[0])
        taggings = [tagging for tagging in taggings if tagging[0] >= FAINT * taggings[0][0]]
        lap("tagger")
        scores = [self._classify(masked(question.text, mentions)) for _, mentions in taggings]
        lap("classifier")
        weights = [
            weight * (1 - 0.8 * each.labels.get(labels.MISREAD, 0))
            for (weight, _), each in zip(taggings, scores, strict=True)
        ]
        terms = [
            link(question, bounds, "GENT", found[bounds], knowledge, pinned) for bounds in named if found[bounds].terms
        ]
        return [
            Parse(question, weight / sum(weights), mentions, each.labels, _char_roles(each, mentions), terms)
            for weight, (_, mentions), each in zip(weights, taggings, scores, strict=True)
        ]

    def _types(self, chart: Chart, bounds: Bounds, meanings: Meanings, *, alone: bool) -> list[tuple[float, str]]:
        """A span as a thing, a predicate or a value: the tagger's odds, lowered where the lexicon disagrees."""
        shares = dict(zip(self._tagger.types, chart.types(*bounds), strict=True))
        # A user's tagger may have no tag for predicates or values; the lexicon alone then tells.
        predicate, value = (
            shares.pop(PREDICATE, 0.5),
            shares.pop(VALUE, 0.5 * bool(meanings.values or meanings.quantity)),
        )
        thing, type_ = sum(shares.values()), max(shares, key=shares.__getitem__)
        is_thing = bool(meanings.names or meanings.aliased or meanings.types or meanings.terms)
        is_value = bool(meanings.values or meanings.quantity)
        if is_thing and not is_value:
            thing, value = thing + value, 0.0
        elif is_value and not is_thing:
            thing, value = 0.3 * thing, value + 0.3 * thing
        if meanings.predicates and not is_thing:
            thing *= 0.2
        elif is_thing and not meanings.predicates:
            predicate *= 0.3
        if alone and is_thing:  # in 硬度是什么 there is nothing that it could be said of
            thing += 4 * predicate
        total = thing + predicate + value
        odds = [(thing / total, type_), (predicate / total, PREDICATE), (value / total, VALUE)]
        return [option for option in odds if option[0] >= FAINT]


def _credit(mention: Mention) -> float:
    """Characters that sound like a name of the graph are hardly anything else."""
    return MISSPELT if mention.corrected and len(mention.text) > 2 else 1.0


def masked(text: str, mentions: Sequence[Mention]) -> Masked:
    for mention in reversed(mentions):
        text = text[: mention.start] + mask_symbol(mention.text, mention.type, mention.is_class) + text[mention.end :]
    return Masked(text, tuple(span_fact(mention.type, mention.known) for mention in mentions))


def _char_roles(scores: Scores, mentions: Sequence[Mention]) -> list[str]:
    roles = list(scores.roles)
    for mention in mentions:
        roles[mention.start : mention.start + 1] *= mention.end - mention.start
    return roles
