"""Users' labelled files: tagged sentences, and classified texts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from geoqa.core.errors import InvalidInputError
from geoqa.core.text import fold
from geoqa.intent.vectors import shipped_vectors
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers.report import Log
from geoqa.kg.readers.text import open_text
from geoqa.ner.decode import LONGEST_SPAN
from geoqa.ner.lattice import COMMON
from geoqa.ner.lexicon import Substrings, Word
from geoqa.ner.tagger import Span
from geoqa.training.examples import Tagged

_TAG = re.compile(r"O|([BIMES])[-_](\S+)")


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    log = Log(ReadOptions())
    log.begin(path.name)
    return enumerate((line.rstrip("\n") for line in open_text(path, log).lines()), 1)


def read_tagged(path: Path) -> list[Tagged]:
    """BIO, BIOES or BMES: a token and its tag on each line, and a blank line after each sentence."""
    sentences: list[Tagged] = []
    text, is_open = "", False
    spans: list[Span] = []
    for number, line in (*numbered_lines(path), (0, "")):
        fields = line.split()
        if not fields:
            sentences += [Tagged(text, (), spans)] if text else []
            text, spans, is_open = "", [], False
            continue
        if not (tag := _TAG.fullmatch(fields[-1])):
            raise InvalidInputError(
                f"{path.name}, line {number}: expected a token and a tag such as B-ROCK or O, not {line[:40]!r}."
            )
        start, (part, type_) = len(text), tag.groups()
        text += (fold(fields[0]) if len(fields) > 1 else "") or "_"
        if part in ("I", "M", "E") and is_open and spans[-1].type == type_:
            spans[-1] = Span(spans[-1].start, len(text), type_)
        elif part:  # an entity that opens with I counts, as in conlleval
            spans.append(Span(start, len(text), type_))
        is_open = part in ("B", "I", "M")
    if not sentences:
        raise InvalidInputError(f"{path.name} holds no sentences.")
    return sentences


def read_classified(path: Path) -> list[tuple[str, str]]:
    """`text<TAB>class` lines."""
    rows = []
    for number, line in numbered_lines(path):
        text, _, label = line.strip().rpartition("\t")
        if fold(text) and label:
            rows.append((text, label.strip()))
        elif line.strip():
            raise InvalidInputError(
                f"{path.name}, line {number}: expected a text, a tab and a class, not {line[:40]!r}."
            )
    if not rows:
        raise InvalidInputError(f"{path.name} holds no examples.")
    return rows


def terms_of(sentences: Sequence[Tagged]) -> dict[str, str]:
    return {
        each.text[span.start : span.end]: span.type
        for each in sentences
        for span in each.spans
        if span.end - span.start > 1
    }


def with_words(sentence: Tagged, terms: Mapping[str, str]) -> Tagged:
    """With the lattice that common words and a term list give it."""
    substrings = Substrings(sentence.text, LONGEST_SPAN // 2)
    kinds = {(start, end): {COMMON} for start, end, _ in substrings.found_in(shipped_vectors().words)}
    for start, end, type_ in substrings.found_in(terms):
        kinds.setdefault((start, end), set()).update(("name", type_))
    return Tagged(sentence.text, [Word(*bounds, frozenset(each)) for bounds, each in kinds.items()], sentence.spans)
