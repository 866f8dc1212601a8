"""Finding known words in a text, and the 14 types."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

AREA, FOSSIL, PREDICATE = "GARE", "BPAL", "RELA"
TYPES = (
    *("GARE", "GEHE", "GEFF", "GENT", "GLOC", "GMET", "GSCI"),
    *("BENT", "BFUN", "BMET", "BPAL", "BBOT", "BINS", PREDICATE),
)
VALUE = "VALU"  # an attribute's value or a quantity: tagged so that it can be masked, but not an entity


@dataclass(frozen=True, slots=True)
class Word:
    """An edge of the lattice. `kinds` says what the lexicon knows it as: types, and marks such as "class"."""

    start: int
    end: int
    kinds: frozenset[str]


class Substrings:
    """Every substring of a text, to probe word lists with.

    A question has about a hundred, so probing costs less than walking an automaton, and a new word list is ready as
    soon as it is a dict.
    """

    def __init__(self, text: str, longest: int) -> None:
        self._text = text
        self._pieces = {
            text[start:end]
            for start in range(len(text))
            for end in range(start + 1, min(start + longest, len(text)) + 1)
        }

    def found_in[T](self, words: Mapping[str, T]) -> Iterator[tuple[int, int, T]]:
        for piece in words.keys() & self._pieces:
            start = self._text.find(piece)
            while start >= 0:
                yield start, start + len(piece), words[piece]
                start = self._text.find(piece, start + 1)
