"""Chinese words for English predicates, so that a graph with `LOCATED_IN` or `hardness` can be asked in Chinese."""

import re
from collections.abc import Iterable
from functools import cache

from geoqa.core.text import read_table
from geoqa.kg.model import Dictionary

_UNIT = re.compile(r"\s*[(\[].*")
_SEPARATORS = re.compile(r"[\s_\-]+")


def chinese_for(predicate: str) -> tuple[str, ...]:
    """Whatever the case and the spacing. `has_colour` is `colour`, but `capital_of` is not `capital`."""
    key, glossary = _SEPARATORS.sub("", _UNIT.sub("", predicate)).lower(), _glossary()
    forms = key, key.removeprefix("has"), key.removeprefix("is"), key.removeprefix("has").removesuffix("s")
    return next((glossary[form] for form in forms if form in glossary), ())


def synonyms(source: str, predicates: Iterable[str]) -> Dictionary | None:
    """As an admin would have written them, in a dictionary of RELA terms."""
    terms: dict[str, str] = {}
    aliases: dict[str, list[str]] = {}
    for predicate in filter(str.isascii, predicates):
        for word in chinese_for(predicate):
            terms[predicate] = "RELA"
            aliases.setdefault(word, []).append(predicate)
    return Dictionary(source, terms, aliases) if terms else None


@cache
def _glossary() -> dict[str, tuple[str, ...]]:
    return {
        english.replace(" ", ""): tuple(chinese.split())
        for spellings, chinese in read_table("geoqa.kg", "glossary.tsv")
        for english in spellings.split(",")
    }
