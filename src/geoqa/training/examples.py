"""What the tagger and the classifier train on, and how generated questions become that. No torch here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from random import Random

from geoqa.intent import labels
from geoqa.intent.classifier import Masked
from geoqa.intent.vectors import shipped_vectors
from geoqa.ner.lexicon import PREDICATE, Word
from geoqa.ner.tagger import Span
from geoqa.qa.mentions import mask_symbol, span_fact
from geoqa.training.questions import Generator, Piece, Question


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


def digest(examples: Sequence[object]) -> str:
    texts = (repr((each.text, each.spans)) if isinstance(each, Tagged) else repr(each) for each in examples)
    return sha256("".join(texts).encode()).hexdigest()


def tagged(generator: Generator, rng: Random, question: Question) -> Tagged:
    spans = [Span(start, end, piece.type) for start, end, piece in question.spans()]
    return Tagged(question.text, generator.lexicon(rng, question), spans)


def labelled(rng: Random, question: Question, noisy: bool) -> Labelled:
    """With `noisy`, masks go wrong as the tagger's do."""
    pieces, label = list(question.pieces), question.label
    subjects = [index for index, piece in enumerate(pieces) if piece.slot == "E" and len(piece.text) > 2]
    if noisy and subjects and label != labels.OUT_OF_SCOPE and rng.random() < 0.07:
        whole = pieces[index := rng.choice(subjects)]
        cut = min(rng.choice([1, 1, 2, 2, 3]), len(whole.text) - 1)
        rest = [replace(whole, text=whole.text[:-cut]), Piece(whole.text[-cut:])]
        pieces[index : index + 1] = rng.choice(
            [rest, rest, [Piece(whole.text[:cut]), replace(whole, text=whole.text[cut:])]]
        )
        label = labels.MISREAD
    if noisy and rng.random() < 0.25:
        pieces = _perturbed(rng, pieces, label)
    text, roles, facts = "", [], []
    for piece in pieces:
        missable = noisy and (piece.type == PREDICATE or piece.slot in ("C", "D"))
        missed = missable and rng.random() < (0.1 if piece.known else 0.45)
        if noisy and piece.slot in ("P", "R") and rng.random() < 0.05:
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
