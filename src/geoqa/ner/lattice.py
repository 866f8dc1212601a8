"""A sentence and its lexicon matches as arrays, the same for training and serving."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoqa.core.models import Alphabet, Floats, Ints
from geoqa.ner.lexicon import Word

COMMON = "common"  # an everyday word, which names nothing in the graph; finer kinds of it start so too
OUTERMOST = "outermost"  # no longer name covers it
BEGIN, INSIDE, END, SINGLE, OUTSIDE = range(5)
LONGEST_WORD = 64  # a longer match marks its characters, but gets no cell


@dataclass(frozen=True, slots=True)
class Lattice:
    chars: Ints  # (length,)
    marks: Floats  # (length, 4 * kinds): the kinds of word that begin, continue, end at or are this character
    bounds: Ints  # (words, 2): first and last character of each word of two or more
    kinds: Floats  # (words, kinds)
    features: Ints | None = None  # (length, ·): see `geoqa.ner.features`
    rows: Ints | None = None  # (words,): each word's pretrained vector


class LatticeBuilder:
    def __init__(self, alphabet: Alphabet, kinds: Sequence[str]) -> None:
        self._alphabet = alphabet
        self._bits = {kind: 1 << column for column, kind in enumerate(kinds)}
        self._known: dict[frozenset[str], tuple[int, bool]] = {}

    def build(self, tokens: Sequence[str], words: Sequence[Word]) -> Lattice:
        marks, cells, bounds, reach = [0] * (4 * len(tokens)), [], [], 0  # a set of kinds is one integer
        for word in sorted(words, key=lambda word: (word.start, -word.end)):
            first, last = word.start, word.end - 1
            bits, names = self._known.get(word.kinds) or self._learn(word.kinds)
            if names and last >= reach:
                bits, reach = bits | self._bits[OUTERMOST], word.end
            if first == last:
                marks[4 * first + SINGLE] |= bits
                continue
            marks[4 * first + BEGIN] |= bits
            marks[4 * last + END] |= bits
            for at in range(first + 1, last):
                marks[4 * at + INSIDE] |= bits
            if last - first < LONGEST_WORD:
                cells.append(bits)
                bounds.append((first, last))
        return Lattice(
            np.array(self._alphabet.rows(tuple(tokens)), np.int64),
            self._multi_hot(marks).reshape(len(tokens), 4 * len(self._bits)),
            np.array(bounds, np.int64).reshape(-1, 2),
            self._multi_hot(cells),
        )

    def _learn(self, kinds: frozenset[str]) -> tuple[int, bool]:
        """Their bits, and whether such a word is more than an everyday one."""
        bits = sum(self._bits.get(kind, 0) for kind in kinds)
        return self._known.setdefault(kinds, (bits, not all(kind.startswith(COMMON) for kind in kinds)))

    def _multi_hot(self, sets: Sequence[int]) -> Floats:
        size = len(self._bits) // 8 + 1
        packed = np.frombuffer(b"".join([bits.to_bytes(size, "little") for bits in sets]), np.uint8).reshape(-1, size)
        return np.unpackbits(packed, axis=1, count=len(self._bits), bitorder="little").astype(np.float32)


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
    inputs: dict[str, np.typing.NDArray[np.generic]] = {
        "chars": lattice.chars,
        "marks": lattice.marks,
        # Word 0 fills the empty slots. It ends where it starts, so no later character receives it.
        "bounds": np.concatenate([np.zeros((1, 2), np.int64), lattice.bounds]),
        "kinds": np.concatenate([np.zeros((1, lattice.kinds.shape[1]), np.float32), lattice.kinds]),
        "slots": slots.reshape(length, 2, width),
    }
    if lattice.features is not None and lattice.rows is not None:
        inputs |= {"features": lattice.features, "rows": np.concatenate([np.zeros(1, np.int64), lattice.rows])}
    return inputs
