"""Finds the entity that a description describes, by what its 定义 says."""

from collections import defaultdict
from collections.abc import Mapping
from math import log

import numpy as np

from geoqa.core.text import fold
from geoqa.qa.words import WORDS

INDEXED_CHARS = 200  # a 定义 says what the thing is at its start
PAIR_WEIGHT = 0.6
IDLE = WORDS["idle"]


def _grams(folded: str) -> set[str]:
    chars = "".join(char for char in folded if char.isalnum() and char not in IDLE)
    return {*chars, *(chars[index : index + 2] for index in range(len(chars) - 1))}


class DefinitionIndex:
    def __init__(self, definitions: Mapping[str, str]) -> None:
        self._names = list(definitions)
        postings = defaultdict(list)
        for number, definition in enumerate(definitions.values()):
            for gram in _grams(fold(definition[:INDEXED_CHARS])):
                postings[gram].append(number)
        self._postings = {gram: np.array(numbers, np.int32) for gram, numbers in postings.items()}
        self._sizes = np.zeros(len(self._names))
        for gram, numbers in self._postings.items():
            self._sizes[numbers] += self._weight(gram)

    def search(self, description: str, count: int) -> list[tuple[str, float, float]]:
        """The best names, each with the share of the description that its 定义 holds, and the share the other way."""
        shared, total = np.zeros(len(self._names)), 0.0
        for gram in _grams(description):
            total += (weight := self._weight(gram))
            if gram in self._postings:
                shared[self._postings[gram]] += weight
        best = np.argsort(-shared, kind="stable")[:count]
        return [(self._names[each], shared[each] / total, shared[each] / self._sizes[each]) for each in best if shared[each]]

    def _weight(self, gram: str) -> float:
        # The floor on the corpus size keeps weights alike in a graph of ten definitions and one of ten thousand.
        rarity = log(max(len(self._names), 300) / (len(self._postings.get(gram, ())) + 2) + 1)
        return rarity * (PAIR_WEIGHT if len(gram) > 1 else 1)
