"""Sogou input-method dictionaries (.scel). Numbers are little-endian, and text is UTF-16."""

import struct
from collections.abc import Iterator

from geoqa.kg.readers.report import Log

MAGIC = b"\x40\x15\x00\x00"

_GROUP_COUNT_AT = 0x120
_SYLLABLES_AT = 0x1540


class _Cursor:
    def __init__(self, data: bytes, position: int) -> None:
        self._data = data
        self._position = position

    def number(self, code: str = "<H") -> int:
        (number,) = struct.unpack_from(code, self._data, self._position)
        self._position += struct.calcsize(code)
        return int(number)

    def field(self) -> bytes:
        """Bytes, after their count."""
        size = self.number()
        (field,) = struct.unpack_from(f"{size}s", self._data, self._position)
        self._position += size
        return bytes(field)


def scel_terms(data: bytes, log: Log) -> Iterator[tuple[int, str]]:
    """A table of syllables, then groups of homophones: their count, their syllables, and each term with its rank."""
    log.file.format, log.file.encoding, log.file.unit = "scel", "utf-16-le", "term"
    count = 0
    try:
        groups = _Cursor(data, _GROUP_COUNT_AT).number("<I")
        cursor = _Cursor(data, _SYLLABLES_AT)
        for _ in range(cursor.number("<I")):
            cursor.number()
            cursor.field()
        for _ in range(groups):
            homophones = cursor.number()
            cursor.field()
            for _ in range(homophones):
                term = cursor.field().decode("utf-16-le")
                cursor.field()
                count += 1
                yield count, term
    except struct.error, UnicodeDecodeError:
        raise log.refusal(count + 1, "the Sogou dictionary is cut short or damaged here") from None
