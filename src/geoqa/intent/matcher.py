"""The exported predicate matcher: does this question ask for that predicate?"""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

from geoqa.core.models import Model
from geoqa.intent.inputs import encode, framed, stack, text_inputs
from geoqa.intent.vectors import SHIPPED

LONGEST_NAME = 16


class Matcher:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self._model = Model(folder, "predicates")
        self._encode = lru_cache(maxsize=1 << 14)(partial(encode, alphabet=self._model.alphabet))

    def match(self, question: str, names: Sequence[str]) -> list[float]:
        """Log-odds for each folded name. In the question, THING is the fact's subject and VALUE its object."""
        chars, vectors = text_inputs(encode(framed(question), self._model.alphabet)[None])
        name_chars, name_vectors = text_inputs(stack([self._encode(name[-LONGEST_NAME:]) for name in names])[None])
        inputs = {"chars": chars, "vectors": vectors, "name_chars": name_chars, "name_vectors": name_vectors}
        odds: list[float] = self._model.run(inputs)[0][0].tolist()
        return odds
