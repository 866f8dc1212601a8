"""A sentence as the network reads it. Training and serving share this."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from geoqa.core.models import Alphabet
from geoqa.core.text import fold
from geoqa.intent.vectors import shipped_vectors

TOPIC = ""  # the predicate of an entry that names what the following sentences are about
LEAD = 4  # positions before the sentence: the end of the current topic's name, and a separator
MARKS = 8
_TAIL = 2  # of padding, which nearly every sentence of a training batch has too


@cache
def _token(char: str) -> str:
    """One for each character, so that offsets need no map, and a space still separates."""
    folded = fold(char)[:1] or " "
    return "0" if folded.isdecimal() else "-" if folded == "~" else folded


def tokens(text: str) -> str:
    return "".join(map(_token, text))


def encode(sentences: Sequence[tuple[str, str]], alphabet: Alphabet, width: int = 0) -> dict[str, NDArray[np.generic]]:
    """From (topic, sentence) pairs, padded to `width` characters at least."""
    vectors = shipped_vectors()
    shape = (len(sentences), LEAD + max(width, *(len(text) for _, text in sentences)) + _TAIL)
    chars, rows = np.zeros(shape, np.int64), np.zeros((*shape, 2), np.int64)
    marks, clauses = np.zeros((*shape, MARKS), np.float32), np.zeros(shape, np.int64)
    for n, (topic, sentence) in enumerate(sentences):
        written = f"{topic[1 - LEAD :]:>{LEAD - 1}}|{sentence}"
        text, name = tokens(written), tokens(topic)
        named = text.replace(name, "\0" * len(name)) if name else text
        words = [(word, at) for word in vectors.split(text) for at in range(len(word))]
        chars[n, : len(text)] = alphabet.rows(text)
        rows[n, : len(text)] = [(vectors.rows.get(word[at], 0), vectors.rows.get(word, 0)) for word, at in words]
        marks[n, : len(text)] = [
            (1, bool(topic), at == 0, at == len(word) - 1, mark == "\0", raw.isupper(), char.isascii(), char.isalpha())
            for (word, at), mark, raw, char in zip(words, named, written, text, strict=True)
        ]
        clauses[n, : len(text)] = [char in ",;" for char in text]
    return {"chars": chars, "vectors": vectors.look_up(rows), "marks": marks, "clauses": clauses.cumsum(1)}
