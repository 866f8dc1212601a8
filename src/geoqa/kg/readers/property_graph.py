"""Nodes and edges to facts: for neo4j-admin files, a live Neo4j, and JSON."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched

from geoqa.core import limits
from geoqa.kg.readers.attributes import Attributes
from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.cells import UNTYPED, is_chinese, is_number
from geoqa.kg.readers.layout import SAMPLE_ROWS, LayoutError, wide_layout
from geoqa.kg.readers.report import shown
from geoqa.kg.readers.vocabulary import fold, words

Fields = Sequence[tuple[str, str]]  # a key is repeated for each of its values


@dataclass(frozen=True, slots=True)
class Node:
    line: int
    id: Hashable  # None if no edge can refer to it
    label: str
    fields: Fields


class PropertyGraph:
    """Give it every node before the first edge."""

    def __init__(self, builder: Builder, *, relation: bool | None = False) -> None:
        self._builder = builder
        self._log = builder.log
        self._attributes = Attributes(builder)
        self._relation = relation  # whether a property is a relation; None to decide by its values
        self._names: dict[Hashable, str] = {}
        self._taken: set[str] = set()

    @property
    def has_nodes(self) -> bool:
        return bool(self._names)

    def name_of(self, node_id: Hashable) -> str | None:
        return self._names.get(node_id)

    def add_nodes(self, nodes: Iterator[Node], id_key: str | None = None) -> None:
        """The field `id_key` is kept only if it is the name."""
        roles: dict[str, Mapping[str, str]] = {}  # label -> the key of each role
        for batch in batched(nodes, SAMPLE_ROWS, strict=False):
            groups = defaultdict(list)
            for node in batch:
                if node.label not in roles:
                    groups[node.label].append(node)
            for label, group in groups.items():
                roles[label] = self._find_roles(group)
                for role, key in roles[label].items():
                    what = "is a serial number, and is left out" if role == "serial" else f"is the {role}"
                    self._log.infer(f"{shown(key)} {what}" + (f", for {shown(label)}" if label else ""))
            for node in batch:
                self._add_node(node, roles[node.label], id_key)

    def add_edge(self, line: int, start: Hashable, kind: str, end: Hashable, fields: Fields) -> None:
        subject, target = self._names.get(start), self._names.get(end)
        if subject is None or target is None:
            missing = start if subject is None else end
            missing = missing[-1] if isinstance(missing, tuple) else missing
            self._log.note(line, "skipped", f"no named node has the id {shown(str(missing))}")
            return
        predicate, citation = self.edge_words(kind, fields)
        self._builder.add(line, subject, predicate, target, relation=True, citation=citation)

    def edge_words(self, kind: str, fields: Fields) -> tuple[str, str]:
        """The predicate and the citation. Many graphs keep the predicate, or its Chinese, in a property."""
        generic = not kind or fold(kind) in words("generic_edge")
        predicate, citation = kind, ""
        for key, value in fields:
            if key == "citation":
                citation = value
            elif (
                predicate == kind
                and fold(key) in words("edge_name")
                and kind not in self._builder.options.predicates
                and (generic or (is_chinese(value) and not is_chinese(kind)))
            ):
                predicate = value
                self._log.infer(f"the edge property {shown(key)} is the predicate")
            else:
                self._log.infer(f"the edge property {shown(key)} is left out")
        return predicate, citation

    def _find_roles(self, nodes: Sequence[Node]) -> dict[str, str]:
        records = [dict(node.fields) for node in nodes]
        keys = list(dict.fromkeys(key for record in records for key in record))[: limits.COLUMNS]
        given = self._log.options.columns
        if given.get("subject") in keys:
            return {role: key for role, key in given.items() if key in keys}
        try:
            layout = wide_layout(
                keys, [[r.get(key, "") for key in keys] for r in records], nodes[0].line, self._log, {}
            )
        except LayoutError:
            if nodes[0].id is None:
                raise  # plain records are all of one kind, so none of them could be read
            return {}
        columns = {**layout.roles, **dict(zip(["serial"], layout.serials, strict=False))}
        return {role: keys[column] for role, column in columns.items()}

    def _add_node(self, node: Node, roles: Mapping[str, str], id_key: str | None) -> None:
        record = dict(reversed(node.fields))
        key = roles.get("subject")
        if key not in record:
            key = next((key for key in record if fold(key) in words("name")), None)
        name = record[key].strip() if key is not None else ""
        if not name:
            self._log.note(node.line, "skipped", "no property names this entry; choose one with column subject=KEY")
            return
        if node.id is not None:
            if self._names.setdefault(node.id, name) != name:
                raise self._log.refusal(node.line, f"{shown(name)} has the same id as {shown(self._names[node.id])}")
            if name in self._taken:
                self._log.note(node.line, "merged", f"another node is named {shown(name)}; the two are one entity")
            self._taken.add(name)
        used = {key, id_key, *roles.values()}
        kind = node.label or record.get(roles.get("subject_type", "\0"), "") or (UNTYPED if node.id is not None else "")
        fields = [(k, v) for k, v in node.fields if k not in used or (k == key and v != record[k])]
        citation = record.get(roles.get("citation", "\0"), "")
        if not self._attributes.add(node.line, name, fields, kind, citation, relation=self._relation):
            self._log.note(node.line, "skipped", f"{shown(name)} has nothing but its name")


def flatten(properties: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    """A list is several values. A nested object stands for its name if it has one, else for its fields."""
    for key, value in properties.items():
        if isinstance(value, list) and value and all(pairs := [_pair(item) for item in value]):
            for pair in pairs:
                yield from flatten(pair, prefix)
            continue
        for item in _items(value):
            if not isinstance(item, Mapping):
                if (text := as_text(item)) and key.strip():
                    yield prefix + key, text
            elif fold(key) in words("field_group"):
                yield from flatten(item, prefix)
            elif name := _own_name(item):
                yield prefix + key, name
            else:
                yield from flatten(item, f"{prefix}{key}.")


def nested_entities(properties: Mapping[str, object]) -> Iterator[Mapping[str, object]]:
    """The objects that `flatten` reduces to a name although they say more, at any depth."""
    for key, value in properties.items():
        for item in _items(value):
            if isinstance(item, Mapping) and not _pair(item):
                if len(item) > 1 and "@value" not in item and _own_name(item) and fold(key) not in words("field_group"):
                    yield item
                yield from nested_entities(item)


def _own_name(item: Mapping[str, object]) -> str:
    return next((v for k, v in item.items() if isinstance(v, str) and (fold(k) in words("name") or k == "@value")), "")


def _pair(item: object) -> dict[str, object]:
    """["硬度", 7] or {"name": "硬度", "value": 7}, as infoboxes are often saved. Empty for anything else."""
    if isinstance(item, Mapping) and len(item) == 2:
        item = [value for role in ("pair_key", "pair_value") for key, value in item.items() if fold(key) in words(role)]
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], str) and not is_number(item[0]):
        return {item[0]: item[1]}
    return {}


def as_text(value: object) -> str:
    if value is None or isinstance(value, bytes | bytearray):
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


def _items(value: object) -> Iterable[object]:
    return [leaf for item in value for leaf in _items(item)] if isinstance(value, list) else (value,)
