"""What a tagger trained on a corpus also reads: bigrams, shapes, spelling and word vectors."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from geoqa.core.models import PADDING, UNKNOWN, Alphabet
from geoqa.core.text import fold
from geoqa.ner.lattice import Lattice, LatticeBuilder
from geoqa.ner.lexicon import Word
from geoqa.ner.wordlist import LIKELIEST

# The columns of a token's features: the word that it stands in, its two bigrams and its shape, then its letters.
WITHIN, GRAMS, LETTERS = 0, slice(1, 4), slice(4, None)
SPELT = 14  # letters read of a word token


@lru_cache(maxsize=1 << 16)
def key(token: str) -> str:
    """A token as word lists and embeddings know it. All numbers of one length are one word."""
    return (re.sub(r"\d", "0", fold(token)) if len(token) > 1 else fold(token)) or "_"


@lru_cache(maxsize=1 << 16)
def shape(token: str) -> str:
    """The Unicode categories of its first and last character: what folding hides, and a rare token still has."""
    return f"{unicodedata.category(token[0])}\t{unicodedata.category(token[-1])}\t"


def bigrams(keys: Sequence[str]) -> list[str]:
    return [f"{first}\t{second}" for first, second in pairwise(["", *keys, ""])]


@dataclass(frozen=True)
class Features:
    grams: Alphabet  # bigrams and shapes
    letters: Alphabet  # empty unless tokens are words
    words: Alphabet  # those with a pretrained vector
    joiner: str  # between tokens: nothing for characters, a space for words

    def add(self, lattice: Lattice, tokens: Sequence[str], keys: Sequence[str], words: Sequence[Word]) -> Lattice:
        within = [UNKNOWN] * len(keys)
        for word in words:
            if LIKELIEST in word.kinds:
                spelt = self.joiner.join(keys[word.start : word.end])
                within[word.start : word.end] = self.words.rows([spelt]) * (word.end - word.start)
        pairs = self.grams.rows(bigrams(keys))
        features = np.array([within, pairs[:-1], pairs[1:], self.grams.rows(list(map(shape, tokens)))], np.int64).T
        if self.letters.tokens:
            letters = [self.letters.rows(token[:SPELT]) + [PADDING] * (SPELT - len(token)) for token in tokens]
            features = np.concatenate([features, letters], 1)
        rows = self.words.rows([self.joiner.join(keys[first : last + 1]) for first, last in lattice.bounds.tolist()])
        return replace(lattice, features=np.ascontiguousarray(features), rows=np.array(rows, np.int64))

    def to_card(self) -> dict[str, Any]:
        alphabets = {"grams": self.grams, "letters": self.letters, "words": self.words}
        return {name: alphabet.tokens for name, alphabet in alphabets.items()} | {"joiner": self.joiner}

    @classmethod
    def from_card(cls, card: Mapping[str, Any]) -> Features:
        return cls(Alphabet(card["grams"]), Alphabet(card["letters"]), Alphabet(card["words"]), card["joiner"])


def encode(builder: LatticeBuilder, features: Features | None, tokens: Sequence[str], words: Sequence[Word]) -> Lattice:
    """Without `features`, as in the shipped tagger, the tokens must be folded already."""
    if features is None:
        return builder.build(tokens, words)
    keys = list(map(key, tokens))
    return features.add(builder.build(keys, words), tokens, keys, words)
