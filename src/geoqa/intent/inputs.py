"""Texts as arrays, the same for training and serving."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from zlib import crc32

import numpy as np

from geoqa.core.models import Alphabet, Floats, Ints
from geoqa.core.text import fold
from geoqa.intent.labels import START, STOP
from geoqa.intent.vectors import shipped_vectors

STEM = 4  # letters


@dataclass(frozen=True, slots=True)
class Masked:
    text: str
    facts: tuple[str, ...] = ()  # what the graph says of the masked spans


@dataclass(frozen=True)
class Coding:
    """How a classifier reads. The defaults suit masked questions."""

    spaced: bool = False  # its tokens are the words of `in_words`, not characters
    grams: bool = False  # the wide part also has single tokens and pairs of them
    buckets: int = 8192  # of the wide part

    def tokens(self, text: str) -> Sequence[str]:
        return [START, *text.split(), STOP] if self.spaced else framed(text)

    def features(self, question: Masked) -> set[str]:
        """For the wide part: the words, and what the graph says of the spans."""
        tokens = self.tokens(question.text)
        words = [token[:STEM] for token in tokens] if self.spaced else shipped_vectors().split(framed(question.text))
        grams = [*tokens, *map(" ".join, pairwise(tokens))] if self.grams else []
        return {*words, *grams, *question.facts}

    def arrays(self, question: Masked, alphabet: Alphabet) -> tuple[Ints, Ints]:
        """The text as `encode` gives it, and its hashed features."""
        hashes = sorted(crc32(feature.encode()) % (self.buckets - 1) + 1 for feature in self.features(question))
        if not self.spaced:
            return encode(framed(question.text), alphabet), np.array(hashes, np.int64)
        tokens = list(self.tokens(question.text))
        rows = [(ord(token[0]), row, 0, 0) for token, row in zip(tokens, alphabet.rows(tokens), strict=True)]
        return np.array(rows, np.int64), np.array(hashes, np.int64)


def batched(arrays: Sequence[tuple[Ints, Ints]]) -> dict[str, np.typing.NDArray[Any]]:
    """The network's inputs."""
    chars, vectors = text_inputs(stack([text for text, _ in arrays]))
    return {"chars": chars, "vectors": vectors, "wide": stack([hashes for _, hashes in arrays])}


def in_words(text: str) -> str:
    """Folded, with one space between words and around punctuation. All numbers of one length are one word."""
    return " ".join(filter(None, map(fold, re.findall(r"\w+|\S", re.sub(r"\d", "0", text)))))


def encode(text: str, alphabet: Alphabet) -> Ints:
    """(length, 4): each character's code point, its row in the alphabet, and the pretrained rows of it and its word."""
    located = shipped_vectors().locate(text)
    rows = [(ord(char), row, *pair) for char, row, pair in zip(text, alphabet.rows(text), located, strict=True)]
    return np.array(rows, np.int64).reshape(-1, 4)


def framed(question: str) -> str:
    return START + question + STOP


def stack(arrays: Sequence[Ints]) -> Ints:
    """Padded with zeros to the longest."""
    stacked = np.zeros((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), np.int64)
    for row, array in zip(stacked, arrays, strict=True):
        row[: len(array)] = array
    return stacked


def text_inputs(encoded: Ints) -> tuple[Ints, Floats]:
    """(..., length, 2) code points and rows, and (..., length, 2, width) pretrained vectors."""
    return np.ascontiguousarray(encoded[..., :2]), shipped_vectors().look_up(encoded[..., 2:])
