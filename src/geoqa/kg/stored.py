"""The stored form of a source or a dictionary: gzipped JSON with a format number, the same in both stores."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from geoqa.core import limits
from geoqa.core.errors import StoreUnavailableError, TooLargeError
from geoqa.kg.model import Dictionary
from geoqa.kg.table import FactTable

FORMAT = 1

_SLICE = 20_000


def dump_table(table: FactTable) -> bytes:
    """Each string is written once, in `strings`; the columns hold positions in that list."""
    columns = {
        "subjects": table.subjects,
        "predicates": table.predicates,
        "objects": table.objects,
        "citations": table.citations,
        "entities": list(table.types),
        "types": list(table.types.values()),
    }
    positions = {text: position for position, text in enumerate(dict.fromkeys(chain(*columns.values())))}
    return _dump(
        strings=list(positions),
        relations="".join("1" if relation else "0" for relation in table.relations),
        **{name: list(map(positions.__getitem__, column)) for name, column in columns.items()},
    )


def load_table(blob: bytes) -> FactTable:
    with readable("a source"):
        document = _load(blob)

        def column(name: str) -> list[str]:
            return list(map(document["strings"].__getitem__, document.pop(name)))

        return FactTable(
            column("subjects"),
            column("predicates"),
            column("objects"),
            [flag == "1" for flag in document["relations"]],
            column("citations"),
            dict(zip(column("entities"), column("types"), strict=True)),
        )


def dump_dictionary(dictionary: Dictionary) -> bytes:
    return _dump(terms=dictionary.terms, aliases=dictionary.aliases)


def load_dictionary(name: str, blob: bytes) -> Dictionary:
    with readable(f"the dictionary {name!r}"):
        document = _load(blob)
        return Dictionary(name, document["terms"], document["aliases"])


@contextmanager
def readable(what: str) -> Iterator[None]:
    """Turns whatever a damaged document raises into a message."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise StoreUnavailableError(
            f"The stored copy of {what} is damaged ({error}). Restore a backup into an empty store."
        ) from error


def check_format(document: dict[str, Any]) -> None:
    if document["format"] != FORMAT:
        raise StoreUnavailableError(
            f"The data is in format {document['format']}, and this release reads format {FORMAT}. Upgrade geoqa."
        )


def _dump(**fields: object) -> bytes:
    """A slice of each list at a time: the whole text would take many times the memory of the result."""
    out = io.BytesIO()
    with gzip.GzipFile(fileobj=out, mode="wb", compresslevel=1, mtime=0) as file:
        file.write(b'{"format":%d' % FORMAT)
        for name, value in fields.items():
            file.write(b",%b:" % _json(name))
            if isinstance(value, list):
                file.write(b"[")
                for start in range(0, len(value), _SLICE):
                    file.write(b"," * bool(start) + _json(value[start : start + _SLICE])[1:-1])
                file.write(b"]")
            else:
                file.write(_json(value))
        file.write(b"}")
        _check_size(file.tell())
    return out.getvalue()


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def _check_size(size: int) -> None:
    if size > limits.STORED_BYTES:
        raise TooLargeError(f"A stored version has at most {limits.STORED_BYTES:,} bytes. Split it into several.")


def _load(blob: bytes) -> dict[str, Any]:
    with gzip.open(io.BytesIO(blob)) as file:
        text = bytearray()
        while block := file.read(1 << 22):
            text += block
            _check_size(len(text))
    document: dict[str, Any] = json.loads(text)
    check_format(document)
    return document
