"""Tells a file's format from its first bytes, and hands it to the reader of that format."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Literal

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError
from geoqa.kg import cypher
from geoqa.kg.options import InputFile, ReadOptions
from geoqa.kg.readers import scel
from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.cypher_script import read_script
from geoqa.kg.readers.delimited import Row, check_rows, find_delimiter, read_rows
from geoqa.kg.readers.dictionary import is_term_list, read_term_json, read_term_rows, read_term_text
from geoqa.kg.readers.dictionary_builder import DictionaryBuilder
from geoqa.kg.readers.grid import read_grid
from geoqa.kg.readers.json_records import read_json
from geoqa.kg.readers.layout import HEADER_ROWS, SAMPLE_ROWS, LayoutError, triple_roles
from geoqa.kg.readers.neo4j_admin import AdminFiles, is_admin_header
from geoqa.kg.readers.rdf import read_rdf
from geoqa.kg.readers.report import Log
from geoqa.kg.readers.text import TextFile, open_text
from geoqa.kg.readers.workbook import sheets

_ZIP = b"PK\x03\x04"
_ID = re.compile(r"(?=.*\d)[\w.:-]+", re.ASCII)
_UNREAD = {
    b"\xd0\xcf\x11\xe0": "an old or a password-protected Office file. Save it as xlsx or CSV",
    b"\x1f\x8b": "a gzip file. Unpack it first",
    b"%PDF": "a PDF, which holds no table that can be read",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}
_TEXT_FORMATS = {
    "json": re.compile(r'\{\s*("|\}|$)|\[\s*([\[{"\]]|$)'),
    "turtle": re.compile(
        r"@(prefix|base)\b|(prefix\s+\S*:\s*|base\s+)<|(<[^<>]*>|_:\S+)(\s*<[^<>]*>\s*[<\"_\d]|\s+a\s)|<\w+:[^<>\s]*>\s*$",
        re.IGNORECASE,
    ),
    "markup": re.compile(r"<(\?xml|!doctype|html|rdf:)", re.IGNORECASE),
}


def read_facts(file: InputFile, builder: Builder, admin_files: AdminFiles) -> None:
    log = builder.log
    start = _first_bytes(file, log)
    if start.startswith(scel.MAGIC):
        raise log.refusal(0, "this is a Sogou term list, which has no facts. Load it as a dictionary")
    if start.startswith(_ZIP):
        _read_sheets(sheets(file.path, log), builder)
        return
    text = open_text(file.path, log)
    reader = {"json": read_json, "turtle": read_rdf, "cypher": read_script}.get(_text_format(text))
    if reader is not None:
        reader(text, builder)
        return
    delimiter = find_delimiter(text) or ","
    check_rows(text, delimiter, limits.SOURCE_FACTS)
    rows = partial(read_rows, text, delimiter)
    if not admin_files.offer(rows):
        read_grid(rows(), builder, escaped=True)


def read_terms(file: InputFile, builder: DictionaryBuilder) -> None:
    log = builder.log
    start = _first_bytes(file, log)
    if start.startswith(scel.MAGIC):
        for number, term in scel.scel_terms(file.path.read_bytes(), log):
            builder.add(number, term)
    elif start.startswith(_ZIP):
        for rows in sheets(file.path, log):
            read_term_rows(rows, builder)
    else:
        text = open_text(file.path, log)
        kind = _text_format(text)
        if kind in ("turtle", "cypher"):
            raise log.refusal(1, "this is a graph, not a term list. Load it as a source")
        (read_term_json if kind == "json" else read_term_text)(text, builder)


def peek(path: Path, options: ReadOptions) -> Literal["terms", "neo4j-admin", "edges", "other"]:
    """What a file is, where its first lines leave no doubt. Reading it gives the reason if it cannot be read."""
    log = Log(options)
    if not path.is_file():
        return "other"
    with suppress(InvalidInputError):
        start = _first_bytes(InputFile(path, path.name), log)
        if start.startswith((scel.MAGIC, _ZIP)):
            return "other" if start.startswith(_ZIP) else "terms"
        text = open_text(path, log)
        if _text_format(text) != "table" or options.layout or options.columns:
            return "other"
        delimiter = find_delimiter(text)
        rows = [cells for _, cells in islice(read_rows(text, delimiter or "\t"), SAMPLE_ROWS)]
        if any(map(is_admin_header, rows[:HEADER_ROWS])):
            return "neo4j-admin"
        if is_term_list(rows):
            return "terms"
        if rows and (roles := triple_roles(rows[0], {})):
            ends = (cell for cells in rows[1:] for cell in cells[roles["subject"] :][:1] + cells[roles["object"] :][:1])
            return "edges" if all(_ID.fullmatch(end) for end in ends if end) else "other"
    return "other"


def _read_sheets(tables: Iterator[Iterator[Row]], builder: Builder) -> None:
    """A sheet of remarks does not spoil a workbook that has facts on another."""
    before, unclear = builder.offered, []
    for rows in tables:
        try:
            read_grid(rows, builder, escaped=False)
        except LayoutError as error:
            unclear.append(error)
            builder.log.note(0, "skipped", f"this sheet is left out. {error}")
    if unclear and builder.offered == before:
        raise unclear[0]


def _first_bytes(file: InputFile, log: Log) -> bytes:
    log.begin(file.name)
    try:
        with file.path.open("rb") as stream:
            start = stream.read(8)
    except OSError as error:
        raise InvalidInputError(f"{file.path} cannot be read: {error.strerror}.") from None
    for magic, what in _UNREAD.items():
        if start.startswith(magic):
            raise log.refusal(0, f"this is {what}")
    return start


def _text_format(text: TextFile) -> str:
    for line in islice(text.lines(limits.DOCUMENT_BYTES), 1000):
        line = line[:4000].strip()
        if line == cypher.EXPORT_MARK:
            return "cypher"
        if line and not line.startswith(("#", "//")):
            kind = next((name for name, pattern in _TEXT_FORMATS.items() if pattern.match(line)), "table")
            if kind == "markup":
                raise text.log.refusal(1, "this is XML or HTML. Save it as CSV, xlsx, JSON or Turtle")
            return kind
    return "table"
