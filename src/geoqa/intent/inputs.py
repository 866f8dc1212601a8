"""Texts as arrays, the same for training and serving."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from geoqa.core.models import Alphabet, Floats, Ints
from geoqa.intent.labels import START, STOP
from geoqa.intent.vectors import shipped_vectors

WIDE_BUCKETS = 8192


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


def wide_features(question: str, facts: Sequence[str]) -> Ints:
    """Hashed words of the question, and what the graph says of its spans."""
    features = {*shipped_vectors().split(framed(question)), *facts}
    return np.array(sorted(crc32(feature.encode()) % (WIDE_BUCKETS - 1) + 1 for feature in features), np.int64)
