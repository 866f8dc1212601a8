"""A sentence and its lexicon matches as arrays, the same for training and serving."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoqa.core.models import Alphabet, Floats, Ints
from geoqa.ner.lexicon import Word

COMMON = "common"  # an everyday word, which names nothing in the graph
OUTERMOST = "outermost"  # no longer name covers it
BEGIN, INSIDE, END, SINGLE, OUTSIDE = range(5)


@dataclass(frozen=True, slots=True)
class Lattice:
    chars: Ints  # (length,)
    marks: Floats  # (length, 4 * kinds): the kinds of word that begin, continue, end at or are this character
    bounds: Ints  # (words, 2): first and last character of each word of two or more
    kinds: Floats  # (words, kinds)


class LatticeBuilder:
    def __init__(self, alphabet: Alphabet, kinds: Sequence[str]) -> None:
        self._alphabet = alphabet
        self._columns = {kind: column for column, kind in enumerate(kinds)}

    def build(self, tokens: str, words: Sequence[Word]) -> Lattice:
        words = sorted(words, key=lambda word: (word.start, -word.end))
        width = len(self._columns)
        marked: list[int] = []
        cells: list[int] = []
        bounds: list[tuple[int, int]] = []
        reach = 0
        for word in words:
            columns = [self._columns[kind] for kind in word.kinds if kind in self._columns]
            if word.end > reach and word.kinds != {COMMON}:
                columns.append(self._columns[OUTERMOST])
                reach = word.end
            for offset, part in enumerate(parts(word.end - word.start), word.start):
                marked += [(offset * 4 + part) * width + column for column in columns]
            if word.end - word.start > 1:
                cells += [len(bounds) * width + column for column in columns]
                bounds.append((word.start, word.end - 1))
        return Lattice(
            np.array(self._alphabet.rows(tokens), np.int64),
            _multi_hot(marked, len(tokens), 4 * width),
            np.array(bounds, np.int64).reshape(-1, 2),
            _multi_hot(cells, len(bounds), width),
        )


def parts(length: int) -> list[int]:
    """BIOES for a span of this length."""
    return [SINGLE] if length == 1 else [BEGIN, *[INSIDE] * (length - 2), END]


def scan_inputs(lattice: Lattice) -> dict[str, np.typing.NDArray[np.generic]]:
    """The exported network's inputs. It steps through dense slots: the words that open at each step, per direction."""
    length = len(lattice.chars)
    opening: list[list[int]] = [[] for _ in range(2 * length)]
    for number, (first, last) in enumerate(lattice.bounds.tolist(), 1):
        opening[2 * first].append(number)
        opening[2 * (length - 1 - last) + 1].append(number)
    width = max(1, *map(len, opening))
    slots = np.array([numbers + [0] * (width - len(numbers)) for numbers in opening], np.int64)
    return {
        "chars": lattice.chars,
        "marks": lattice.marks,
        # Word 0 fills the empty slots. It ends where it starts, so no later character receives it.
        "bounds": np.concatenate([np.zeros((1, 2), np.int64), lattice.bounds]),
        "kinds": np.concatenate([np.zeros((1, lattice.kinds.shape[1]), np.float32), lattice.kinds]),
        "slots": slots.reshape(length, 2, width),
    }


def _multi_hot(places: list[int], rows: int, columns: int) -> Floats:
    array = np.zeros(rows * columns, np.float32)
    array[places] = 1
    return array.reshape(rows, columns)
