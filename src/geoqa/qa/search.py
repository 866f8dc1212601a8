"""Full-text search over a source's prose: 定义, and the other attributes that are sentences."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from geoqa.core.models import Floats, Ints
from geoqa.core.text import fold
from geoqa.intent.content import PARTICLES
from geoqa.kg.model import Triple

INDEXED_CHARS = 200  # of each passage
PAIR_WEIGHT = 0.7
_CODE_BITS, _ROW_BITS = 21, 20
_IDLE = dict.fromkeys(map(ord, PARTICLES))
_BREAKS = dict.fromkeys(map(ord, ",.。、;:?!()“”\"'_"), " ")


def _grams(text: str) -> tuple[Ints, Ints]:
    """Each character and each pair of neighbours as a number, and the line that it is on."""
    codes = np.frombuffer(text.translate(_IDLE).translate(_BREAKS).encode("utf-32-le"), np.uint32).astype(np.int64)
    lines, solid = np.cumsum(codes == ord("\n")), codes > ord(" ")
    paired = solid[:-1] & solid[1:]
    pairs = (codes[:-1] << _CODE_BITS | codes[1:])[paired]
    return np.concatenate([codes[solid], pairs]), np.concatenate([lines[solid], lines[:-1][paired]])


class PassageIndex:
    def __init__(self, passages: Sequence[Triple]) -> None:
        self.passages = passages
        self.rarity = lru_cache(maxsize=4096)(self._rarity)
        self.rows: dict[str, list[int]] = {}
        for row, (subject, _, _) in enumerate(passages):
            self.rows.setdefault(subject, []).append(row)
        grams, rows = _grams(
            "\n".join(
                f"{fold(name)} {fold(predicate)} {fold(text[:INDEXED_CHARS])}" for name, predicate, text in passages
            )
        )
        entries = np.sort(grams << _ROW_BITS | rows)
        entries = entries[np.diff(entries, prepend=-1) > 0]
        self._grams, self._rows = entries >> _ROW_BITS, entries & (1 << _ROW_BITS) - 1
        _, counts = np.unique(self._grams, return_counts=True)
        self.sizes = np.bincount(self._rows, self._weights(self._grams, np.repeat(counts, counts)), len(passages))

    def match(self, text: str) -> tuple[Floats, Floats]:
        """In characters and in pairs, the weight a text shares with each passage, (2, passages), and its own."""
        grams = np.unique(_grams(text)[0])
        starts, ends = self._grams.searchsorted(grams), self._grams.searchsorted(grams, "right")
        counts, size = ends - starts, len(self.passages)
        weights, is_pair = self._weights(grams, counts), grams >> _CODE_BITS > 0
        entries = np.arange(counts.sum()) + np.repeat(ends - counts.cumsum(), counts)
        cells = self._rows[entries] + np.repeat(is_pair * size, counts)
        shared = np.bincount(cells, np.repeat(weights, counts), 2 * size).reshape(2, size)
        return shared.astype(np.float32), np.bincount(is_pair, weights, 2).astype(np.float32)

    def _rarity(self, word: str) -> float:
        """The weight of its rarest character or pair."""
        grams = _grams(word)[0]
        counts = self._grams.searchsorted(grams, "right") - self._grams.searchsorted(grams)
        return float(self._weights(grams, counts).max(initial=0.01))

    def _weights(self, grams: Ints, counts: Ints) -> Floats:
        # Scaled so that a gram in one passage weighs 1, in a graph of any size.
        size = max(len(self.passages), 300)
        rarity = np.log(size / (counts + 2) + 1) / np.log(size / 3 + 1)
        weights: Floats = (np.minimum(rarity, 1) * np.where(grams >> _CODE_BITS, PAIR_WEIGHT, 1)).astype(np.float32)
        return weights
