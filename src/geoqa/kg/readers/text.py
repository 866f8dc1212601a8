"""Bytes to lines of text."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from geoqa.core import limits
from geoqa.kg.readers.report import Log

_SAMPLE_BYTES = 4 << 20
_UNDECODED = "\udcff"  # no decoder yields a lone surrogate, so it can mark the bytes that one could not read
_MARK = "geoqa.mark"

codecs.register_error(_MARK, lambda error: (_UNDECODED, getattr(error, "end", 0)))


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    log: Log

    def lines(self, longest: int = limits.LINE_CHARS) -> Iterator[str]:
        """Each ends in LF, whatever ended it in the file."""
        with self.path.open(encoding=self.encoding, errors=_MARK) as file:
            number, fenced = 0, False
            try:
                while line := file.readline(longest):
                    number += 1
                    if len(line) == longest:
                        raise self.log.too_large(number, f"a line is longer than {longest:,} characters")
                    if "\0" in line:
                        raise self.log.refusal(number, f"there is a NUL byte, so {_not_text(self.encoding)}")
                    if _UNDECODED in line:
                        raise self.log.refusal(number, _not_text(self.encoding))
                    line = line.removeprefix("\ufeff")
                    if line.startswith("```") and (fenced := fenced or number == 1):  # copied from a chat
                        line = "\n"
                    yield line
            except UnicodeError:
                raise self.log.refusal(number + 1, _not_text(self.encoding)) from None

    def exceeds_lines(self, limit: int) -> bool:
        """Counted in bytes, which is a hundred times as fast as reading them."""
        with self.path.open("rb") as file:
            blocks = iter(lambda: file.read(1 << 20), b"")
            return sum(max(block.count(b"\n"), block.count(b"\r")) for block in blocks) > limit


def open_text(path: Path, log: Log) -> TextFile:
    encoding = log.options.encoding
    if encoding is None:
        with path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)
            sample += b"\0" if file.read(1) == b"\0" else b""  # the second half of a UTF-16 line end
        match = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "gb18030", "utf_16"], threshold=1.0).best()
        # With no match, reading finds the first line that is not UTF-8, and the message can name it.
        encoding = match.encoding if match else "utf_8"
    log.file.encoding = codecs.lookup(encoding).name
    return TextFile(path, log.file.encoding, log)


def _not_text(encoding: str) -> str:
    return f"this is not {encoding} text. Save the file as UTF-8, or name its encoding with the encoding option"
