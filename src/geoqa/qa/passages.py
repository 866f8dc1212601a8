"""Answers that stand in the graph's prose, for questions that no predicate answers.

Either the question describes an entity, and the answer is the entity whose prose says so; or it asks for a detail, and
the answer is the sentence that has it. A small trained judge decides whether any passage does.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, pairwise
from math import inf, log1p
from pathlib import Path

import numpy as np

from geoqa.core.models import Floats, Model
from geoqa.core.quantity import parse_quantity
from geoqa.core.text import fold
from geoqa.intent.content import blanked, content
from geoqa.intent.labels import MISREAD, OUT_OF_SCOPE
from geoqa.intent.vectors import shipped_vectors
from geoqa.kg.model import DEFINITION
from geoqa.qa import linking
from geoqa.qa.beam import Found
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.mentions import Mention
from geoqa.qa.operators.attribute import Attribute
from geoqa.qa.operators.entity import Ancestry, Link
from geoqa.qa.operators.passage import Passage
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Outcome, Tools
from geoqa.qa.search import INDEXED_CHARS, PassageIndex
from geoqa.qa.wording import say
from geoqa.qa.words import WORDS, asks

THRESHOLD = 0.6  # chosen on the development questions
SURE = 0.55  # an operator's answer with this weight stands; below it, a likelier passage wins
CANDIDATES = 5
FAINT = 0.2  # the share of the question that a stranger's passage must hold to be judged
# A sentence is no answer to a yes-or-no question, nor to one that compares or chains.
_HEARD = ("End2Rel", "describe", "type", "reverse", "superlative", "members", "count", "definition", "choice")
_ASKED = ("why", "number", "where", "when", "who", "name", "which")
_SCOPE = re.compile(say("pattern:scope"))
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_TOLD = ("why", "number", "where", "when")


class PassageJudge:
    def __init__(self, folder: Path) -> None:
        self._model = Model(folder, "passages")

    def best(self, parse: Parse, tools: Tools) -> Found | None:
        readings, features = candidates(parse, tools)
        if not readings:
            return None
        shares = (1 + np.tanh(self._model.run({"features": features})[0] / 2)) / 2
        best = int(shares.argmax())
        return Found(readings[best], float(shares[best]), parse) if shares[best] >= THRESHOLD else None


def leaves_open(found: Found, outcome: Outcome) -> bool:
    """Whether a passage may do better. It never overrules what was counted or ranked."""
    if outcome.status == "answered":
        return found.weight < SURE and isinstance(found.reading, Attribute | Ancestry | Link)
    return outcome.status != "ambiguous"


def candidates(parse: Parse, tools: Tools) -> tuple[list[Passage], Floats]:
    """The passages worth judging, and a row of features for each."""
    judged: list[tuple[Passage, list[float]]] = []
    closed = asks(parse.text, "whether") and not asks(parse.text, "what", *_ASKED)
    bounded = any((each := parse_quantity(m.text)) and each.high - each.low == inf for m in parse.playing("value"))
    heard = parse.labels[MISREAD] < 0.3 and sum(parse.labels[label] for label in _HEARD) > 0.4
    if heard and not closed and not bounded:
        named = [mention for mention in parse.mentions if len(mention.names) == 1 and mention.is_thing]
        subjects = sorted(named, key=lambda mention: parse.role(mention) != "subject")[:2]
        for subject in (None, *subjects):
            search = _Search(parse, subject, tools)
            judged += [each for index in tools.knowledge.passage_indexes() for each in search.within(index)]
    return [reading for reading, _ in judged], np.array([row for _, row in judged], np.float32)


@dataclass(frozen=True, slots=True)
class _Sentence:
    body: str  # folded
    text: str  # the body, after its subject and predicate
    vectors: Floats  # of its words
    tells: tuple[bool, ...]


@lru_cache(maxsize=4096)
def _sentence(name: str, predicate: str, stored: str) -> _Sentence:
    body = fold(stored[:INDEXED_CHARS])
    text = f"{fold(name)} {fold(predicate)} {body}"
    return _Sentence(body, text, _vectors(content(text)), tuple(_tells(body, kind) for kind in _TOLD))


def _tells(text: str, kind: str) -> bool:
    return any(word in text for word in WORDS[f"tells_{kind}"])


def _names(text: str, mention: Mention) -> bool:
    return mention.text in text or any(fold(name) in text for name in mention.names)


def _begun_with(text: str, knowledge: Knowledge) -> list[str]:
    """What is said of 玄武岩 is no answer about 玄武岩纤维."""
    return [name for end in range(2, len(text)) for name in knowledge.spelt(text[:end], "names")]


def _vectors(words: Sequence[str]) -> Floats:
    vectors = shipped_vectors()
    return vectors.look_up(np.array([vectors.rows.get(word, 0) for word in words] or [0]))


class _Search:
    """Among one named entity's passages; or, with no `subject`, among those of all the others."""

    def __init__(self, parse: Parse, subject: Mention | None, tools: Tools) -> None:
        self._parse, self._subject, self._tools, self._knowledge = parse, subject, tools, tools.knowledge
        self._hint = hint = linking.class_hint(parse, [subject] if subject else [])
        self._class = linking.class_of(hint, tools.knowledge)
        self._others = [each for each in parse.mentions if each.is_thing and each not in (subject, hint)]
        # A sentence must name what the question is about, whether or not the graph has that as an entity.
        describes = parse.labels["describe"] >= 0.3
        self._topics = [
            each
            for each in self._others
            if (each.names and len(each.text) > 2 if describes else parse.role(each) == "subject")
            or (each.names and parse.role(each) == "value")
        ]
        text = parse.text
        for mention in filter(None, (subject, hint)):
            text = text[: mention.start] + " " * (mention.end - mention.start) + text[mention.end :]
        self._text, self._words = blanked(text), content(text)
        self._numbers = set(_NUMBER.findall(text))

    def within(self, index: PassageIndex) -> Iterator[tuple[Passage, list[float]]]:
        shared, total = index.match(self._text)
        both, whole = shared.sum(0), float(total.sum()) + 1e-3
        if not (found := self._shortlist(index, both / whole)):
            return
        parse, subject = self._parse, self._subject
        asked = parse.sides([subject] if subject else [self._hint] if self._hint else [])
        ranked = self._tools.chooser.rank(asked, [index.passages[row][1] for row in found])
        odds = {choice.predicate: choice.odds for choice in ranked}
        question, words = self._of_question(whole), _vectors(self._words)
        rarity = np.array([index.rarity(word) for word in self._words] or [1.0], np.float32)
        for row in found:
            name, predicate, stored = index.passages[row]
            sentence = _sentence(name, predicate, stored)
            alike = np.maximum(
                (words @ sentence.vectors.T).max(1), [word in sentence.text for word in self._words] or 0
            )
            # For a description, the rivals are other entities; for a detail, the entity's other passages.
            rivals = (each for each in found if each != row and (subject or index.passages[each][0] != name))
            lead = both[row] - max((both[each] for each in rivals), default=0)
            features = [
                *question,
                *(shared[:, row] / (total + 1e-3)),
                log1p(both[row]),
                log1p(max(whole - both[row], 0)),
                both[row] / (index.sizes[row] + 1e-3),
                lead / whole,
                np.tanh(lead / 2),
                shared[0, index.rows[name]].max() / (total[0] + 1e-3),
                alike @ rarity / rarity.sum(),
                ((1 - alike) * rarity).max(),
                log1p((1 - alike.clip(max=1)) @ rarity),
                odds[predicate] / 4,
                (odds[predicate] - ranked[0].odds) / 4,
                predicate == DEFINITION,
                *self._of_sentence(name, sentence),
            ]
            if self._tells_enough(sentence, odds[predicate]):
                yield Passage((name,), (predicate,), "End2Rel", stored), [0.0, *features]
            if not subject and (all(each.names for each in self._topics) or self._is_spelt_out(name, sentence)):
                yield Passage((name,), (predicate,), "definition", stored, described=True), [1.0, *features]

    def _shortlist(self, index: PassageIndex, shares: Floats) -> list[int]:
        if self._subject:
            rows = sorted(index.rows.get(self._subject.names[0], ()), key=lambda row: -shares[row])
        else:
            named = {name for mention in self._others for name in mention.names}
            near = np.flatnonzero(shares >= max(FAINT, shares.max(initial=0) - 0.3))
            rows = near[np.argsort(-shares[near], kind="stable")[: 8 * CANDIDATES]].tolist()
            named |= {name for each in self._topics for name in _begun_with(each.text, self._knowledge)}
            rows = [row for row in rows if index.passages[row][0] not in named]
            rows.sort(key=lambda row: -shares[row] - 0.2 * self._fits(index.passages[row][0]))
        return list(islice((row for row in rows if self._admits(*index.passages[row])), CANDIDATES))

    def _admits(self, name: str, predicate: str, stored: str) -> bool:
        if stored in self._knowledge.quantities(predicate):  # 约6300 km is no sentence, and the operators have read it
            return False
        text = (sentence := _sentence(name, predicate, stored)).text
        if not all(_names(text, each) for each in self._topics) or not self._numbers <= set(_NUMBER.findall(text)):
            return False
        if not self._subject and not any(first + second in sentence.body for first, second in pairwise(self._text)):
            return False  # only its name or its predicate is like the question
        if self._parse.labels["superlative"] < 0.5:
            return True
        if not (scopes := _SCOPE.findall(text)):
            return False
        # The highest peak of one range is not the highest peak.
        knowledge, asked = self._knowledge, {each for mention in self._parse.mentions for each in mention.names}
        return not any(
            place not in asked and fold(place) not in WORDS["everywhere"] and knowledge.is_place(place)
            for scope in scopes
            for meanings in knowledge.scan(scope).values()
            for place in meanings.names
        )

    def _tells_enough(self, sentence: _Sentence, odds: float) -> bool:
        """For the sentence itself to be the answer. One that is only on the same topic is not."""
        parse = self._parse
        needed = self._words if len(self._words) <= 2 else [each.text for each in parse.playing("predicate")]
        needed = [] if odds > 0 else needed
        if asks(parse.text, "number"):  # the number must be of what is asked, so in the same clause
            clauses = re.split("[,;。]", sentence.body)
            return any(_tells(each, "number") and all(word in each for word in needed) for each in clauses)
        return all(word in sentence.text for word in needed)

    def _is_spelt_out(self, name: str, sentence: _Sentence) -> bool:
        """谁创立了地质力学 is answered by 创立地质力学的学者, though the graph lacks 地质力学."""
        wanted = self._fits(name) or asks(self._parse.text, "who")
        return wanted and all(word in sentence.body for word in self._words)

    def _fits(self, name: str) -> bool:
        hint, knowledge = self._hint, self._knowledge
        return bool(hint and (knowledge.is_a(name, self._class) or linking.resembles(name, hint.text, knowledge)))

    def _of_question(self, weight: float) -> list[float]:
        parse, subject = self._parse, self._subject
        return [
            subject is None,
            bool(subject and parse.role(subject) == "subject"),
            bool(self._hint),
            bool(self._class),
            log1p(weight),
            len(self._others),
            sum(parse.role(each) == "subject" for each in self._others),
            len(parse.playing("predicate")),
            any(not each.known for each in parse.playing("subject")),
            *(parse.labels[label] for label in (*_HEARD, OUT_OF_SCOPE)),
            *(asks(parse.text, kind) for kind in _ASKED),
        ]

    def _of_sentence(self, name: str, sentence: _Sentence) -> list[float]:
        hint, text, folded = self._hint, sentence.text, fold(name)
        runs = [run for part in self._text.split() for run in zip(part, part[1:], part[2:], strict=False)]
        members = self._knowledge.members(self._class)[:400] if self._class else ()
        held = [_names(text, each) for each in self._others]
        return [
            log1p(len(text)) - 3,
            sum("".join(run) in text for run in runs) / (len(runs) + 1),
            sum(held) / max(len(held), 1),
            not all(held),
            sum(char in self._text for char in folded) / len(folded),
            self._fits(name),
            bool(hint and name in hint.names),
            bool(hint and hint.text in text),
            bool(hint and hint.text[-1] in text),
            any(member in text and member != name for member in members),
            log1p(len(self._knowledge.outgoing(name))) - 2,
            *(asks(self._parse.text, kind) * (2 * told - 1) for kind, told in zip(_TOLD, sentence.tells, strict=True)),
        ]
