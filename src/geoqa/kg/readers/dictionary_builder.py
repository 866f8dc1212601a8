"""Gathers the terms that any reader finds into a dictionary."""

from collections.abc import Sequence
from itertools import islice

from geoqa.core import limits
from geoqa.kg.engine import PROGRESS_ROWS, Progress
from geoqa.kg.model import Dictionary
from geoqa.kg.readers.cells import clean, type_name
from geoqa.kg.readers.report import FIRST, Log, Report, shown


class DictionaryBuilder:
    def __init__(self, log: Log, progress: Progress) -> None:
        self.log = log
        self._progress = progress
        progress("reading", 0)
        self._terms: dict[str, str] = {}
        self._aliases: dict[str, list[str]] = {}
        self._types: dict[str, str] = {}

    def add(self, line: int, term: str, kind: str = "", aliases: Sequence[str] = ()) -> None:
        term = self._term(term, line)
        if not term:
            return
        if kind not in self._types:
            self._types[kind] = self._type(kind, line)
        kind, known = self._types[kind], self._terms.get(term)
        if known is None and len(self._terms) + len(self._aliases) >= limits.DICTIONARY_TERMS:
            raise self.log.too_large(line, f"a dictionary holds at most {limits.DICTIONARY_TERMS:,} terms")
        if known is not None:
            kept = f", and keeps its first type, {shown(known)}" if known and kind and kind != known else ""
            self.log.note(line, "merged", f"{shown(term)} is listed again{kept}")
        self._terms[term] = known or kind
        if known is None and len(self._terms) % PROGRESS_ROWS == 0:
            self._progress("reading", len(self._terms))
        for raw in aliases:
            alias = self._term(raw, line)
            if alias and alias != term and term not in self._aliases.setdefault(alias, []):
                self._aliases[alias].append(term)

    def finish(self, name: str) -> tuple[Dictionary, Report]:
        self.log.check(len(self._terms), "terms")
        dictionary = Dictionary(name, self._terms, self._aliases)
        first = dict(islice(self._terms.items(), FIRST))
        aliases = aliases_by_term(dictionary)
        return dictionary, Report(
            kind="dictionary",
            added=len(self._terms),
            merged=self.log.counts["merged"],
            skipped=self.log.counts["skipped"],
            files=self.log.files,
            first=[{"term": term, "type": kind, "aliases": aliases.get(term, [])} for term, kind in first.items()],
            notes=self.log.notes,
        )

    def _term(self, raw: str, line: int) -> str:
        term = clean(raw, line, self.log)
        if not term:
            self.log.malformed(line, "the term is empty")
        elif len(term) > limits.TERM_CHARS:
            self.log.malformed(line, f"{shown(term)} is longer than {limits.TERM_CHARS} characters")
            return ""
        return term

    def _type(self, raw: str, line: int) -> str:
        options = self.log.options
        kind = clean(options.types.get(raw, raw) or options.type, line, self.log)
        if len(kind) > limits.TERM_CHARS:
            raise self.log.refusal(line, f"the type {shown(kind)} is longer than {limits.TERM_CHARS} characters")
        return type_name(kind)


def aliases_by_term(dictionary: Dictionary) -> dict[str, list[str]]:
    aliases: dict[str, list[str]] = {}
    for alias, terms in dictionary.aliases.items():
        for term in terms:
            aliases.setdefault(term, []).append(alias)
    return aliases
