"""What a tagger knows before it is trained: general words, a user's dictionaries, and pretrained vectors."""

import gzip
import zlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from importlib.metadata import distribution
from math import log
from pathlib import Path

import numpy as np

from geoqa.core.errors import InvalidInputError
from geoqa.core.models import UNKNOWN, Alphabet, Floats
from geoqa.core.text import fold
from geoqa.intent.vectors import shipped_vectors
from geoqa.kg.readers import read_dictionary
from geoqa.kg.readers.report import printable, shown
from geoqa.ner.features import key
from geoqa.ner.lattice import COMMON
from geoqa.ner.wordlist import Entry

VECTOR_LINE_BYTES = 64 * 1024
VECTOR_WORDS = 100_000  # the first of a file are kept, and any later one that the training data has
DICTIONARY_TYPES = 100  # rarer types only mark a term


@cache
def general_words() -> dict[str, Entry]:
    """jieba's dictionary (MIT), with each word's part of speech and rarity as its kinds."""

    @cache
    def entry(count: str, speech: str) -> Entry:
        cost = max(round(log(6e7 / int(count))), 1)  # the counts sum to 60 million
        kinds = (COMMON, f"{COMMON}/{speech[: 2 if speech[0] == 'n' else 1]}", f"{COMMON}/rarity{cost // 3}")
        return Entry(frozenset(kinds), cost)

    lines = distribution("jieba").locate_file("jieba/dict.txt").read_text("utf-8").splitlines()
    words = {word: entry(count, speech) for word, count, speech in map(str.split, lines)}
    return {fold(word): each for word, each in words.items()} | words


def dictionary_words(paths: Sequence[Path], joiner: str) -> dict[str, Entry]:
    """Any term list that `geoqa import --dictionary` reads."""
    if not paths:
        return {}
    dictionary, _ = read_dictionary("training", paths)
    terms = {alias: dictionary.terms[some[0]] for alias, some in dictionary.aliases.items()} | dict(dictionary.terms)
    entries = {
        type_: Entry(frozenset(["term", f"term/{type_}"]))
        for type_, _ in Counter(filter(None, terms.values())).most_common(DICTIONARY_TYPES)
    }
    return {
        joiner.join(map(key, term.split())) if joiner else fold(term): entries.get(type_, Entry(frozenset(["term"])))
        for term, type_ in terms.items()
    }


def read_vectors(path: Path, wanted: Collection[str]) -> dict[str, Floats]:
    """word2vec's or GloVe's text format, gzipped or not, centred and scaled to length 1."""
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    vectors: dict[str, Floats] = {}
    number = width = 0
    try:
        with gzip.open(path) if zipped else path.open("rb") as lines:
            while line := lines.readline(VECTOR_LINE_BYTES):
                number += 1
                token, _, rest = line.decode("utf-8-sig").replace("\t", " ").rstrip().partition(" ")
                if not token or (number == 1 and rest.isdigit()):
                    continue
                if (name := key(token)) not in vectors and (len(vectors) < VECTOR_WORDS or name in wanted):
                    vector = vectors[name] = np.array(rest.split(), np.float32)
                    width = width or len(vector)
                    if not 0 < len(vector) == width or not np.isfinite(vector).all():
                        raise ValueError(f"{shown(token)} does not have {width or 'any'} finite numbers")
    except (ValueError, OSError, EOFError, zlib.error) as error:
        raise InvalidInputError(
            f"{printable(path.name)}, line {max(number, 1)}: expected a token and its numbers, as UTF-8 text in "
            f"word2vec's format ({printable(str(error))})."
        ) from error
    if not vectors:
        raise InvalidInputError(f"{printable(path.name)} holds no vectors.")
    table = np.stack(list(vectors.values()))
    table -= table.mean(0)
    return dict(zip(vectors, table / np.linalg.norm(table, axis=1, keepdims=True).clip(1e-9), strict=True))


def vector_table(alphabet: Alphabet, *, shipped: bool, own: Mapping[str, Floats]) -> Floats:
    """(alphabet, width): the shipped vectors and a user's side by side, and zeros where a token has none."""
    tokens, halves = [""] * (UNKNOWN + 1) + alphabet.tokens, []
    if shipped:
        vectors = shipped_vectors()
        halves.append(vectors.look_up(np.array([vectors.rows.get(token, 0) for token in tokens])))
    if any(token in own for token in tokens):
        zeros = np.zeros_like(next(iter(own.values())))
        halves.append(np.stack([own.get(token, zeros) for token in tokens]))
    if not halves:
        return np.zeros((len(tokens), 1), np.float32)
    table: Floats = np.concatenate(halves, 1) / np.float32(len(halves) ** 0.5)
    return table
