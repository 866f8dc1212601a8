"""Term lists: a term a line, tables with types and aliases, and jieba's and THUOCL's frequency lists."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from geoqa.core import limits
from geoqa.kg.model import Dictionary
from geoqa.kg.readers import vocabulary
from geoqa.kg.readers.cells import TYPES, is_chinese, is_number, split_aliases, type_name
from geoqa.kg.readers.delimited import Row, check_rows, find_delimiter, read_rows, unescaped
from geoqa.kg.readers.dictionary_builder import DictionaryBuilder
from geoqa.kg.readers.json_records import json_records
from geoqa.kg.readers.layout import HEADER_ROWS, SAMPLE_ROWS
from geoqa.kg.readers.property_graph import as_text, flatten
from geoqa.kg.readers.report import Log
from geoqa.kg.readers.text import TextFile

_JIEBA = re.compile(r"(.+?)(?: +(\d+))?(?: +([a-z]{1,4}|[A-Z]{4}))?")  # term, frequency, part of speech or type
_SOGOU_TEXT = re.compile(r"(?:'[a-z]+)+ (\S+)")  # 'shi'ying 石英
_SYLLABLES = re.compile(r"[a-z]{1,6}(?:[ '][a-z]{1,6})+")
_FREQUENCY = re.compile(r"\d+( [a-z]{1,4})?")
_PUNCTUATION = re.compile("[。！？；：，、;:|>]")  # of a sentence, or between cells that were not told apart
_LOCANTS = re.compile(r"\d(?:,\d+)+-")  # 1,3-丁二烯


def needs_header(dictionary: Dictionary) -> bool:
    """Whether its lines, written bare, could be read as something else: a header, frequencies, or a CSV file."""
    return (
        _is_term_header(next(iter(dictionary.terms), ""))
        or any(map(is_number, {*dictionary.terms, *dictionary.terms.values()}))
        or not (any(dictionary.terms.values()) or all(term.isalnum() for term in dictionary.terms))
    )


def is_term_list(sample: Sequence[Sequence[str]]) -> bool:
    """Whether a table that begins with these rows can be nothing else."""
    rows = [cells for cells in sample if not _is_comment(cells[0])]
    if len(rows) > 1 and _is_term_header(rows[0][0]) and all(map(_is_typed, rows[1:])):
        del rows[0]
    if len(rows) <= 2 and any(is_number("".join(cells[1:])) for cells in rows):
        return False  # 石英,7 is as likely a fact that lacks its predicate
    names = sum(is_chinese(cells[0]) and not _PUNCTUATION.search(cells[0]) for cells in rows)
    return names > len(rows) / 2 and all(map(_is_term_row, rows))


def _is_term_row(cells: Sequence[str]) -> bool:
    """A lone term, a term and its frequency, or a term and one of the 14 types: no source has such rows."""
    if len(cells) == 1:
        return len(cells[0]) <= limits.SHORT_VALUE_CHARS
    return _is_typed(cells) or _FREQUENCY.fullmatch(" ".join(cells[1:])) is not None


def _is_typed(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and type_name(cells[1]) in TYPES


def _is_term_header(cell: str) -> bool:
    return vocabulary.fold(cell) in vocabulary.section("dictionary")["term"]


def read_term_text(text: TextFile, builder: DictionaryBuilder) -> None:
    check_rows(text, "\t", limits.DICTIONARY_TERMS)
    delimiter = text.log.options.delimiter or _term_delimiter(text)
    if delimiter is not None and delimiter != " ":
        rows = read_rows(text, delimiter)
        read_term_rows(unescaped(rows), builder)
        return
    text.log.file.format = "text"
    sample = [_JIEBA.fullmatch(line) for _, line in islice(_term_lines(text), SAMPLE_ROWS)]
    # "pillow lava" is a term and 玄武岩 n is not, so a list of English terms is never cut.
    counted = any(m and ((m[2] and m[3]) or ((m[2] or m[3]) and not m[1].isascii())) for m in sample)
    text.log.file.layout = "term, frequency, part of speech" if counted else "a term a line"
    for number, line in _term_lines(text):
        if line[0] == "'" and (match := _SOGOU_TEXT.fullmatch(line)):
            builder.add(number, match[1])
        elif counted and " " in line and (match := _JIEBA.fullmatch(line)) and (match[2] or not match[1].isascii()):
            builder.add(number, match[1], match[3] if (match[3] or "").isupper() else "")
        elif number == 1 and _is_term_header(line):
            text.log.infer("line 1 is a header")
        else:
            builder.add(number, line)


def read_term_json(text: TextFile, builder: DictionaryBuilder) -> None:
    """A list of terms, a list of objects with the keys of a header, or an object from terms to types."""
    names = vocabulary.section("dictionary")
    for line, record in json_records(text):
        if not isinstance(record, dict):
            cells = [as_text(cell) for cell in (record if isinstance(record, list) else [record])] or [""]
            builder.add(line, cells[0], "".join(cells[1:2]), cells[2:])
            continue
        fields = [(vocabulary.fold(key), value) for key, value in flatten(record)]
        terms, kinds, aliases = ([v for k, v in fields if k in names[role]] for role in ("term", "type", "aliases"))
        if terms:
            builder.add(line, terms[0], "".join(kinds[:1]), aliases)
        elif all(isinstance(kind, str) for kind in record.values()):
            for term, kind in record.items():
                builder.add(line, term, "" if is_number(kind) else kind)
        else:
            text.log.malformed(line, "an object needs the key term, and may have type and aliases")


def read_term_rows(rows: Iterator[Row], builder: DictionaryBuilder) -> None:
    log = builder.log
    rows = (row for row in rows if not _is_comment(row[1][0]))
    sample = list(islice(rows, SAMPLE_ROWS))
    start, roles = _term_columns(sample, log)
    for line, _ in sample[: max(start - 1, 0)]:
        log.note(line, "skipped", "this line is above the table")
    log.file.layout = ", ".join(role for role in ("term", "type", "aliases") if roles[role])
    (term,), kinds, others = roles["term"], roles["type"], roles["aliases"]
    bare = min(others, default=limits.COLUMNS)  # a row of so many cells has no aliases
    for line, cells in chain(sample[start:], rows):
        count = len(cells)
        kind = cells[kinds[0]] if kinds and kinds[0] < count else ""
        aliases = (
            [alias for column in others if column < count for alias in _aliases(cells[column])] if count > bare else ()
        )
        builder.add(line, cells[term] if term < count else "", kind, aliases)


def _term_columns(sample: Sequence[Row], log: Log) -> tuple[int, Mapping[str, Sequence[int]]]:
    """How many rows come before the terms, and the columns of each role."""
    names = vocabulary.section("dictionary")
    for position, (line, cells) in enumerate(sample[:HEADER_ROWS] if log.options.header is not False else ()):
        roles = {role: [i for i, cell in enumerate(cells) if vocabulary.fold(cell) in names[role]] for role in names}
        known = sum(map(len, roles.values())) + sum(vocabulary.fold(c) in vocabulary.words("serial") for c in cells)
        if roles["term"] and (known > 1 or (position == 0 and not TYPES.intersection(cells))):
            log.infer(f"line {line} is a header")
            return position + 1, {**roles, "term": roles["term"][:1]}
    start = int(bool(log.options.header))
    rows = [cells for _, cells in sample[start:]]

    width = max(map(len, rows), default=0)
    filled = {column: [row[column] for row in rows if column < len(row) and row[column]] for column in range(width)}

    def mostly(column: int, test: Callable[[str], bool]) -> bool:
        return sum(map(test, filled.get(column, ()))) > len(filled.get(column, ())) / 2

    kind = next((column for column in filled if mostly(column, lambda cell: cell.upper() in TYPES)), None)
    texts = [column for column in filled if filled[column] and column != kind and not mostly(column, is_number)]
    term = max(texts, key=lambda column: len(filled[column]) > 0.9 * len(rows), default=0)
    if kind is None and mostly(term + 1, is_number):
        log.infer(f"column {term + 2} is a frequency, and is left out with what follows it")
        return start, {"term": [term], "type": [], "aliases": []}
    spelt = sum(_is_pinyin(*row[term : term + 2]) for row in rows if len(row) > term + 1)
    if kind is None and spelt > 0.8 * len(rows):
        log.infer(f"column {term + 2} is pinyin, and is left out with what follows it")
        return start, {"term": [term], "type": [], "aliases": []}
    kind = term + 1 if kind is None else kind
    others = [c for c in range(max(width, term + 3)) if c not in (term, kind) and not mostly(c, is_number)]
    return start, {"term": [term], "type": [kind], "aliases": others}


def _is_pinyin(term: str, cell: str) -> bool:
    """A syllable for each character, as input methods list their words."""
    return _SYLLABLES.fullmatch(cell) is not None and len(re.split("[ ']", cell)) == len(term)


def _aliases(cell: str) -> list[str]:
    """A comma between digits belongs to the name, as in 2,4-D."""
    return split_aliases(re.sub(r"(?<!\d),|,(?!\d)", "、", cell)) if cell else []


def _term_delimiter(text: TextFile) -> str | None:
    """A tab counts however few lines have one, unless something else separates the cells."""
    delimiter = find_delimiter(text)
    if delimiter == "," and not _commas_separate(text):
        delimiter = None
    top = [line for _, line in islice(_term_lines(text), SAMPLE_ROWS)]
    if (
        delimiter
        and sum(delimiter in line for line in top) > 2 * sum("\t" in line for line in top)
        and delimiter != " "
    ):
        return delimiter
    return "\t" if any("\t" in line for _, line in _term_lines(text)) else delimiter


def _commas_separate(text: TextFile) -> bool:
    """In a plain list, the odd term holds a comma."""
    lines = [line for _, line in islice(_term_lines(text), SAMPLE_ROWS)]
    typed = any(TYPES.intersection(line.upper().split(",")[1:]) for line in lines)
    return typed or sum("," in _LOCANTS.sub("", line) for line in lines) > 0.3 * len(lines)


def _term_lines(text: TextFile) -> Iterable[tuple[int, str]]:
    for number, raw in enumerate(text.lines(), 1):
        if (line := raw.strip()) and not _is_comment(line):
            yield number, line


def _is_comment(line: str) -> bool:
    return line.startswith("#")
