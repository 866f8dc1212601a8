"""The predicate matcher: does this question ask for that predicate?

A character CNN sorts a question among a thousand written concepts (硬度, 用途, 发现时间, or none of them), and marks
the characters that name the predicate. A predicate's name is sorted likewise. A small judge weighs how the two sets
of concepts agree, and how the two texts align in spelling and in pretrained vectors. It never sees which concept is
which, so it serves for any graph.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from geoqa.core.models import Floats, Ints, Model
from geoqa.intent.content import PARTICLES, blanked
from geoqa.intent.inputs import encode, framed, stack, text_inputs
from geoqa.intent.labels import ROLES, THING, UNSAID
from geoqa.intent.vectors import SHIPPED, shipped_vectors

LONGEST_NAME = 16
LIKELY = 32  # of a question's concepts; the others weigh next to nothing
# The first classes: no predicate, one with its ends swapped, one left unsaid, one that no concept covers.
NOTHING, SWAPPED, LEFT_UNSAID, UNWRITTEN = SPECIAL = ("-nothing", "-swapped", "-unsaid", "-unwritten")
PATTERN = "{W}"  # in the label of a compound such as {W}时间
_NO_WIDE = np.zeros((1, 1), np.int64)
_MARKED = ROLES.index("description")


@dataclass(frozen=True, slots=True)
class Text:
    encoded: Ints  # (length, 4)
    vectors: Floats  # (length, 2, width): of each character, and of its word
    shares: Floats  # (concepts,)
    focus: Floats  # (2, length): whether each character names the predicate, and whether it says anything at all


@dataclass(frozen=True, slots=True)
class _Name:
    encoded: Ints
    evidence: Floats  # (concepts, kinds of evidence)
    roots: Floats  # (concepts,): the name's own shares, flattened
    pooled: Floats  # (width,)
    traits: tuple[float, ...]


class _Spellings:
    """The concepts' written names, to find those that are like a new one."""

    def __init__(self, concepts_of: dict[str, list[int]], concepts: int) -> None:
        self._lengths = np.array([len(set(name)) for name in concepts_of])
        self._pooled = _pooled(list(concepts_of))
        self._holding: dict[str, list[int]] = defaultdict(list)
        for row, name in enumerate(concepts_of):
            for char in set(name):
                self._holding[char].append(row)
        pairs = [(row, concept) for row, some in enumerate(concepts_of.values()) for concept in some]
        self._rows, self._concepts = np.array(pairs).T
        self._size = concepts

    def likeness(self, name: str, pooled: Floats) -> Floats:
        """(3, concepts): at best, the characters shared both ways, the share of a written name held, and the cosine."""
        shared = np.zeros(len(self._lengths))
        for char in set(name):
            shared[self._holding.get(char, [])] += 1
        both = 2 * shared / (self._lengths + len(set(name)))
        kinds = (both**2, (shared / np.maximum(self._lengths, 2)) ** 2, (self._pooled @ pooled).clip(0) ** 3)
        best = np.zeros((len(kinds), self._size), np.float32)
        for row, kind in zip(best, kinds, strict=True):
            np.maximum.at(row, self._concepts, kind[self._rows].astype(np.float32))
        return best


