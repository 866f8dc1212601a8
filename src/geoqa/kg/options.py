"""What a user can say about a file, where its content does not."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from geoqa.core.errors import InvalidInputError

ROLES = ("subject", "predicate", "object", "subject_type", "object_type", "citation", "unit")
LAYOUTS = ("triples", "wide")

HELP = {  # shared by the routes and the commands
    "encoding": "The text encoding, such as gb18030 or big5. Default: inferred.",
    "delimiter": "The one character between cells. Default: inferred.",
    "sheet": "The one sheet of a workbook to read. Default: every visible sheet.",
    "layout": "triples (a fact a row) or wide (an entity a row). Default: inferred.",
    "header": "Whether the table has a header. Default: inferred.",
    "column": f"ROLE=HEADER or ROLE=NUMBER, where ROLE is one of {', '.join(ROLES)}. Repeatable.",
    "predicate": "FROM=TO renames a predicate or a column, as in 简介=定义; FROM= drops it. Repeatable.",
    "map_type": "FROM=TO renames a type, as in Mineral=GENT. Repeatable.",
    "type": "The type of every subject or term that the file gives none.",
    "skip_bad_rows": "Skip the rows that cannot be read, however many they are.",
    "dry_run": "Give the report and change nothing.",
    "purge": "Keep nothing to restore.",
    "format": "csv, xlsx, turtle or cypher.",
}


@dataclass(frozen=True)
class InputFile:
    path: Path
    name: str  # as the user knows it


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    layout: str | None = None  # one of LAYOUTS
    header: bool | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # role -> a header, or a column's number from 1
    predicates: Mapping[str, str] = field(default_factory=dict)  # the file's -> the graph's; "" drops it
    types: Mapping[str, str] = field(default_factory=dict)  # likewise
    type: str = ""  # for subjects and terms that the file gives no type
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        if self.layout not in (None, *LAYOUTS):
            raise InvalidInputError(f"{self.layout!r} is not a layout. Use {' or '.join(LAYOUTS)}.")
        if unknown := sorted(set(self.columns) - set(ROLES)):
            raise InvalidInputError(f"A column cannot be the {unknown[0]!r}. Use one of: {', '.join(ROLES)}.")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n\0'):
            raise InvalidInputError(f"{self.delimiter!r} cannot separate cells. Give one character.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError, ValueError:
                raise InvalidInputError(f"{self.encoding!r} is not a text encoding. Try utf-8 or gb18030.") from None


def parse_pairs(pairs: Iterable[str] | None, option: str) -> dict[str, str]:
    """Reads `FROM=TO` arguments."""
    mapping = {}
    for pair in pairs or ():
        key, equals, value = pair.rpartition("=")
        if not equals or not key.strip():
            raise InvalidInputError(f"The {option} option takes the form FROM=TO, not {pair!r}.")
        mapping[key.strip()] = value.strip()
    return mapping
