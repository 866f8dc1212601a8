"""The node and relationship files of `neo4j-admin import`."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.delimited import Row
from geoqa.kg.readers.layout import HEADER_ROWS
from geoqa.kg.readers.property_graph import Fields, Node, PropertyGraph
from geoqa.kg.readers.report import FileReport

_FIELD = re.compile(r"(?P<key>[^{(]*?):(?P<type>\w+)(?P<array>\[\])?(?:\((?P<space>.*?)\))?(?:\{(?P<options>.*)\})?")
_LABEL_OPTION = re.compile(r"label\s*:\s*['\"]?([^,'\"]+)")
_STRUCTURAL = ("ID", "START_ID", "END_ID", "LABEL", "TYPE", "IGNORE")

# APOC exports both kinds in one file, under these headers.
_APOC = {"_id": "ID", "_labels": "LABEL", "_start": "START_ID", "_end": "END_ID", "_type": "TYPE"}


@dataclass(frozen=True)
class _Field:
    key: str
    type: str = ""
    array: bool = False
    space: str = ""  # ids are unique within a space
    label: str = ""


def _parse(cell: str) -> _Field:
    if cell in _APOC:
        return _Field("", _APOC[cell])
    match = _FIELD.fullmatch(cell)
    if match is None:
        return _Field(cell)
    label = _LABEL_OPTION.search(match["options"] or "")
    return _Field(
        match["key"], match["type"].upper(), bool(match["array"]), match["space"] or "", label[1] if label else ""
    )


def _column(header: Sequence[_Field], kind: str) -> int | None:
    return next((column for column, field in enumerate(header) if field.type == kind), None)


def is_admin_header(cells: Sequence[str]) -> bool:
    return _APOC.keys() <= set(cells) or any(_parse(cell).type in ("ID", "START_ID") for cell in cells if ":" in cell)


class AdminFiles:
    """Relationships wait for the end, since their nodes may be in a later file."""

    def __init__(self, builder: Builder) -> None:
        self._log = builder.log
        self._graph = PropertyGraph(builder)
        self._edges: list[tuple[FileReport, list[_Field], Iterator[Row]]] = []
        self._lone_header: list[_Field] | None = None  # a header may have a file to itself

    def offer(self, open_rows: Callable[[], Iterator[Row]]) -> bool:
        """Takes the table if it is one of these files."""
        top = list(islice(open_rows(), HEADER_ROWS))
        for position, (_, cells) in enumerate(top):
            if is_admin_header(cells):
                header = [_parse(cell) for cell in cells]
                self._lone_header = header if position == len(top) - 1 else None
                rows: Iterator[Row] = islice(open_rows(), position + 1, None)
                if "_start" in cells and "_labels" in cells:
                    start = cells.index("_start")
                    again = islice(open_rows(), position + 1, None)
                    self._edges.append((self._log.file, header, (row for row in again if any(row[1][start:]))))
                    rows = (row for row in rows if not any(row[1][start:]))
                self._take(header, rows)
                return True
        if self._lone_header is None:
            return False
        self._log.infer("the header is that of the file before")
        self._take(self._lone_header, open_rows())
        return True

    def finish(self) -> None:
        for file, header, rows in self._edges:
            self._log.file = file
            start, end, kind = (_column(header, name) for name in ("START_ID", "END_ID", "TYPE"))
            if start is None or end is None:
                raise self._log.refusal(1, "a relationship file needs an :END_ID column")
            if not self._graph.has_nodes:
                raise self._log.refusal(
                    1, "this relationship file names its nodes by id. Load it together with its node files"
                )
            default = self._log.file.name.rpartition(".")[0] or self._log.file.name
            if kind is None:
                self._log.infer("there is no :TYPE column, so the file's name is the predicate")
            for line, cells in self._whole(header, rows):
                self._graph.add_edge(
                    line,
                    (header[start].space, cells[start]),
                    default if kind is None else cells[kind],
                    (header[end].space, cells[end]),
                    _fields(header, cells),
                )

    def _take(self, header: list[_Field], rows: Iterator[Row]) -> None:
        identity, label = _column(header, "ID"), _column(header, "LABEL")
        self._log.file.layout = "neo4j-admin " + ("relationships" if identity is None else "nodes")
        if identity is None:
            self._edges.append((self._log.file, header, rows))
            return
        field = header[identity]
        id_key = field.key or ":ID"
        nodes = (
            Node(
                line,
                (field.space, cells[identity]),
                ("" if label is None else re.split("[;:]", cells[label].lstrip(":"))[0]) or field.label or field.space,
                [*_fields(header, cells), (id_key, cells[identity])],
            )
            for line, cells in self._whole(header, rows)
        )
        self._graph.add_nodes(nodes, id_key)

    def _whole(self, header: Sequence[_Field], rows: Iterator[Row]) -> Iterator[Row]:
        for line, cells in rows:
            if any(cells[len(header) :]):
                self._log.malformed(line, f"there are {len(cells)} cells for {len(header)} columns")
            else:
                yield line, cells + [""] * (len(header) - len(cells))


def _fields(header: Sequence[_Field], cells: Sequence[str]) -> Fields:
    return [
        (field.key, value)
        for field, cell in zip(header, cells, strict=False)
        if field.key and field.type not in _STRUCTURAL
        for value in (cell.split(";") if field.array else [cell])
        if value
    ]
