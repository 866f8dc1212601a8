"""Users' labelled files: tagged sentences, and classified texts. The format is told from the content."""

import csv
import json
import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from geoqa.core.errors import InvalidInputError
from geoqa.core.text import fold
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers.report import Log, printable, shown
from geoqa.kg.readers.text import open_text
from geoqa.ner.lexicon import Word
from geoqa.ner.tagger import Span

logger = logging.getLogger(__name__)


SENTENCE_TOKENS = 5_000  # and characters of a classified text
TYPES, CLASSES = 200, 1_000
LINES_NAMED = 10
CLASS_KEYS = ("intent", "label", "class", "domain")

_TAG = re.compile(r"[Oo0]|([BIMESLUbimeslu])[-_](\S+)")
_HEADERS = {"text", "sentence", "question", "token", "word", "char"}, {*CLASS_KEYS, "tag"}


@dataclass(frozen=True, slots=True)
class Sentence:
    tokens: Sequence[str]
    spans: Sequence[Span]
    intent: str = ""
    line: int = 0
    words: Sequence[Word] = ()  # its lattice

    def in_characters(self) -> Sentence:
        starts = [0, *accumulate(map(len, self.tokens))]
        spans = [Span(starts[span.start], starts[span.end], span.type) for span in self.spans]
        return replace(self, tokens="".join(self.tokens), spans=spans)


class _BadLineError(ValueError):
    """What is wrong with one line."""


def is_spaced(tokens: Iterable[str]) -> bool:
    """Whether the tokens are words of an alphabetic script. Chinese is read by character, however it was cut."""
    words = [len(token) > 1 and unicodedata.east_asian_width(token[0]) != "W" for token in tokens if token.isalpha()]
    return 2 * sum(words) > len(words)


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    log = Log(ReadOptions())
    log.begin(printable(path.name))
    return enumerate((line.rstrip("\n") for line in open_text(path, log).lines()), 1)


def warn_of_lines(path: Path, lines: Sequence[int], what: str) -> None:
    if lines := list(dict.fromkeys(lines)):
        more = f" and {len(lines) - LINES_NAMED} more" * (len(lines) > LINES_NAMED)
        listed = ", ".join(map(str, lines[:LINES_NAMED]))
        logger.warning("%s, line%s %s%s: %s.", printable(path.name), "s" * (len(lines) > 1), listed, more, what)


def read_tagged(path: Path) -> list[Sentence]:
    """A token and its tag on each line, with a blank line after each sentence; or JSON Lines."""
    lines = _content(path)
    if _is_json(lines):
        sentences = _parsed(path, lines, lambda number, line: _json_sentence(number, _record(line)))
    else:
        rows, sentences, stray = _parsed(path, lines, _token_and_tag), [], []
        breaks = [at for at in range(1, len(rows)) if rows[at][0] > rows[at - 1][0] + 1]
        for start, end in pairwise([0, *breaks, len(rows)]):
            numbers, tokens, tags = zip(*rows[start:end], strict=True)
            spans = _spans(tags)
            stray += [numbers[span.start] for span in spans if tags[span.start][0].upper() not in "BSU"]
            sentences.append(Sentence(tokens, spans, line=numbers[0]))
        warn_of_lines(path, stray, "an entity opens without B or S; it is kept, as conlleval keeps it")
    for each in sentences:
        if len(each.tokens) > SENTENCE_TOKENS or sum(map(len, each.tokens)) > 10 * SENTENCE_TOKENS:
            raise InvalidInputError(
                f"{printable(path.name)}, line {each.line}: this sentence has {len(each.tokens):,} tokens, and the "
                f"limit is {SENTENCE_TOKENS:,}, of ten characters on average. Put a blank line after each sentence."
            )
    _limit(path, {span.type for each in sentences for span in each.spans}, TYPES, "entity types")
    _limit(path, {each.intent for each in sentences}, CLASSES, "intents")
    return sentences


def read_classified(path: Path) -> list[tuple[str, str]]:
    return [(text, label) for _, text, label in read_numbered_classified(path)]


def read_numbered_classified(path: Path) -> list[tuple[int, str, str]]:
    """(line, text, class), from `text<TAB>class` lines, two columns of CSV, or JSON Lines."""
    lines = _content(path)
    as_json, tabs = _is_json(lines), 2 * sum("\t" in line for _, line in lines) >= len(lines)

    def row(number: int, line: str) -> tuple[int, str, str]:
        if as_json:
            record = _record(line)
            text = record["text"] if isinstance(record.get("text"), str) else " ".join(_strings(record, "tokens"))
            label = _class_of(record)
        elif tabs:
            text, _, label = line.strip().rpartition("\t")
        else:
            *cells, label = next(csv.reader([line[: 10 * SENTENCE_TOKENS].rstrip(", ")])) or [""]
            text = ",".join(cells)
        if not fold(text) or not label.strip():
            form = '"text" and "label"' if as_json else "a text, a tab and a class"
            raise _BadLineError(f"expected {form}, not {shown(line)}")
        if max(len(text), len(fold(text))) > SENTENCE_TOKENS:
            raise _BadLineError(f"the text is longer than {SENTENCE_TOKENS:,} characters")
        return number, text, label.strip()

    rows = _parsed(path, lines, row)
    _limit(path, {label for *_, label in rows}, CLASSES, "classes")
    return rows


