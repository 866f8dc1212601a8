"""The exported sequence-to-sequence model: one sentence to its attribute-value entries."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geoqa.core.models import Alphabet, Model
from geoqa.extract.inputs import LEAD, encode

SHIPPED = Path(__file__).parent / "weights"
ENCODER, DECODER = "extract", "extract-decoder"
ENCODED = ("memory", "keys", "clauses", "state", "fed")

Bounds = tuple[int, int]
Run = Callable[[Mapping[str, NDArray[Any]]], Sequence[NDArray[Any]]]


@dataclass(frozen=True, slots=True)
class Entry:
    value: Bounds
    predicate: str | Bounds  # from the vocabulary, or copied
    subject: Bounds | None = None  # None is the current topic
    confidence: float = 1.0

    def predicate_in(self, sentence: str) -> str:
        return self.predicate if isinstance(self.predicate, str) else sentence[slice(*self.predicate)]


@dataclass(frozen=True)
class Infobox:
    encoder: Run
    decoder: Run
    alphabet: Alphabet
    predicates: Sequence[str]

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> Infobox:
        encoder = Model(folder, ENCODER)
        return cls(encoder.run, Model(folder, DECODER).run, encoder.alphabet, encoder.card["predicates"])

    def entries(self, topic: str, sentence: str) -> Iterator[Entry]:
        """In the order of their values, which never overlap."""
        inputs = dict(zip(ENCODED, self.encoder(encode([(topic, sentence)], self.alphabet)), strict=True))
        after, length = LEAD - 1, LEAD + len(sentence)
        while after < length - 1:
            bounds = {"after": np.array([[after]]), "length": np.array([length])}
            inputs["state"], inputs["fed"], choices, confidence = self.decoder(inputs | bounds)
            found, start, after, word, *pointed = choices.tolist()
            if not found:
                return
            copied, subject = ((first - LEAD, last + 1 - LEAD) for first, last in (pointed[:2], pointed[2:]))
            yield Entry(
                (start - LEAD, after + 1 - LEAD),
                self.predicates[word] if word < len(self.predicates) else copied,
                subject if subject[0] >= 0 else None,
                float(confidence),
            )
