"""The word lists that a tagger was trained with, and keeps in its card: general words, dictionaries and entities."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from geoqa.ner.lattice import COMMON, LONGEST_WORD
from geoqa.ner.lexicon import Word

LIKELIEST = f"{COMMON}/likeliest"  # the word is in the sentence's likeliest segmentation
UNLISTED = 18  # the cost of a token that is no word


class Entry(NamedTuple):
    kinds: frozenset[str]
    cost: int = 0  # -log(frequency), for a general word


class WordList:
    def __init__(self, entries: Mapping[str, Entry], joiner: str = "") -> None:
        """`joiner` stands between the tokens of a word."""
        self.entries, self._joiner = entries, joiner
        self._prefixes = {word[:end] for word in entries for end in range(1, len(word))}

    def find(self, tokens: Sequence[str]) -> Iterator[tuple[int, int, Entry]]:
        """Every match, by start."""
        for start, word in enumerate(tokens):
            for end in range(start + 1, min(start + LONGEST_WORD, len(tokens)) + 1):
                if entry := self.entries.get(word):
                    yield start, end, entry
                if word not in self._prefixes or end == len(tokens):
                    break
                word += self._joiner + tokens[end]

    def words(self, tokens: Sequence[str]) -> list[Word]:
        found = list(self.find(tokens))
        # From the right: the least cost of the rest, and where its first word ends.
        best = [(float(UNLISTED * (len(tokens) - start)), start + 1) for start in range(len(tokens) + 1)]
        starting = {start: list(some) for start, some in groupby(found, lambda match: match[0])}
        for start in reversed(range(len(tokens))):
            ways = [(entry.cost + best[end][0], end) for _, end, entry in starting.get(start, ()) if entry.cost]
            best[start] = min(ways, default=(UNLISTED + best[start + 1][0], start + 1))
        chosen, start = set(), 0
        while start < len(tokens):
            chosen.add((start, start := best[start][1]))
        return [
            Word(start, end, entry.kinds | {LIKELIEST} if entry.cost and (start, end) in chosen else entry.kinds)
            for start, end, entry in found
        ]

    @staticmethod
    def to_card(entries: Mapping[str, Entry]) -> list[Any]:
        groups: dict[Entry, list[str]] = {}
        for word, entry in entries.items():
            groups.setdefault(entry, []).append(word)
        return [[sorted(entry.kinds), entry.cost, "\n".join(words)] for entry, words in groups.items()]

    @classmethod
    def from_card(cls, groups: Sequence[Any], joiner: str) -> WordList:
        entries: dict[str, Entry] = {}
        for kinds, cost, words in groups:
            entries |= dict.fromkeys(words.split("\n"), Entry(frozenset(kinds), cost))
        return cls(entries, joiner)


def merged(words: Iterable[Word]) -> list[Word]:
    """One word for each stretch, with all its kinds."""
    by_bounds: dict[tuple[int, int], Word] = {}
    for word in words:
        known = by_bounds.get((word.start, word.end))
        by_bounds[word.start, word.end] = Word(word.start, word.end, word.kinds | known.kinds) if known else word
    return list(by_bounds.values())
