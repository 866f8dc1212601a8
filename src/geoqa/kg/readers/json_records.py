"""JSON and JSON Lines: triples, one object an entity, or nodes and edges."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from geoqa.core import limits
from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.cells import is_chinese
from geoqa.kg.readers.delimited import Row
from geoqa.kg.readers.grid import describe, read_grid, read_triples
from geoqa.kg.readers.layout import SAMPLE_ROWS, Layout, triple_roles
from geoqa.kg.readers.property_graph import Node, PropertyGraph, as_text, flatten, nested_entities
from geoqa.kg.readers.report import Log, shown
from geoqa.kg.readers.text import TextFile
from geoqa.kg.readers.vocabulary import fold, section, words

Record = tuple[int, Any]  # its line or its number, and its value

# Numbers stay as they were typed: 2.50 is not 2.5. NaN is how pandas writes an empty cell.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)


def read_json(text: TextFile, builder: Builder) -> None:
    try:
        _read_records(json_records(text), builder)
    except RecursionError:
        raise text.log.refusal(0, "the JSON is nested too deeply") from None


def json_records(text: TextFile) -> Iterator[Record]:
    log = text.log
    lines = ((number, line) for number, line in enumerate(text.lines(limits.DOCUMENT_BYTES), 1) if line.strip())
    top = [line.strip() for _, line in islice(lines, 2)]
    if len(top) == 2 and top[0][-1] in "}]" and top[1][0] not in ",}]":
        log.file.format = "json lines"
        if text.exceeds_lines(2 * limits.SOURCE_FACTS):  # room for blank lines
            raise log.too_many_facts(0)
        for number, line in enumerate(text.lines(), 1):
            if line.strip():
                yield number, _parse(line, number, log)
        return
    del top, lines
    log.file.format = "json"
    if text.path.stat().st_size > limits.DOCUMENT_BYTES:
        raise log.too_large(0, f"a JSON document has at most {limits.DOCUMENT_BYTES:,} bytes. Use JSON Lines")
    document = _parse("".join(text.lines(limits.DOCUMENT_BYTES)), 1, log)
    log.file.unit = "record"
    yield from enumerate(_unwrap(document, log), 1)


def _parse(text: str, line: int, log: Log) -> Any:
    if len(text) > limits.DOCUMENT_VALUES and sum(map(text.count, ",[{")) > limits.DOCUMENT_VALUES:
        raise log.too_large(line, f"a JSON document has at most {limits.DOCUMENT_VALUES:,} values. Use JSON Lines")
    try:
        return _DECODER.decode(text.rstrip())
    except json.JSONDecodeError as error:
        raise log.refusal(
            line + error.lineno - 1, f"this is not valid JSON: {error.msg} (column {error.colno})"
        ) from None
    except RecursionError:
        raise log.refusal(line, "the JSON is nested too deeply") from None


def _unwrap(document: Any, log: Log) -> Iterable[Any]:
    """The records of a document, whatever it wraps them in."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if _pick(document, "node_list") and _pick(document, "edge_list"):
        return [document]
    if isinstance(_pick(document, "name"), str) and not _pick(document, "wrapper"):
        return [document]
    if isinstance(document.get("columns"), list) and _is_table(document.get("data")):  # pandas, split
        return [document["columns"], *document["data"]]
    lists = {key: value for key, value in document.items() if _is_table(value)}
    if lists:
        log.infer(f"the records are under {', '.join(map(shown, islice(lists, 5)))}")
        return chain.from_iterable(lists.values())
    if isinstance(inner := _pick(document, "wrapper"), dict):
        return _unwrap(inner, log)
    if document and all(isinstance(value, dict) for value in document.values()):
        rows = dict.fromkeys(key for column in document.values() for key in column)
        if all(row.isdecimal() for row in rows) and "0" in rows:  # pandas, a column at a time
            return ({key: column.get(row) for key, column in document.items()} for row in rows)
        if all(_pick(record, "name") and not is_chinese(key) for key, record in document.items()):
            return document.values()
        log.infer("each key of the document names an entity")
        return ({"subject": key, **record} for key, record in document.items())
    return [document]


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def _pick(record: Mapping[str, Any], kind: str) -> Any:
    key = _key(record, words(kind))
    return None if key is None else record[key]


def _key(record: Mapping[str, Any], names: Iterable[str]) -> str | None:
    keys = {fold(key): key for key in record}
    return next((keys[name] for name in names if name in keys), None)


