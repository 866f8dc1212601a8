"""Answers that stand in the graph's prose, for questions that no predicate answers.

Either the question describes an entity, and the answer is the entity whose prose says so; or it asks for a detail of
a named entity, and the answer is the sentence that has it. A small trained judge decides whether any passage does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log1p
from pathlib import Path

import numpy as np

from geoqa.core.models import Floats, Model
from geoqa.core.text import fold
from geoqa.intent.labels import OUT_OF_SCOPE
from geoqa.intent.vectors import shipped_vectors
from geoqa.kg.model import DEFINITION
from geoqa.qa import linking
from geoqa.qa.beam import Found
from geoqa.qa.mentions import Mention
from geoqa.qa.parse import Parse
from geoqa.qa.reading import Outcome, Reading, Tools
from geoqa.qa.search import INDEXED_CHARS, PassageIndex, searched
from geoqa.qa.wording import say, statements
from geoqa.qa.words import WORDS

THRESHOLD = 0.6  # chosen on the development questions
CANDIDATES = 6
# A sentence is no answer to a yes-or-no question, nor to one that compares.
_HEARD = ("End2Rel", "describe", "type", "reverse", "superlative", "members", "chain", "count", "definition")


@dataclass(frozen=True)
class Passage(Reading):
    text: str = ""
    described: bool = False

    async def run(self, tools: Tools) -> Outcome:
        facts = [
            fact for fact in await tools.graph.outgoing(self.subjects, self.predicates) if fact.object == self.text
        ]
        if self.described:
            return Outcome(
                "answered", say("described", name=self.subjects[0]) + statements(facts), self.subjects, facts
            )
        return Outcome("answered", statements(facts), [self.text], facts)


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


def candidates(parse: Parse, tools: Tools) -> tuple[list[Passage], Floats]:
    """The passages worth judging, and a row of features for each."""
    readings: list[Passage] = []
    rows: list[list[float]] = []
    if sum(parse.labels[label] for label in _HEARD) > 0.4:
        named = [mention for mention in parse.mentions if len(mention.names) == 1 and mention.is_thing]
        subjects = sorted(named, key=lambda mention: parse.role(mention) != "subject")[:2]
        # Nothing is said of a name that the graph lacks, however many passages have it.
        unknown = any(not each.names for each in parse.playing("subject")) and parse.labels["describe"] < 0.3
        for index in tools.knowledge.passage_indexes() if not unknown else ():
            for subject in (None, *subjects):
                for reading, row in _search(index, subject, parse, tools):
                    readings.append(reading)
                    rows.append(row)
    return readings, np.array(rows, np.float32)


def _search(
    index: PassageIndex, subject: Mention | None, parse: Parse, tools: Tools
) -> list[tuple[Passage, list[float]]]:
    """Among one named entity's passages; or, with no `subject`, among those of all that are not named."""
    knowledge, text = tools.knowledge, parse.text
    hint = linking.class_hint(parse, [subject] if subject else [])
    for mention in filter(None, (subject, hint)):
        text = text[: mention.start] + " " * (mention.end - mention.start) + text[mention.end :]
    text = searched(text)
    shared, total = index.match(text)
    both, whole = shared.sum(0), float(total.sum()) + 1e-3
    if subject:
        found = sorted(index.rows.get(subject.names[0], ()), key=lambda row: -both[row])
    else:
        named = {name for mention in parse.mentions if mention is not hint for name in mention.names}
        wide = min(8 * CANDIDATES, len(both))
        top = np.argpartition(-both, wide - 1)[:wide] if wide else ()
        found = [
            row
            for row in sorted(top, key=lambda row: (-both[row], row))
            if both[row] and index.passages[row][0] not in named
        ]
    class_ = linking.class_of(hint, knowledge)

    def fits(name: str) -> bool:
        return bool(hint and (knowledge.is_a(name, class_) or linking.resembles(name, hint.text, knowledge)))

    if not subject:
        found.sort(key=lambda row: -both[row] / whole - 0.2 * fits(index.passages[row][0]))
    if not (found := found[:CANDIDATES]):
        return []
    predicates = [index.passages[row][1] for row in found]
    asked = parse.sides([subject] if subject else [hint] if hint else [])
    odds = {choice.predicate: choice.odds for choice in tools.chooser.rank(asked, predicates)}
    words, others = (
        _word_vectors(text),
        [each for each in parse.mentions if each.is_thing and each not in (subject, hint)],
    )
    question = [
        subject is None,
        bool(subject and parse.role(subject) == "subject"),
        bool(hint),
        log1p(whole),
        len(others),
        len(parse.playing("predicate")),
        any(not each.known for each in parse.playing("subject")),
        *(parse.labels[label] for label in (*_HEARD, OUT_OF_SCOPE)),
        *(
            any(word in parse.text for word in WORDS[asks])
            for asks in ("asks_why", "asks_number", "asks_where", "asks_when")
        ),
    ]
    results = []
    for row in found:
        name, predicate, stored = index.passages[row]
        passage = fold(stored[:INDEXED_CHARS])
        alike = (words @ _word_vectors(passage).T).max(1)
        # For a description, the rivals are other entities; for a detail, the entity's other passages.
        rival = max(
            (both[each] for each in found if each != row and (subject or index.passages[each][0] != name)), default=0
        )
        own = [
            *(shared[:, row] / (total + 1e-3)),
            log1p(both[row]),
            log1p(max(whole - both[row], 0)),
            both[row] / (index.sizes[row] + 1e-3),
            (both[row] - rival) / whole,
            np.tanh((both[row] - rival) / 2),
            float(shared[0, index.rows[name]].max() / (total[0] + 1e-3)),
            alike.mean(),
            alike.min(),
            odds[predicate] / 4,
            (odds[predicate] - max(odds.values())) / 4,
            predicate == DEFINITION,
            log1p(len(passage)) - 3,
            any(char.isdigit() for char in passage),
            sum(each.text in passage for each in others) / max(len(others), 1),
            sum(char in text for char in fold(name)) / len(name),
            fits(name),
            bool(hint and hint.text in passage),
            bool(hint and hint.text[-1] in passage),
            bool(subject and class_ and any(member in stored for member in knowledge.members(class_)[:400])),
            log1p(len(knowledge.outgoing(name))) - 2,
        ]
        intent = "definition" if subject is None else "End2Rel"
        results.append(
            (Passage((name,), (predicate,), intent, stored, subject is None), [*map(float, question), *map(float, own)])
        )
    return results


def _word_vectors(text: str) -> Floats:
    vectors = shipped_vectors()
    rows: Sequence[int] = [row for word in vectors.split(text) if word.isalnum() and (row := vectors.rows.get(word))]
    return vectors.look_up(np.array(rows or [0]))
