"""What each model trains on, and how generated questions become that. No torch here."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from random import Random

import numpy as np

from geoqa.core.text import fold
from geoqa.intent import labels
from geoqa.intent.classifier import Masked
from geoqa.intent.vectors import shipped_vectors
from geoqa.kg.model import DEFINITION, IS_A
from geoqa.ner.lexicon import PREDICATE, Word
from geoqa.ner.tagger import Span
from geoqa.qa.mentions import mask_symbol, span_fact
from geoqa.training.phrasebook import Concept, concepts, fillers
from geoqa.training.questions import Generator, Piece, Question

CANDIDATES = 20
_MATCHED = {
    **{"End2Rel": 14, "reverse": 3.5, "verify": 2.5, "compare": 1.5, "superlative": 1.5, "count": 1, "choice": 0.6},
    **{"than": 0.4, "exceeds": 0.4, "contrast": 0.3, "definition": 1, "type": 1.5, labels.OUT_OF_SCOPE: 0.8},
    **dict.fromkeys(("label", "relation", "entity", "triple", "reasoning"), 0.25),
}


@dataclass(frozen=True, slots=True)
class Tagged:
    text: str
    words: Sequence[Word]
    spans: Sequence[Span]


@dataclass(frozen=True, slots=True)
class Labelled:
    question: Masked
    label: str
    roles: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Paired:
    question: str
    names: Sequence[str]
    fits: Sequence[float]  # how well each name's value answers the question, from 0 to 1


def digest(examples: Sequence[Tagged | Labelled | Paired]) -> str:
    texts = (repr((each.text, each.spans)) if isinstance(each, Tagged) else repr(each) for each in examples)
    return sha256("".join(texts).encode()).hexdigest()


def tagged(generator: Generator, rng: Random, question: Question) -> Tagged:
    spans = [Span(start, end, piece.type) for start, end, piece in question.spans()]
    return Tagged(question.text, generator.lexicon(rng, question), spans)


def labelled(rng: Random, question: Question, noisy: bool) -> Labelled:
    """With `noisy`, masks go wrong as the tagger's do."""
    pieces, label = list(question.pieces), question.label
    subjects = [index for index, piece in enumerate(pieces) if piece.slot == "E" and len(piece.text) > 2]
    if noisy and subjects and label != labels.OUT_OF_SCOPE and rng.random() < 0.04:
        whole = pieces[index := rng.choice(subjects)]
        cut = rng.choice([1, 1, 2])
        rest = [replace(whole, text=whole.text[:-cut]), Piece(whole.text[-cut:])]
        pieces[index : index + 1] = rng.choice([rest, rest, [Piece(whole.text[:cut]), replace(whole, text=whole.text[cut:])]])
        label = labels.MISREAD
    if noisy and rng.random() < 0.25:
        pieces = _perturbed(rng, pieces, label)
    text, roles, facts = "", [], []
    for piece in pieces:
        missed = noisy and (piece.type == PREDICATE or piece.slot in ("C", "D")) and rng.random() < 0.06
        if noisy and piece.slot == "P" and rng.random() < 0.03:
            piece = replace(piece, type="GSCI")
        if piece.type and not missed:
            text += mask_symbol(piece.text, piece.type, piece.is_class and piece.known)
            facts.append(span_fact(piece.type, piece.known))
            roles.append(piece.role)
        else:
            text += piece.text
            roles += [piece.role if piece.role in ("degree", "description") else "none"] * len(piece.text)
    return Labelled(Masked(text, tuple(facts)), label, roles)


def _perturbed(rng: Random, pieces: list[Piece], label: str) -> list[Piece]:
    """A particle dropped; or, in talk that is out of scope, a word mistaken for a name."""
    plain = [index for index, piece in enumerate(pieces) if not piece.slot and not piece.type]
    if not plain:
        return pieces
    index = rng.choice(plain)
    words = [Piece(word) for word in shipped_vectors().split(pieces[index].text)]
    place = rng.randrange(len(words))
    if label == labels.OUT_OF_SCOPE and len(words) > 3 and len(words[place].text) > 1:
        words[place] = replace(words[place], type=rng.choice(["GENT", "GARE", PREDICATE]), known=rng.random() < 0.3)
    elif words[place].text in ("的", ",", "一下", "都", "了"):
        del words[place]
    return [*pieces[:index], *words, *pieces[index + 1 :]]


