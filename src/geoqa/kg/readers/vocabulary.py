"""Looks headers up in `vocabulary.toml`."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

_IGNORED = re.compile(r"[\s_\-*\ufeff\u200b]+")


@lru_cache(maxsize=4096)
def fold(header: str) -> str:
    return _IGNORED.sub("", unicodedata.normalize("NFKC", header).casefold())


@cache
def section(name: str) -> dict[str, tuple[str, ...]]:
    document = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {key: tuple(map(fold, words)) for key, words in document[name].items()}


def words(name: str) -> tuple[str, ...]:
    return section("words")[name]


def reserved_predicate(header: str) -> str | None:
    """The reserved predicate that this is another name for."""
    folded = fold(header)
    return next((predicate for predicate, names in section("reserved").items() if folded in names), None)
