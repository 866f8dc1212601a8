"""What the predicate matcher trains on: a question against right names, near ones, look-alikes and strangers."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from random import Random

from geoqa.core.text import fold
from geoqa.intent import labels
from geoqa.intent.classifier import Masked
from geoqa.intent.matcher import LEFT_UNSAID, NOTHING, SPECIAL, SWAPPED, UNWRITTEN
from geoqa.kg.model import DEFINITION, IS_A
from geoqa.ner.lexicon import PREDICATE
from geoqa.qa.knowledge import bare
from geoqa.training.examples import Labelled
from geoqa.training.phrasebook import (
    BLANK,
    CardQuestion,
    Concept,
    card_questions,
    concept_named,
    concepts,
    fillers,
    written_concepts,
)
from geoqa.training.questions import Generator, Piece, Question

_SHARES = {
    **{"End2Rel": 24, "reverse": 3, "verify": 2.5, "compare": 1.5, "superlative": 1.5, "count": 1, "choice": 0.6},
    **{"than": 0.4, "exceeds": 0.4, "contrast": 0.3, "definition": 1, "type": 1.5, labels.OUT_OF_SCOPE: 0.8},
    **dict.fromkeys(("label", "relation", "entity", "triple", "reasoning"), 0.25),
}
# How well a name's value answers a question about another predicate.
SAME, TWIN, NEAR, NARROWER, AKIN = 1.0, 0.9, 0.6, 0.55, 0.25


@dataclass(frozen=True, slots=True)
class Asked:
    example: Labelled  # the question and its concept
    concept: Concept | None
    fits: Mapping[str, float]
    names: Sequence[str]  # worth setting against it


@cache
def _by_name() -> dict[str, list[Concept]]:
    found = defaultdict(list)
    for concept in written_concepts():
        for name in concept.spellings:
            found[fold(name)].append(concept)
    return dict(found)


@cache
def _by_char() -> dict[str, list[str]]:
    found = defaultdict(list)
    for name in _by_name():
        for char in dict.fromkeys(name):
            found[char].append(name)
    return dict(found)


@cache
def _narrower() -> dict[str, list[Concept]]:
    """长度 -> 河长, 坝长 and the others that count it as near."""
    found = defaultdict(list)
    for concept in written_concepts():
        for name in concept.near:
            found[fold(name)].append(concept)
    return dict(found)


@cache
def classed() -> list[Concept]:
    """The concepts, in the order of their classes."""
    return written_concepts() + concepts()["compounds"]


@cache
def _labels() -> dict[Concept, str]:
    return {concept: f"{number}:{concept.spellings[0]}" for number, concept in enumerate(classed())}


def class_labels() -> list[str]:
    return [*SPECIAL, *_labels().values()]


def tables() -> dict[str, object]:
    """For the model's card: each written name's classes, and for each class, the classes whose questions it answers."""
    numbers = {concept: number for number, concept in enumerate(classed(), len(SPECIAL))}
    answers: list[list[tuple[int, float]]] = [[(number, SAME)] for number in range(len(class_labels()))]
    for asked in written_concepts():
        fits = _fits(asked)
        for other in {each for name in fits for each in _by_name().get(name, ())} - {asked}:
            answers[numbers[other]].append((numbers[asked], fits.get(fold(other.spellings[0]), NEAR)))
    return {"names": {name: [numbers[each] for each in some] for name, some in _by_name().items()}, "answers": answers}


def any_name(concept: Concept, rng: Random, word: str = "地方") -> str:
    return fold(rng.choice(concept.spellings).replace(BLANK, word))


@lru_cache(maxsize=4096)
def _fits(concept: Concept) -> dict[str, float]:
    def spellings(names: Sequence[str], table: Mapping[str, Sequence[Concept]]) -> list[str]:
        return [fold(each) for name in names for other in table.get(name, ()) for each in other.spellings]

    own, near = [fold(name) for name in concept.spellings], [fold(name) for name in concept.near]
    tiers = (
        (AKIN, spellings(near, _narrower())),
        (NARROWER, spellings(own, _narrower())),
        (NEAR, [*near, *spellings(near, _by_name()), *spellings(own, _by_name())]),
        (TWIN, spellings(own[:1], _by_name())),  # another file may spell the same predicate in more ways
        (SAME, own),
    )
    return {name: fit for fit, names in tiers for name in names}


def asked(generator: Generator, rng: Random) -> Asked:
    question, concept = _about_one_predicate(generator, rng)
    pieces, slots = list(question.pieces), {piece.slot for piece in question.pieces}
    said = next((piece.text for piece in pieces if piece.type == PREDICATE), "")
    if concept:
        fits, label = dict(_fits(concept)), _labels().get(concept.pattern or concept, UNWRITTEN)
    else:
        fits, label = ({labels.UNSAID: SAME}, LEFT_UNSAID) if {"V", "N"} & slots else ({}, NOTHING)
    names = []
    if question.within:
        fits, label = {name: AKIN * fit for name, fit in fits.items()}, UNWRITTEN
    elif said:
        fits[said] = SAME
        names.append(said)
    if said and "P" in slots and not question.natural and rng.random() < 0.3:  # the question is narrower than the name
        modifier, fit = _modifier(generator, rng, 0.15)
        if modifier + said not in _by_name():
            pieces = [replace(piece, text=modifier + said) if piece.slot == "P" else piece for piece in pieces]
            fits = {name: value * fit for name, value in fits.items()} | {modifier + said: SAME}
            names += [modifier + said, rng.choice(fillers("narrow_modifiers")) + said]
    if swapped := bool(question.concept) and rng.random() < 0.08:
        fits, label = {}, SWAPPED
    pieces = _sides(pieces, question.label, swapped)
    # Where a question asks by meaning, no one has said which characters do it.
    unmarked = "none" if said or not question.concept else ""
    roles = [
        "description" if each.type == PREDICATE or each.slot == "A" else unmarked for each in pieces for _ in each.text
    ]
    return Asked(Labelled(Masked("".join(each.text for each in pieces)), label, roles), concept, fits, names)


def card_examples() -> list[Labelled]:
    """The cards' questions whose right name is a written one, under its first concept."""
    named = ((each, _by_name().get(bare(each.right[0]))) for each in card_questions() if each.right)
    return [Labelled(Masked(from_card(each)[0]), _labels()[some[0]], []) for each, some in named if some]


