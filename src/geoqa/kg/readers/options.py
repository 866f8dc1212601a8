"""What a user can say about a file, where its content does not."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from geoqa.core.errors import InvalidInputError

ROLES = ("subject", "predicate", "object", "subject_type", "object_type", "citation", "unit")
LAYOUTS = ("triples", "wide")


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
            except (LookupError, ValueError):
                raise InvalidInputError(f"{self.encoding!r} is not a text encoding. Try utf-8 or gb18030.") from None


def parse_pairs(pairs: Iterable[str], option: str) -> dict[str, str]:
    """Reads `FROM=TO` arguments."""
    mapping = {}
    for pair in pairs:
        key, equals, value = pair.rpartition("=")
        if not equals or not key.strip():
            raise InvalidInputError(f"The {option} option takes the form FROM=TO, not {pair!r}.")
        mapping[key.strip()] = value.strip()
    return mapping