def _content(path: Path) -> list[tuple[int, str]]:
    """The lines that hold something: no blank one, no empty row of a spreadsheet, no header."""
    lines = [
        (number, line)
        for number, line in numbered_lines(path)
        if line.strip() not in ("", ",", ";") and not line.startswith("-DOCSTART-")
    ]
    if lines:
        cells = re.split(r"[\s,;]+", lines[0][1].strip().lower())
        if cells[0] in _HEADERS[0] and cells[-1] in _HEADERS[1]:
            del lines[0]
    if not lines:
        raise InvalidInputError(f"{printable(path.name)} holds no examples.")
    return lines


def _is_json(lines: Sequence[tuple[int, str]]) -> bool:
    return re.match(r'\s*(\{\s*"|\[\s*(\{|$))', lines[0][1]) is not None


def _parsed[T](path: Path, lines: Sequence[tuple[int, str]], parse: Callable[[int, str], T]) -> list[T]:
    """All of the lines, or a refusal that names the bad ones."""
    parsed, faults = [], []
    for number, line in lines:
        try:
            parsed.append(parse(number, line))
        except _BadLineError as error:
            faults.append(f"{printable(path.name)}, line {number}: {error}.")
    if faults:
        more = [f"{len(faults) - LINES_NAMED:,} more lines cannot be read."] * (len(faults) > LINES_NAMED)
        raise InvalidInputError("\n".join(faults[:LINES_NAMED] + more))
    return parsed


def _limit(path: Path, labels: set[str], limit: int, what: str) -> None:
    if len(labels) > limit:
        raise InvalidInputError(
            f"{printable(path.name)} has {len(labels):,} {what}, and the limit is {limit:,}. "
            "Is the label in the last column?"
        )


def _token_and_tag(number: int, line: str) -> tuple[int, str, str]:
    fields = line.split()
    if len(fields) == 1:
        token, separator, tag = fields[0].rpartition(";" if re.search(r";[^,;]+$", fields[0][-200:]) else ",")
        quoted = len(token) > 2 and token[0] == token[-1] == '"'
        fields = [token[1:-1].replace('""', '"') if quoted else token or " ", tag] if separator else fields
    if len(fields) == 1 and line[0].isspace():
        fields = [" ", *fields]
    if len(fields) == 1 or not _TAG.fullmatch(fields[-1]):
        raise _BadLineError(f"expected a token and a tag such as B-ROCK or O, not {shown(line)}")
    return number, fields[0], fields[-1]


def _spans(tags: Sequence[str]) -> list[Span]:
    """From BIO, BIOES, BMES or BILOU. An entity that opens with I counts, as in conlleval."""
    spans: list[Span] = []
    is_open = False
    for at, tag in enumerate(tags):
        part, type_ = tag[0].upper(), tag[2:]
        if part in "IMEL" and is_open and spans[-1].type == type_:
            spans[-1] = Span(spans[-1].start, at + 1, type_)
        elif type_:
            spans.append(Span(at, at + 1, type_))
        is_open = part in "BIM"
    return spans


def _record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
        json.dumps(record, ensure_ascii=False).encode()  # an escaped lone surrogate could not be saved
    except ValueError, RecursionError:
        record = None
    if not isinstance(record, dict):
        raise _BadLineError(f"expected one JSON object on each line, not {shown(line)}")
    return {key.lower(): value for key, value in record.items()}


def _strings(record: dict[str, Any], name: str) -> list[str]:
    values = record.get(name, [])
    if not isinstance(values, list) or not all(isinstance(each, str) for each in values):
        raise _BadLineError(f'"{name}" must be a list of strings')
    return values


def _class_of(record: dict[str, Any]) -> str:
    return next((str(record[name]).strip() for name in CLASS_KEYS if isinstance(record.get(name), str | int)), "")


def _json_sentence(number: int, record: dict[str, Any]) -> Sentence:
    tokens: Sequence[str] = [token or " " for token in _strings(record, "tokens")]
    if not tokens and not (isinstance(tokens := record.get("text", ""), str) and tokens):
        raise _BadLineError('expected "tokens" and "tags", or "text" and "entities"')
    if name := next((name for name in ("tags", "ner_tags") if name in record), None):
        tags = _strings(record, name)
        if len(tags) != len(tokens):
            raise _BadLineError(f"there are {len(tokens)} tokens but {len(tags)} tags")
        if bad := [tag for tag in tags if not _TAG.fullmatch(tag)]:
            raise _BadLineError(f"{shown(bad[0])} is not a tag such as B-ROCK or O")
        return Sentence(tokens, _spans(tags), _class_of(record), number)
    listed = [record[name] for name in ("entities", "spans", "label", "labels") if isinstance(record.get(name), list)]
    if not listed:
        raise _BadLineError('expected "tags", or a list of "entities"')
    spans = sorted({_json_span(each, len(tokens)) for each in listed[0]})
    for first, second in pairwise(spans):
        if second.start < first.end:
            raise _BadLineError(f"the entities at {first.start} and {second.start} overlap; keep one")
    return Sentence(tokens, spans, _class_of(record), number)


def _json_span(entity: Any, length: int) -> Span:
    match entity:
        case (
            [int(start), int(end), str(type_)]
            | {"start": int(start), "end": int(end), "type": str(type_)}
            | {"start": int(start), "end": int(end), "label": str(type_)}
            | {"start_offset": int(start), "end_offset": int(end), "label": str(type_)}
        ) if 0 <= start < end <= length and type_:
            return Span(start, end, type_)
    raise _BadLineError(f"{shown(str(entity))} is not [start, end, type] within the {length} tokens")
