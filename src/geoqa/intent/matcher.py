"""The predicate matcher: does this question ask for that predicate?

A character CNN sorts a question among a thousand written concepts (硬度, 用途, 发现时间, or none of them), and marks
the characters that name the predicate. A predicate's name is sorted likewise. A small judge weighs how the two sets
of concepts agree, and how the two texts align in spelling and in pretrained vectors. It never sees which concept is
which, so it serves for any graph.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from geoqa.core.models import Floats, Ints, Model
from geoqa.intent.inputs import encode, framed, stack, text_inputs
from geoqa.intent.labels import ROLES, THING, UNSAID
from geoqa.intent.vectors import SHIPPED

LONGEST_NAME = 16
# The first classes: no predicate, one with its ends swapped, one left unsaid, one that no concept covers.
NOTHING, SWAPPED, LEFT_UNSAID, UNWRITTEN = SPECIAL = ("-nothing", "-swapped", "-unsaid", "-unwritten")
PATTERN = "{W}"  # in the label of a compound such as {W}时间


@dataclass(frozen=True, slots=True)
class _Name:
    encoded: Ints
    evidence: Floats  # (3, concepts): how well it answers each concept; its share of each; its share of each pattern
    traits: tuple[float, ...]


class Comparer:
    """The judge's features."""

    def __init__(self, folder: Path = SHIPPED) -> None:
        self._model = Model(folder, "concepts")
        card = self._model.card
        self.labels: list[str] = card["labels"]
        self._concepts_of: dict[str, list[int]] = card["names"]
        self._answers: list[list[tuple[int, float]]] = card["answers"]  # for each concept: which it answers, how well
        self._is_pattern = np.array([PATTERN in label for label in self.labels])
        self._name = lru_cache(maxsize=2048)(self._read_name)

    def classify(self, question: str) -> tuple[Ints, Floats, Floats]:
        """The encoded question, its concepts, and for each character whether it names the predicate."""
        encoded = encode(framed(question), self._model.alphabet)
        chars, vectors = text_inputs(encoded[None])
        shares, roles = self._model.run({"chars": chars, "vectors": vectors, "wide": np.zeros((1, 1), np.int64)})
        marked = roles[0, :, ROLES.index("description")] - roles[0, :, 0]
        return encoded, shares[0], (1 + np.tanh(marked / 2)) / 2

    def _spelt(self, text: str) -> Floats:
        """The concepts whose written names stand in a text, a longer name counting for more."""
        found = np.zeros(len(self.labels), np.float32)
        matches = [(start, end) for end in range(len(text) + 1) for start in range(max(end - 6, 0), end - 1)]
        matches = [(start, end) for start, end in matches if text[start:end] in self._concepts_of]
        for start, end in matches:
            inner = any(first <= start and end <= last and last - first > end - start for first, last in matches)
            concepts = self._concepts_of[text[start:end]]
            found[concepts] = np.maximum(found[concepts], (0.3 if inner else 1) / len(concepts))
        return found

    def _read_name(self, name: str) -> _Name:
        written = [SPECIAL.index(LEFT_UNSAID)] if name == UNSAID else self._concepts_of.get(name)
        shares = self.classify(f"{THING}的{name}")[1]
        evidence = np.zeros((3, len(self.labels)), np.float32)
        evidence[2] = shares * self._is_pattern
        if written:
            evidence[1, written] = 1
        else:
            evidence[1, len(SPECIAL) :] = (shares - evidence[2])[len(SPECIAL) :]
            # A compound is a kind of its head: 湖泊宽度 is a 宽度.
            head = next(
                (found for start in range(1, len(name) - 1) if (found := self._concepts_of.get(name[start:]))), []
            )
            evidence[1, head] = np.maximum(evidence[1, head], 0.8)
        for concept in np.flatnonzero(evidence[1] > 0.02):
            for asked, fit in self._answers[concept]:
                evidence[0, asked] = max(evidence[0, asked], fit * evidence[1, concept])
        traits = (bool(written), name == UNSAID, evidence[1].max(), 1 / len(name))
        return _Name(encode(name, self._model.alphabet), evidence, traits)

    def features(self, question: str, names: Sequence[str]) -> Floats:
        """(names, features)"""
        encoded, shares, focus = self.classify(question)
        read, spelt = [self._name(name[-LONGEST_NAME:]) for name in names], self._spelt(question)
        evidence = np.stack([each.evidence for each in read])
        agreement = evidence @ shares  # (names, 3)
        asked = [*shares[: len(SPECIAL)], shares @ self._is_pattern, shares.max(), spelt.any(), min(focus.sum(), 6) / 3]
        return np.concatenate(
            [
                agreement,
                np.log(agreement + 1e-3) / 4,
                agreement[:, :2] / (shares[len(SPECIAL) :].max() + agreement[:, :2] + 1e-3),
                np.minimum(evidence[:, :2] @ spelt, 1),
                _alignment(encoded, focus, stack([each.encoded for each in read])),
                [[*each.traits, *asked] for each in read],
            ],
            1,
            dtype=np.float32,
        )


def _alignment(question: Ints, focus: Floats, names: Ints) -> Floats:
    """How much of each name the question covers, and how much of the question's focus each name covers."""
    (_, vectors), (_, name_vectors) = text_inputs(question), text_inputs(names)
    present = names[..., 0] > 0  # (names, name length)
    same = names[..., :1] == question[:, 0]  # (names, name length, length)
    run = np.zeros_like(same)
    run[:, 1:, 1:] = same[:, 1:, 1:] & same[:, :-1, :-1]
    run[:, :-1, :-1] |= run[:, 1:, 1:]
    alike = [name_vectors[:, :, kind] @ vectors[:, kind].T for kind in (0, 1)]  # by character, and by word
    likeness = np.stack([same, run, *alike], dtype=np.float32)  # (4, names, name length, length)
    of_name, of_question = likeness.max(3), likeness.max(2)
    lengths = present.sum(1)
    rows = [
        of_name.sum(2) / lengths,
        np.where(present, of_name, 1).min(2),
        of_name[:, np.arange(len(names)), lengths - 1],  # the head of a compound is its last character
        np.minimum(of_name.sum(2), 4) / 4,
        of_question @ focus / (focus.sum() + 0.3),
        np.minimum((1 - of_question) @ focus, 4) / 2,
    ]
    features: Floats = np.concatenate(rows).T
    return features


class Matcher:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self._comparer, self._judge = Comparer(folder), Model(folder, "predicates")

    def match(self, question: str, names: Sequence[str]) -> list[float]:
        """Log-odds for each folded name. In the question, THING is the fact's subject and VALUE its object."""
        odds: list[float] = self._judge.run({"features": self._comparer.features(question, names)})[0].tolist()
        return odds
