"""The fields of one record to facts, whether the record is a row of a wide table, a JSON object or a node."""

import re
from collections.abc import Sequence

from geoqa.kg.model import ALIAS, IS_A
from geoqa.kg.readers import vocabulary
from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.cells import is_chinese, split_aliases
from geoqa.kg.readers.report import shown

_CLASS_SEPARATORS = re.compile(r"[;；|\n]+(?=.)")
_SHEET_ERRORS = frozenset({"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"})


class Attributes:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._fields: dict[str, tuple[str, bool]] = {}

    def add(
        self,
        line: int,
        subject: str,
        fields: Sequence[tuple[str, str]],
        entity_type: str = "",
        citation: str = "",
        *,
        relation: bool | None = None,
    ) -> bool:
        """Whether the record said anything."""
        builder = self._builder
        if entity_type:
            builder.declare(line, subject, entity_type)
        for name, value in fields:
            predicate, is_name = self._fields.get(name) or self._learn(name)
            if value in _SHEET_ERRORS:
                builder.log.note(line, "noted", f"the error {shown(value)} is read as an empty cell")
                continue
            if (mapped := builder.options.predicates.get(predicate, predicate)) in (ALIAS, IS_A):
                for item in split_aliases(value) if mapped == ALIAS else _CLASS_SEPARATORS.split(value):
                    builder.add(line, subject, predicate, item, citation=citation)
                continue
            builder.add(line, subject, predicate, value, relation=relation, citation=citation)
            if is_name and value != subject and is_chinese(value):
                builder.log.infer(f"{shown(name)} is another name, so its Chinese values are aliases too")
                builder.add(line, subject, ALIAS, value, citation=citation)
        return bool(fields or entity_type)

    def _learn(self, name: str) -> tuple[str, bool]:
        predicate = " ".join(name.split())  # a header is often wrapped
        if name.isascii() and name not in self._builder.options.predicates:
            predicate = vocabulary.reserved_predicate(name) or predicate
            if not predicate.isascii():
                self._builder.log.infer(f"{shown(name)} is read as {predicate}")
        self._fields[name] = predicate, vocabulary.fold(name) in vocabulary.words("chinese_name")
        return self._fields[name]