def from_card(question: CardQuestion) -> tuple[str, list[str], list[float]]:
    """The masked question, its card's names, and how well each fits."""
    parts = re.split(r"\{([EV])\d?\}", question.text)
    masks = {"E": labels.THING, "V": labels.VALUE}
    text = "".join(masks[part] if number % 2 else fold(part) for number, part in enumerate(parts))
    fits = dict.fromkeys(question.right, TWIN) | dict.fromkeys(question.right[:1], SAME)
    return text, [bare(name) for name in question.predicates], [fits.get(name, 0.0) for name in question.predicates]


def candidates(question: Asked, generator: Generator, rng: Random) -> tuple[list[str], dict[str, float]]:
    """Names to judge, and how well each fits."""
    concept, fits, names = question.concept, dict(question.fits), list(question.names)
    names += rng.sample(list(fits), min(len(fits), 1))
    if concept:
        names.append(name := any_name(concept, rng))
        for _ in range(2):  # a narrower name, which no one wrote down
            modifier, fit = _modifier(generator, rng, 0.52)
            names.append(modifier + name)
            fits.setdefault(modifier + name, fit * fits.get(name, 0))
    # Most of an entity's predicates have nothing to do with the question, or share only its field, as neighbours in a
    # file do. Without these the judge would learn that any name put to it is likely right.
    place = classed().index(concept) if concept in _labels() else rng.randrange(len(classed()))
    strangers = [*rng.sample(classed(), 3), *rng.sample(classed()[max(place - 15, 0) : place + 15], 4)]
    word = rng.choice(generator.common[:12000])
    names += [word * (rng.random() < 0.3) + any_name(each, rng, word) for each in strangers]
    return list(dict.fromkeys(names + _rivals(generator, rng, question.example.question.text, concept))), fits


def _about_one_predicate(generator: Generator, rng: Random) -> tuple[Question, Concept | None]:
    """A question, and the predicate that it asks about if it has one."""
    while True:
        question = generator.draw(rng, _SHARES, by_meaning=0.55, natural=0.2)
        slots, label = {piece.slot for piece in question.pieces}, question.label
        if label == "End2Rel" and "E" not in slots:
            continue
        if label == "definition":
            return question, concept_named(DEFINITION)
        if question.concept:
            return question, question.concept
        if question.natural or {"P", "R", "A"} & slots or (label == "count" and "V" not in slots):
            continue
        asks_class = label == "type" or (label == "verify" and not {"V", "N"} & slots)
        return question, concept_named(IS_A) if asks_class else None


def _modifier(generator: Generator, rng: Random, fit: float) -> tuple[str, float]:
    plain, narrow = rng.choice(fillers("plain_modifiers")), rng.choice(fillers("narrow_modifiers"))
    return rng.choice([(plain, 0.95), (narrow, fit + 0.25), (rng.choice(generator.common[:12000]), fit)])


def _rivals(generator: Generator, rng: Random, text: str, concept: Concept | None) -> list[str]:
    rivals = [labels.UNSAID if labels.VALUE in text else rng.choice([DEFINITION, IS_A])]
    if concept:
        name, other = fold(rng.choice(concept.spellings)), rng.choice(generator.common[:12000])
        if concept.word:
            rivals += [
                rng.choice(each.names).replace(BLANK, concept.word) for each in rng.sample(concepts()["compounds"], 2)
            ]
            rivals = [each for each in rivals if each != concept.word] + [name.replace(concept.word, other)]
        else:
            rivals.append(rng.choice([name[:2] + other, other[0] + name[1:] if len(name) > 1 else other]))
    chars = [char for char in text if char in _by_char()]
    rivals += [rng.choice(_by_char()[char]) for char in rng.sample(chars, min(len(chars), 2))]
    return [*rivals, rng.choice(generator.common), rng.choice(generator.common) + any_name(rng.choice(classed()), rng)]


def _sides(pieces: Sequence[Piece], label: str, swapped: bool) -> list[Piece]:
    """The question with the fact's two ends masked. A class stands for its members where no subject is named."""
    subject, object_ = (labels.VALUE, labels.THING) if swapped else (labels.THING, labels.VALUE)
    slots = {piece.slot for piece in pieces}
    masks = {"E": subject} | ({} if label == "End2Rel" else {"V": object_, "N": object_})
    if "E" not in slots or label == "than":
        masks["C"] = subject
    elif label == "verify" and not slots & {"V", "N"}:
        masks["C"] = object_
    return [Piece(masks[piece.slot]) if piece.slot in masks else piece for piece in pieces]
