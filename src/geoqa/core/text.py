"""Folding: one spelling for look-up, whatever the case, width, script or spacing."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from opencc import OpenCC

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, TooLargeError


class _Folding(dict[int, str]):
    """A `str.translate` table that fills itself. Each character folds alone, so offsets can be traced back."""

    def __init__(self) -> None:
        super().__init__(str.maketrans(dict.fromkeys("‐‑–—−", "-") | dict.fromkeys("•・∙", "·") | {"〜": "~"}))
        self._simplifier = OpenCC("t2s")

    def __missing__(self, code: int) -> str:
        plain = unicodedata.normalize("NFKC", chr(code)).casefold()
        visible = "".join(char for char in plain if unicodedata.category(char)[0] not in "CZ")
        self[code] = folded = str(self._simplifier.convert(visible))
        return folded


_FOLDING = _Folding()


def fold(text: str) -> str:
    folded = text.translate(_FOLDING)
    return text if folded == text else folded  # one string in memory, not two, for a million plain names


def check_question(question: str) -> None:
    if len(question) > limits.QUESTION_CHARS:
        raise TooLargeError(f"The question has {len(question)} characters; the limit is {limits.QUESTION_CHARS}.")
    if not fold(question):
        raise InvalidInputError("The question is empty.")


@dataclass(frozen=True, slots=True)
class Folded:
    """A folded text that remembers where each character came from."""

    original: str
    text: str
    origins: tuple[int, ...]

    @classmethod
    def of(cls, original: str) -> Folded:
        origins = tuple(index for index, char in enumerate(original) for _ in _FOLDING[ord(char)])
        return cls(original, fold(original), origins)

    def offsets(self, start: int, end: int) -> tuple[int, int]:
        return self.origins[start], self.origins[end - 1] + 1

    def typed(self, start: int, end: int) -> str:
        return self.original[slice(*self.offsets(start, end))]


@cache
def read_table(package: str, name: str) -> tuple[tuple[str, ...], ...]:
    """The rows of a tab-separated file in a package's `data` folder, without its comments."""
    lines = (files(package) / "data" / name).read_text("utf-8").splitlines()
    return tuple(tuple(line.split("\t")) for line in lines if line and not line.startswith("#"))