def _read_records(records: Iterator[Record], builder: Builder) -> None:
    log = builder.log
    sample = list(islice(records, SAMPLE_ROWS))
    if not sample:
        return
    first = sample[0][1]
    everything = _of_kind(chain(sample, records), list if isinstance(first, list) else dict, log)
    if isinstance(first, list):
        rows = ((line, [_cell(cell) for cell in cells]) for line, cells in everything)
        read_grid((row for row in rows if any(row[1])), builder, escaped=False)
        return
    objects = [record for _, record in sample if isinstance(record, dict)]
    keys = list(dict.fromkeys(key for record in objects for key in record))[: limits.COLUMNS]
    if objects and _is_table(_pick(objects[0], "node_list")) and isinstance(_pick(objects[0], "edge_list"), list):
        for _, record in everything:
            nodes, edges = (_listed(_pick(record, kind), log) for kind in ("node_list", "edge_list"))
            _read_graph(nodes, edges, builder)
    elif objects and all(record.get("type") in ("node", "relationship") for record in objects):  # as APOC exports
        kept = list(everything)
        by_type = {kind: [(n, r) for n, r in kept if r.get("type") == kind] for kind in ("node", "relationship")}
        _read_graph(by_type["node"], by_type["relationship"], builder)
    elif any(_is_table(_pick(record, "triple_list")) for record in objects):
        log.infer("each record holds a list of triples")
        _read_records(((line, t) for line, record in everything for t in _items(_pick(record, "triple_list"))), builder)
    elif log.options.layout != "wide" and (roles := triple_roles(keys, log.options.columns)):
        _read_triple_objects(everything, Layout("triples", 0, keys, roles), builder)
    elif log.options.layout == "triples":
        raise log.refusal(sample[0][0], "no keys are known as subject, predicate and object. Give the option column")
    else:
        log.file.layout = "wide"
        entities = (
            Node(line, None, "", list(flatten(entity)))
            for line, record in everything
            for entity in (record, *nested_entities(record))
        )
        PropertyGraph(builder, relation=None).add_nodes(entities)


def _read_triple_objects(records: Iterable[Record], layout: Layout, builder: Builder) -> None:
    describe(layout, builder.log)
    value = layout.roles["object"]

    def rows() -> Iterator[Row]:
        for line, record in records:
            cells = [record.get(key) for key in layout.header]
            for item in _items(cells[value]) or [None]:
                cells[value] = item
                yield line, [_cell(cell) for cell in cells]

    read_triples(rows(), layout, builder, len(layout.header))


def _read_graph(nodes: Iterable[Record], edges: Iterable[Record], builder: Builder) -> None:
    builder.log.file.layout = "nodes and edges"
    graph = PropertyGraph(builder)
    graph.add_nodes((_node(line, record) for line, record in nodes), "id")
    roles = section("roles")
    for line, record in edges:
        rest = dict(record)
        start, end, kind = (
            rest.pop(_key(rest, names) or "", None)
            for names in (
                roles["subject"],
                (*words("edge_end"), *roles["object"]),
                (*roles["predicate"], *words("edge_kind")),
            )
        )
        rest = {key: value for key, value in rest.items() if key not in ("id", "type")}
        start, end = (_cell(node.get("id") if isinstance(node, dict) else node) for node in (start, end))
        graph.add_edge(line, start, _cell(kind), end, list(flatten(rest)))


def _node(line: int, record: dict[str, Any]) -> Node:
    """Edges refer to a node by its id, or by its name if it has none."""
    rest = {key: value for key, value in record.items() if (key, value) != ("type", "node")}
    identity = _cell(rest.pop(_key(rest, words("id")) or "", None))
    named = any(fold(key) in words("name") and fold(key) != "label" for key, _ in flatten(rest))
    label = rest.pop(_key(rest, (*words("node_label"), *(["label"] if named else []))) or "", None)
    fields = [*flatten(rest), *([("id", identity)] if identity else [])]
    return Node(line, identity or _cell(_pick(rest, "name")), _cell(next(iter(_items(label)), None)), fields)


def _listed(value: Any, log: Log) -> Iterator[Record]:
    return _of_kind(enumerate(_items(value), 1), dict, log)


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _of_kind(records: Iterable[Record], kind: type, log: Log) -> Iterator[Record]:
    for line, record in records:
        if isinstance(record, kind):
            yield line, record
        else:
            log.malformed(line, f"{shown(as_text(record))} is not a JSON {'array' if kind is list else 'object'}")


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    return "、".join(text for _, text in flatten({"cell": value}))
