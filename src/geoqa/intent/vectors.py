"""Pretrained vectors for characters and common words, made by `geoqa.training.distil`."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from geoqa.core.models import Floats, Ints

SHIPPED = Path(__file__).parent / "weights"
LONGEST_WORD = 4
SCALE = 400.0  # stored as int8; a vector has length 1


class Vectors:
    def __init__(self, tokens: Sequence[str], table: np.typing.NDArray[np.int8]) -> None:
        """Row 0 of the table is zero, and stands for anything without a vector."""
        self.rows = {token: row for row, token in enumerate(tokens, 1)}
        self.table = table
        self.words = dict.fromkeys(token for token in tokens if len(token) > 1)
        self.split = lru_cache(maxsize=256)(self._split)  # one question is split at many stages

    def _split(self, text: str) -> tuple[str, ...]:
        """Longest words first, from the right, where Chinese compounds have their heads."""
        tokens, end = [], len(text)
        while end:
            start = max(end - LONGEST_WORD, 0)
            while start < end - 1 and text[start:end] not in self.rows:
                start += 1
            tokens.append(text[start:end])
            end = start
        return tuple(reversed(tokens))

    def locate(self, text: str) -> list[tuple[int, int]]:
        """For each character, its row and the row of the word that it stands in."""
        get = self.rows.get
        return [(get(char, 0), get(word, 0)) for word in self.split(text) for char in word]

    def look_up(self, rows: Ints) -> Floats:
        return np.multiply(self.table[rows], 1 / SCALE, dtype=np.float32)


@cache
def shipped_vectors() -> Vectors:
    with np.load(SHIPPED / "vectors.npz") as stored:
        return Vectors(stored["tokens"].tobytes().decode().split("\n"), stored["table"])
