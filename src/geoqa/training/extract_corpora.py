"""Texts with their facts, as users keep them, and how those facts are found in the text to train on."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from geoqa.core.errors import InvalidInputError
from geoqa.core.text import Folded, fold
from geoqa.extract.infobox import Bounds, Entry
from geoqa.extract.inputs import TOPIC
from geoqa.extract.sentences import lines_of, sentences_of
from geoqa.kg.model import Triple
from geoqa.training.corpora import numbered_lines

LABELLED = (".jsonl", ".json", ".csv")
UNNAMED = "?"  # the subject of an infobox that gives none
_ROLES = (("sentence", "text"), ("subject", "entity", "head"), ("predicate", "attribute", "relation"))
_OBJECTS = ("object", "attribute_value", "value", "tail")


@dataclass(frozen=True)
class Passage:
    text: str
    subject: str
    facts: tuple[Triple, ...]  # a predicate may list other right names: 厚度|厚


@dataclass(frozen=True)
class Example:
    topic: str
    text: str  # one sentence
    entries: tuple[Entry, ...]

    def facts(self) -> Iterator[Triple]:
        for entry in self.entries:
            subject = self.text[slice(*entry.subject)] if entry.subject else self.topic
            if entry.predicate != TOPIC and subject:
                yield subject, entry.predicate_in(self.text), self.text[slice(*entry.value)]


def read_passages(path: Path) -> list[Passage]:
    if path.suffix.lower() not in LABELLED:
        raise InvalidInputError(f"{path.name} is not a labelled file. Give JSON Lines (.jsonl) or a table (.csv).")
    passages = list(_table(path) if path.suffix.lower() == ".csv" else _records(path))
    if not any(each.facts for each in passages):
        raise InvalidInputError(f"{path.name} holds no facts.")
    return passages


def examples_of(passage: Passage) -> Iterator[Example]:
    topic = passage.subject
    for sentence in sentences_of(lines_of(passage.text)):
        example = aligned(topic, sentence.text, passage.facts)
        topic = topic_after(example)
        yield example


def aligned(topic: str, text: str, facts: Iterable[Triple]) -> Example:
    """A fact is in the sentence if its object is, and its subject is there too or is the topic."""
    folded = Folded.of(text)
    entries: list[Entry] = []
    for subject, names, value in sorted(facts, key=lambda fact: -len(fact[2])):
        predicate, subjects = names.split("|")[0], list(_occurrences(folded, subject))
        copies = list(_occurrences(folded, predicate))
        taken = [*subjects, *(entry.value for entry in entries)]
        values = [bounds for bounds in _occurrences(folded, value) if not overlaps(bounds, taken)]
        if values and (subjects or subject == topic):
            found = min(values, key=lambda bounds: _gap(_nearest(copies or subjects, bounds), bounds))
            copy = _nearest([each for each in copies if not overlaps(each, [found])], found)
            entries.append(Entry(found, copy or predicate, _nearest(subjects, found)))
    first = min((entry.subject for entry in entries if entry.subject), default=None)
    if first and not overlaps(first, [entry.value for entry in entries]):
        entries.append(Entry(first, TOPIC))
    return with_entries(Example(topic, text, ()), entries)


def with_entries(example: Example, entries: Iterable[Entry]) -> Example:
    """Adds those that overlap none that it has."""
    kept = list(example.entries)
    for entry in entries:
        if not overlaps(entry.value, [each.value for each in kept]):
            kept.append(entry)
    return replace(example, entries=tuple(sorted(kept, key=lambda entry: entry.value)))


def topic_after(example: Example) -> str:
    named = (example.text[slice(*entry.value)] for entry in reversed(example.entries) if entry.predicate == TOPIC)
    return next(named, example.topic)


def overlaps(bounds: Bounds, others: Iterable[Bounds]) -> bool:
    return any(start < bounds[1] and bounds[0] < end for start, end in others)


def _occurrences(text: Folded, name: str) -> Iterator[Bounds]:
    """7 is not found in 17 or 7.5, nor Fe in Fe2O3."""
    name = fold(name)
    at = text.text.find(name) if name and name != UNNAMED else -1
    while at >= 0:
        start, end = text.offsets(at, at + len(name))
        edges = text.original[max(start - 1, 0) : start + 1], text.original[end - 1 : end + 1]
        inside = any(len(pair) == 2 and pair.isascii() and pair.isalnum() for pair in edges)
        decimal = (text.text[at - 1 : at] == "." and name[0].isdigit()) or (
            name[-1].isdigit() and edges[1][1:] == "." and text.original[end + 1 : end + 2].isdigit()
        )
        if not inside and not decimal:
            yield start, end
        at = text.text.find(name, at + 1)


def _gap(before: Bounds | None, bounds: Bounds) -> int:
    """What comes after a value is less likely to belong to it."""
    return 0 if before is None else max(bounds[0] - before[1], 5 * (before[0] - bounds[1]))


def _nearest(places: Sequence[Bounds], bounds: Bounds) -> Bounds | None:
    return min(places, key=lambda place: _gap(place, bounds), default=None)


def _records(path: Path) -> Iterator[Passage]:
    for number, line in numbered_lines(path):
        try:
            if line.strip():
                yield _passage(json.loads(line))
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            raise InvalidInputError(
                f'{path.name}, line {number}: expected {{"text": ..., "facts": [[subject, predicate, object], ...]}} '
                f'or {{"text": ..., "infobox": {{predicate: object}}}}, not {line[:40]!r}.'
            ) from None


def _passage(record: Mapping[str, Any]) -> Passage:
    subject = str(record.get("subject") or "")
    if "infobox" in record:
        subject = subject or UNNAMED
        cells = ((name, cell if isinstance(cell, list) else [cell]) for name, cell in record["infobox"].items())
        rows = [(subject, name, value) for name, values in cells for value in values if value not in (None, "")]
    else:
        rows = [
            (each.get("subject", subject), each["predicate"], each["object"]) if isinstance(each, dict) else each[:]
            for each in record["facts"]
        ]
    if any(isinstance(row, str) or not str(row[1]).strip("| ") for row in rows):
        raise ValueError
    return Passage(record["text"] + "", subject, tuple((str(s), str(p), str(o)) for s, p, o in rows))


def _table(path: Path) -> Iterator[Passage]:
    """A fact a row, beside its sentence. The predicate None marks a sentence that states no such fact."""
    rows = csv.reader(line + "\n" for _, line in numbered_lines(path))
    facts: dict[str, list[Triple]] = {}
    try:
        header = [name.strip().lower() for name in next(rows, [])]
        columns = [next((header.index(n) for n in names if n in header), -1) for names in (*_ROLES, _OBJECTS)]
        if -1 in columns:
            raise InvalidInputError(f"{path.name}, line 1: expected the columns sentence, subject, predicate, object.")
        for row in filter(any, rows):
            text, subject, predicate, value = (row[column].strip() for column in columns)
            facts.setdefault(text, []).extend([(subject, predicate, value)] * (predicate not in ("", "None")))
    except csv.Error, IndexError:
        raise InvalidInputError(f"{path.name}, line {rows.line_num}: the row does not match the header.") from None
    return (Passage(text, "", tuple(stated)) for text, stated in facts.items())
