"""Completing the name, or the predicate, that a half-typed question ends in. No query runs here."""

import asyncio
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import merge
from itertools import chain, islice, takewhile
from weakref import WeakKeyDictionary

from geoqa.core.text import Folded, fold
from geoqa.intent.content import PARTICLES
from geoqa.kg.model import IS_A, SourceIndex
from geoqa.ner.lexicon import PREDICATE
from geoqa.qa.knowledge import Knowledge, items
from geoqa.qa.words import WORDS

COMPLETIONS = 8
_CANDIDATES = 100  # of one source are ranked; the first in code-point order, where more begin alike
_LONGEST_PREFIX = 24
_HINT_CHARS = 40
_LATIN_PAIR = re.compile("[a-z0-9]{2}")
_RUN = 20_000  # names sorted at a time: one sort of a million would hold the interpreter lock for a second


@dataclass(frozen=True, slots=True)
class Completion:
    start: int  # `text` replaces the question from this code point on
    text: str
    type: str
    hint: str = ""  # the beginning of its 定义
    alias: str = ""  # folded: what the typed characters begin, if not the name


class Completer:
    """Sorts a source's names when it is first needed, and forgets them with the source."""

    def __init__(self) -> None:
        self._sorted: WeakKeyDictionary[SourceIndex, list[str]] = WeakKeyDictionary()
        self._sorting = asyncio.Lock()

    async def complete(self, typed: str, knowledge: Knowledge) -> list[Completion]:
        async with self._sorting:
            for index in knowledge.catalog.sources:
                if index not in self._sorted:
                    self._sorted[index] = await asyncio.to_thread(_sorted_forms, index)
        return _complete(typed, knowledge, [self._sorted[index] for index in knowledge.catalog.sources])


def _complete(typed: str, knowledge: Knowledge, lists: list[list[str]]) -> list[Completion]:
    question = Folded.of(typed)
    text = question.text
    known = knowledge.scan(text)
    for start in range(max(0, len(text) - _LONGEST_PREFIX), len(text) + 1):
        if any(first < start < last for first, last in known) or _LATIN_PAIR.fullmatch(
            text[max(0, start - 1) : start + 1]
        ):
            continue  # the 少 of 多少 begins no name, nor does the ar of quar
        prefix = text[start:]
        place = question.origins[start] if prefix else len(typed)
        if start and text[start - 1] in PARTICLES - WORDS["and"]:
            owners = [each.names or each.aliased for (_, last), each in sorted(known.items()) if last == start - 1]
            if predicates := _predicates(next(filter(None, owners), []), prefix, knowledge):
                return [Completion(place, each, PREDICATE) for each in predicates if fold(each) != prefix]
        # One character says little, unless a name must begin there.
        telling = len(prefix) > 1 or (prefix and (start == 0 or text[start - 1] in WORDS["and"]))
        if telling and (names := _names(prefix, knowledge, lists)):
            return [
                Completion(place, name, knowledge.type_of(name), knowledge.definition(name)[:_HINT_CHARS], alias)
                for name, alias in names
                if name != typed[place:]
            ]
    return []


def _predicates(owners: list[str], prefix: str, knowledge: Knowledge) -> list[str]:
    held = dict.fromkeys(predicate for name in owners[:COMPLETIONS] for predicate in knowledge.outgoing(name))
    return [predicate for predicate in held if prefix in fold(predicate) and predicate != IS_A][:COMPLETIONS]


def _names(prefix: str, knowledge: Knowledge, lists: list[list[str]]) -> list[tuple[str, str]]:
    """Names, each with the alias that led to it or "". Those with none come first, then the best described."""
    forms = islice((form for forms in lists for form in _beginning(prefix, forms)), 4 * _CANDIDATES)
    aliases: dict[str, str] = {}
    for form in forms:
        for name in knowledge.spelt(form, "names", "aliased")[:COMPLETIONS]:
            aliases.setdefault(name, "" if fold(name).startswith(prefix) else form)
    ranked = sorted(aliases, key=lambda name: (bool(aliases[name]), -len(knowledge.outgoing(name)), name))
    return [(name, aliases[name]) for name in ranked[:COMPLETIONS]]


def _beginning(prefix: str, forms: list[str]) -> Iterator[str]:
    first = bisect_left(forms, prefix)
    return takewhile(lambda form: form.startswith(prefix), forms[first : first + _CANDIDATES])


def _sorted_forms(index: SourceIndex) -> list[str]:
    forms = chain(map(fold, index.types), (form for alias in index.aliases for form in items(alias)))
    return list(merge(*iter(lambda: sorted(islice(forms, _RUN)), [])))