class Comparer:
    """The judge's features."""

    def __init__(self, folder: Path = SHIPPED) -> None:
        self._model = Model(folder, "concepts")
        card = self._model.card
        self.labels: list[str] = card["labels"]
        self._concepts_of: dict[str, list[int]] = card["names"]
        self._answers: list[list[tuple[int, float]]] = card["answers"]  # for each concept: which it answers, how well
        self._is_pattern = np.array([PATTERN in label for label in self.labels], np.float32)
        self._name = lru_cache(maxsize=1024)(self._read_name)
        self.classify = lru_cache(maxsize=64)(self._classify)

    @cached_property
    def _spellings(self) -> _Spellings:
        return _Spellings(self._concepts_of, len(self.labels))

    def _classify(self, question: str) -> Text:
        encoded = encode(framed(question), self._model.alphabet)
        chars, vectors = text_inputs(encoded[None])
        shares, roles = self._model.run({"chars": chars, "vectors": vectors, "wide": _NO_WIDE})
        marked = (1 + np.tanh((roles[0, :, _MARKED] - roles[0, :, 0]) / 2)) / 2
        telling = [char.isalnum() and char not in PARTICLES for char in framed(blanked(question))]
        return Text(encoded, vectors[0], shares[0], np.array([marked, telling], np.float32))

    def _spelt(self, text: str) -> Floats:
        """The concepts whose written names stand in a text, a longer name counting for more."""
        found = np.zeros(len(self.labels), np.float32)
        written = self._concepts_of
        matches = [(a, b) for b in range(len(text) + 1) for a in range(max(b - 6, 0), b - 1) if text[a:b] in written]
        for start, end in matches:
            inner = any(first <= start and end <= last and last - first > end - start for first, last in matches)
            concepts = written[text[start:end]]
            for concept in concepts:
                found[concept] = max(found.item(concept), (0.3 if inner else 1) / len(concepts))
        return found

    def _read_name(self, name: str) -> _Name:
        written = [SPECIAL.index(LEFT_UNSAID)] if name == UNSAID else self._concepts_of.get(name)
        shares = self._classify(f"{THING}的{name}").shares
        # How well the name answers each concept; its share of each; its share of each pattern.
        answers, own, patterns = evidence = np.zeros((3, len(self.labels)), np.float32)
        patterns[:] = shares * self._is_pattern
        if written:
            own[written] = 1
        else:
            own[len(SPECIAL) :] = (shares - patterns)[len(SPECIAL) :]
            # A compound is a kind of its head: 湖泊宽度 is a 宽度.
            heads = (self._concepts_of.get(name[start:]) for start in range(1, len(name) - 1))
            head = next(filter(None, heads), [])
            own[head] = np.maximum(own[head], 0.8)
        for concept in np.flatnonzero(own > 0.02):
            for asked, fit in self._answers[concept]:
                answers[asked] = max(answers[asked], fit * own[concept])
        traits = (bool(written), name == UNSAID, float(own.max()), 1 / len(name), shares.item(SPECIAL.index(UNWRITTEN)))
        pooled = _pooled([name])[0]
        evidence = np.concatenate([evidence, self._spellings.likeness(name, pooled)]).T.copy()
        return _Name(encode(name, self._model.alphabet), evidence, _roots(shares), pooled, traits)

    def features(self, question: str, names: Sequence[str]) -> Floats:
        """(names, features)"""
        text, spelt = self.classify(question), self._spelt(question)
        read, shares = [self._name(name[-LONGEST_NAME:]) for name in names], text.shares
        likely = (shares + spelt).argpartition(-LIKELY)[-LIKELY:]
        evidence = np.array([each.evidence.take(likely, 0) for each in read])  # (names, likely, kinds)
        agreement = shares[likely] @ evidence
        peak = shares[len(SPECIAL) :].max()
        asked = [
            *shares[: len(SPECIAL)],
            shares @ self._is_pattern,
            peak,
            spelt.any(),
            *np.minimum(text.focus.sum(1), 8) / 3,
        ]
        pooled = _unit((text.focus + 1e-3) @ text.vectors.sum(1))
        own = [
            (*each.traits, min(len(name), 4) / 2 * (name in question)) for each, name in zip(read, names, strict=True)
        ]
        columns = (
            agreement,
            np.log(agreement + 1e-3) / 4,
            agreement / (peak + agreement + 1e-3),
            np.minimum(spelt[likely] @ evidence, 1),
            np.array([each.roots for each in read]) @ _roots(shares)[:, None],
            np.array([each.pooled for each in read]) @ pooled.T,
            _alignment(text, stack([each.encoded for each in read])),
            np.array(own, np.float32),
            np.array(asked, np.float32)[None].repeat(len(names), 0),
        )
        features: Floats = np.concatenate(columns, 1, dtype=np.float32)
        return features


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / (np.sqrt((vectors * vectors).sum(-1, keepdims=True)) + 1e-6)
    return unit


def _pooled(names: Sequence[str]) -> Floats:
    """(names, width)"""
    vectors = shipped_vectors()
    rows = np.array([row for name in names for pair in vectors.locate(name) for row in pair])
    starts = np.cumsum([0, *(2 * len(name) for name in names[:-1])])
    return _unit(np.add.reduceat(vectors.table[rows], starts, dtype=np.int16).astype(np.float32))


def _roots(shares: Floats) -> Floats:
    """A concept's runners-up say what it is like. Fourth roots bring them out."""
    roots = np.sqrt(np.sqrt(shares))
    return _unit(roots - roots.mean())


def _alignment(question: Text, names: Ints) -> Floats:
    """How much of each name the question covers, and how much of the question's focus each name covers."""
    present, vectors = names[..., 0] > 0, text_inputs(names)[1]
    lengths = present.sum(1)
    same = names[..., :1] == question.encoded[:, 0]  # (names, name length, length)
    likeness = np.zeros((4, *same.shape), np.float32)  # the same character, in a run, alike, in a word that is alike
    likeness[0] = same
    run = same[:, 1:, 1:] & same[:, :-1, :-1]
    likeness[1, :, 1:, 1:] = run
    np.maximum(likeness[1, :, :-1, :-1], run, out=likeness[1, :, :-1, :-1])
    likeness[2:] = (vectors.reshape(present.size, 2, -1).swapaxes(0, 1) @ question.vectors.transpose(1, 2, 0)).reshape(
        2, *same.shape
    )
    of_name, of_question, focus = likeness.max(3), likeness.max(2), question.focus
    covered, whole = of_name.sum(2), focus.sum(1)
    focused = (of_question @ focus.T).transpose(0, 2, 1)  # (4, 2, names)
    rows = [
        covered / lengths,
        np.where(present, of_name, 1).min(2),
        of_name[:, np.arange(len(same)), lengths - 1],  # the head of a compound is its last character
        np.minimum(covered, 4) / 4,
        of_name[:, :, 0],
        *(focused / (whole[:, None] + 0.3)),
        *(np.minimum(whole[:, None] - focused, 4) / 2),
    ]
    features: Floats = np.concatenate(rows).T
    return features


class Matcher:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self._comparer, self._judge = Comparer(folder), Model(folder, "predicates")
        self.match = lru_cache(maxsize=4096)(self._match)  # a question's taggings mostly mask to the same text

    def _match(self, question: str, names: tuple[str, ...]) -> list[float]:
        """Log-odds for each folded name. In the question, THING is the fact's subject and VALUE its object."""
        odds: list[float] = self._judge.run({"features": self._comparer.features(question, names)})[0].tolist()
        return odds