class Pairer:
    """Sets questions against predicate names: the right ones, near ones, look-alikes and strangers."""

    def __init__(self, generator: Generator) -> None:
        self._generator = generator
        self._compounds = concepts()["compounds"]
        self._by_name: dict[str, list[Concept]] = defaultdict(list)
        for concept in (each for name, some in concepts().items() if name != "compounds" for each in some):
            for name in concept.spellings:
                self._by_name[fold(name)].append(concept)
        self._names = list(self._by_name)
        self._geology = [fold(concept.spellings[0]) for concept in concepts()["geology"]]
        self._by_char = defaultdict(list)
        for name in self._names:
            for char in dict.fromkeys(name):
                self._by_char[char].append(name)
        vectors = shipped_vectors()
        pooled = np.stack([vectors.look_up(np.array(vectors.locate(name))).sum((0, 1)) for name in self._names])
        pooled /= np.linalg.norm(pooled, axis=1, keepdims=True) + 1e-6
        nearest = np.argsort(-pooled @ pooled.T, axis=1)[:, 1:40]
        self._alike = {name: [self._names[each] for each in row] for name, row in zip(self._names, nearest, strict=True)}

    def draw(self, rng: Random) -> Paired:
        while True:
            question = self._generator.draw(rng, _MATCHED, by_meaning=0.62)
            label = question.label
            slots = [piece.slot for piece in question.pieces]
            if "E" not in slots and label == "End2Rel":
                continue
            if question.concept or not ({"P", "R", "A"} & set(slots) or (label == "count" and "V" not in slots)):
                break
        pieces = list(question.pieces)
        said = next((piece.text for piece in pieces if piece.type == PREDICATE), "")
        concept = question.concept
        if label == "definition" or label == "type" or (label == "verify" and not concept and "V" not in slots and "N" not in slots):
            concept = self._by_name[DEFINITION if label == "definition" else IS_A][-1]
        fits = self._fits(concept) if concept else {labels.UNSAID: 1.0} if {"V", "N"} & set(slots) else {}
        right = [name for name, fit in fits.items() if fit == 1]
        names = rng.sample(list(fits), min(len(fits), 2)) + rng.sample(right, min(len(right), 2)) + [said] * bool(said)
        if said and "P" in slots and rng.random() < 0.25:  # the question is narrower than the name
            modifier, fit = self._modifier(rng, other=0.12)
            pieces = [replace(piece, text=modifier + said) if piece.slot == "P" else piece for piece in pieces]
            fits = {name: value * fit for name, value in fits.items()} | {modifier + said: 1.0}
            names += [modifier + said, rng.choice(fillers("narrow_modifiers")) + said]
        elif concept and concept.names and label not in ("definition", "type"):  # the name is narrower
            modifier, fit = self._modifier(rng, other=0.4)
            names.append(narrower := modifier + (said or fold(rng.choice(concept.names))))
            fits.setdefault(narrower, fit)
        swapped = bool(question.concept) and rng.random() < 0.12
        text = _sides(pieces, label, swapped)
        names += self._rivals(rng, text, concept)
        chosen = list(dict.fromkeys(names))[:CANDIDATES]
        chosen += rng.choices(self._names, k=CANDIDATES - len(chosen))
        return Paired(text, chosen, [0.0 if swapped else fits.get(name, 0.0) for name in chosen])

    def _modifier(self, rng: Random, other: float) -> tuple[str, float]:
        plain, narrow = rng.choice(fillers("plain_modifiers")), rng.choice(fillers("narrow_modifiers"))
        return rng.choice([(plain, 0.95), (narrow, other + 0.25), (rng.choice(self._generator.common[:12000]), other)])

    def _fits(self, concept: Concept) -> dict[str, float]:
        own = [fold(name) for name in concept.spellings]
        # Another file may spell the same predicate in more ways.
        twins = [twin for name in own[:2] for twin in self._by_name.get(name, ())]
        near = [each for name in concept.near for each in self._by_name.get(fold(name), ())]
        fits = {fold(name): 0.6 for name in concept.near}
        fits |= {fold(name): 0.6 for each in near for name in each.spellings}
        fits |= {fold(name): 0.7 for name in own for twin in self._by_name.get(name, ()) for name in twin.spellings}
        fits |= {fold(name): 0.9 for twin in twins for name in twin.spellings}
        return fits | dict.fromkeys(own, 1.0)

    def _rivals(self, rng: Random, text: str, concept: Concept | None) -> list[str]:
        rivals = [rng.choice([DEFINITION, IS_A]), labels.UNSAID, *rng.sample(self._geology, 2)]
        if concept:
            name = fold(rng.choice(concept.spellings))
            rivals += rng.sample(self._alike[name], 3) if name in self._alike else []
            other = rng.choice(self._generator.common[:12000])
            if concept.word:
                rivals += [fold(rng.choice(each.names)).replace("{w}", concept.word) for each in rng.sample(self._compounds[:20], 3)]
                rivals.append(name.replace(concept.word, other))
            else:
                rivals.append(rng.choice([name[:2] + other, other[0] + name[1:] if len(name) > 1 else other]))
        chars = [char for char in text if char in self._by_char]
        rivals += [rng.choice(self._by_char[char]) for char in rng.sample(chars, min(len(chars), 4))]
        return [*rivals, rng.choice(self._generator.common)]


def _sides(pieces: Sequence[Piece], label: str, swapped: bool) -> str:
    """The question with the fact's subject and object masked. A class stands for its members where no subject is named."""
    subject, object_ = (labels.VALUE, labels.THING) if swapped else (labels.THING, labels.VALUE)
    slots = {piece.slot for piece in pieces}
    masks = {"E": subject, "V": object_, "N": object_}
    if "E" not in slots or label == "than":
        masks["C"] = subject
    elif label == "verify" and not slots & {"V", "N"}:
        masks["C"] = object_
    return "".join(masks.get(piece.slot, piece.text) for piece in pieces)
