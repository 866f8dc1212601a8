"""A source or a dictionary as a file that reads back the same."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import batched
from typing import IO
from urllib.parse import quote

from geoqa.core.errors import InvalidInputError
from geoqa.kg import cypher
from geoqa.kg.model import Dictionary
from geoqa.kg.readers.cells import UNTYPED, escape_formula
from geoqa.kg.readers.dictionary import needs_header
from geoqa.kg.readers.dictionary_builder import aliases_by_term
from geoqa.kg.readers.rdf import GEOQA
from geoqa.kg.table import FactTable

HEADER = ("subject", "predicate", "object", "subject_type", "object_type", "citation")

_SHEET_ROWS = 1_000_000  # Excel stops at 1,048,576
_STATEMENT_ROWS = 1_000


@dataclass(frozen=True)
class Format:
    suffix: str
    media_type: str
    write: Callable[[FactTable, IO[bytes]], None]


def export_format(name: str) -> Format:
    for key, chosen in FORMATS.items():
        if name.lower() in (key, chosen.suffix[1:]):
            return chosen
    raise InvalidInputError(f"{name!r} is not an export format. Use one of: {', '.join(FORMATS)}.")


def write_dictionary(dictionary: Dictionary, out: IO[bytes]) -> None:
    aliases = aliases_by_term(dictionary)
    with _text(out, "utf-8") as text:
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        if needs_header(dictionary):
            writer.writerow(("term", "type", "aliases"))
        for term, kind in dictionary.terms.items():
            cells = (term, kind, "、".join(aliases[term])) if term in aliases else (term, kind) if kind else (term,)
            writer.writerow(map(escape_formula, cells))


def _write_csv(table: FactTable, out: IO[bytes]) -> None:
    with _text(out, "utf-8-sig") as text:  # Excel reads UTF-8 only after a BOM
        writer = csv.writer(text)
        writer.writerow(HEADER)
        writer.writerows(map(escape_formula, row) for row in _rows(table))


def _write_xlsx(table: FactTable, out: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    for number, row in enumerate(_rows(table)):
        if number % _SHEET_ROWS == 0:
            sheet = workbook.create_sheet(f"facts {number // _SHEET_ROWS + 1}")
            sheet.append(HEADER)
        cells = [WriteOnlyCell(sheet, text or None) for text in row]
        for cell in cells:
            if cell.value and escape_formula(str(cell.value)) != cell.value:
                cell.quotePrefix = True  # so that it stays text when it is edited
            if cell.value:
                cell.data_type = "s"
        sheet.append(cells)
    workbook.save(out)


def _write_turtle(table: FactTable, out: IO[bytes]) -> None:
    def iri(kind: str, name: str) -> str:
        return f"<{GEOQA}{kind}:{quote(name, safe='')}>"

    entities = {name: iri("entity", name) for name in table.types}
    predicates = {name: iri("predicate", name) for name in dict.fromkeys(table.predicates)}
    with _text(out, "utf-8") as text:
        text.write(
            "@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .\n"
            "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
            f"@prefix geoqa: <{GEOQA}> .\n\n"
        )
        for name, node in predicates.items():
            text.write(f"{node} a rdf:Property ; rdfs:label {_literal(name)} .\n")
        for name, kind in table.types.items():
            typed = f" ; geoqa:type {_literal(kind)}" if kind else ""
            text.write(f"{entities[name]} rdfs:label {_literal(name)}{typed} .\n")
        for s, p, o, relation, citation in table.rows():
            subject, predicate, value = entities[s], predicates[p], entities[o] if relation else _literal(o)
            text.write(f"{subject} {predicate} {value} .\n")
            if citation:
                text.write(
                    f"[] rdf:subject {subject} ; rdf:predicate {predicate} ; rdf:object {value} ; "
                    f"geoqa:citation {_literal(citation)} .\n"
                )


def _write_cypher(table: FactTable, out: IO[bytes]) -> None:
    """Users' text appears only in string literals, never as a label or a type."""
    sections: Sequence[tuple[Iterable[Sequence[object]], str]] = (
        (table.types.items(), cypher.EXPORT_ENTITIES),
        (table.rows(), cypher.EXPORT_FACTS),
    )
    with _text(out, "utf-8") as text:
        text.write(f"{cypher.EXPORT_MARK}\n{cypher.EXPORT_SCHEMA}\n")
        for rows, statement in sections:
            for batch in batched(rows, _STATEMENT_ROWS, strict=False):
                text.write(cypher.EXPORT_ROWS.format(rows=",\n".join(map(_literal, batch))) + f"\n{statement}\n")


FORMATS = {
    "csv": Format(".csv", "text/csv; charset=utf-8", _write_csv),
    "xlsx": Format(".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _write_xlsx),
    "turtle": Format(".ttl", "text/turtle; charset=utf-8", _write_turtle),
    "cypher": Format(".cypher", "text/plain; charset=utf-8", _write_cypher),
}


def _rows(table: FactTable) -> Iterable[Sequence[str]]:
    types = table.types
    for s, p, o, relation, citation in table.rows():
        yield s, p, o, types[s], (types[o] or UNTYPED) if relation else "", citation
    linked = table.linked_entities()
    for name, kind in types.items():
        if name not in linked:
            yield name, "", "", kind or UNTYPED, "", ""


def _literal(value: object) -> str:
    """A JSON string is a valid string in Turtle and in Cypher."""
    return json.dumps(value, ensure_ascii=False)


@contextmanager
def _text(out: IO[bytes], encoding: str) -> Iterator[IO[str]]:
    text = io.TextIOWrapper(out, encoding=encoding, newline="")
    try:
        yield text
    finally:
        text.detach()
