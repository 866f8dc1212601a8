"""Turtle and N-Triples. A resource is named by its Chinese label, failing that by another, or by its IRI's end."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from geoqa.core import limits
from geoqa.kg.model import ALIAS, IS_A
from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.cells import UNTYPED, is_chinese
from geoqa.kg.readers.report import Log, shown
from geoqa.kg.readers.text import TextFile
from geoqa.kg.readers.vocabulary import fold, section, words

GEOQA = "urn:geoqa:"  # the namespace of an export

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_TYPE = _RDF + "type"
_STATEMENT_PARTS = (_RDF + "subject", _RDF + "predicate", _RDF + "object")
_STANDARD = (
    "http://www.w3.org/",
    "http://purl.org/dc/",
    "http://schema.org/",
    "https://schema.org/",
    "http://xmlns.com/",
)
_SPACE_IN_CHINESE = re.compile(r"(?<=[\u3400-\u9fff])\s+(?=[\u3400-\u9fff])")
_CHINESE, _UNTAGGED, _ENGLISH, _OTHER = range(4)

# subject, predicate, object, and a literal's language ("" for none) or None for a resource. A blank node is "_:id".
_Statement = tuple[str, str, str, str | None]


def read_rdf(text: TextFile, builder: Builder) -> None:
    log = builder.log
    log.file.format, log.file.layout, log.file.unit = "turtle", "rdf", "statement"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "utf8.ttl")  # the parser reads nothing else
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(text.lines())
        survey = _Survey(builder)
        for statement in _statements(path, log):
            survey.see(statement)
        survey.name_resources()
        for number, statement in enumerate(_statements(path, log), 1):
            survey.emit(number, statement)


def _statements(path: Path, log: Log) -> Iterator[_Statement]:
    from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

    blanks: dict[str, str] = {}  # the parser numbers blank nodes at random; both passes must agree

    def key(term: Any) -> str:
        if isinstance(term, BlankNode):
            return blanks.setdefault(term.value, f"_:{len(blanks)}")
        return term.value if isinstance(term, NamedNode) else "_:quoted"

    try:
        for count, quad in enumerate(parse(path=path, format=RdfFormat.TURTLE, base_iri="file:///", lenient=True)):
            if count > 2 * limits.SOURCE_FACTS:
                raise log.too_many_facts(0)
            value = quad.object
            if isinstance(value, Literal):
                yield key(quad.subject), quad.predicate.value, value.value, value.language or ""
            else:
                yield key(quad.subject), quad.predicate.value, key(value), None
    except (SyntaxError, MemoryError) as error:
        log.file.unit = "line"
        cause = str(getattr(error, "msg", error)).partition(": ")[2] or str(error)
        raise log.refusal(getattr(error, "lineno", 0) or 0, f"this is not valid Turtle: {cause[:200]}") from None


class _Survey:
    """The first pass learns names; the second writes facts with them."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._log = builder.log
        self._labels: dict[str, tuple[tuple[int, int], str]] = {}
        self._languages: dict[tuple[str, str], int] = {}  # the best one that a subject has for a predicate
        self._properties: set[str] = set()
        self._blanks: defaultdict[str, list[_Statement]] = defaultdict(list)
        self._citations: dict[tuple[str, ...], str] = {}
        self._names: dict[str, str] = {}
        self._predicates: dict[str, str] = {}
        self._kinds: dict[str, str] = {}

    def see(self, statement: _Statement) -> None:
        subject, predicate, value, language = statement
        self._properties.add(predicate)
        if predicate == _TYPE and value.startswith(_STANDARD) and value.endswith(("Property", "Ontology")):
            self._properties.add(subject)
        if subject.startswith("_:"):
            self._blanks[subject].append(statement)
        if language is None:
            return
        rank = _rank(value, language)
        if self._kind(predicate) == "label" and value.strip():
            label = (rank, words("rdf_label").index(fold(_local(predicate)))), _tidy(value, language)
            if subject not in self._labels or label[0] < self._labels[subject][0]:
                self._labels[subject] = label
        elif language:
            self._languages[subject, predicate] = min(rank, self._languages.get((subject, predicate), _OTHER))

    def name_resources(self) -> None:
        taken = set()
        for resource, (_, name) in self._labels.items():
            self._names[resource] = name
            if resource not in self._properties:
                if name in taken:
                    self._log.note(0, "merged", f"another resource is labelled {shown(name)}; the two are one entity")
                taken.add(name)
        for statements in self._blanks.values():
            parts = {predicate: value for _, predicate, value, _ in statements}
            if GEOQA + "citation" in parts:
                self._citations[tuple(parts.get(part, "") for part in _STATEMENT_PARTS)] = parts[GEOQA + "citation"]

    def emit(self, number: int, statement: _Statement) -> None:
        subject, predicate, value, language = statement
        name, kind, builder = self._name(subject), self._kind(predicate), self._builder
        if not name or subject in self._properties or subject.startswith(_STANDARD):
            return
        if kind == "label" and language is not None:
            self._emit_label(number, name, _tidy(value, language), language)
        elif predicate == GEOQA + "type":
            builder.declare(number, name, value)
        elif kind == "housekeeping":
            self._log.infer(f"{shown(_local(predicate))} is left out")
        elif language is not None:
            if self._is_wanted(statement):
                citation = self._citations.get(statement[:3], "")
                builder.add(number, name, self._predicate(predicate), value, relation=False, citation=citation)
        elif predicate == _TYPE and (value.startswith(_STANDARD) and value not in self._names):
            builder.declare(number, name, "")
        elif target := self._name(value):
            citation = self._citations.get(statement[:3], "")
            own_type = target if predicate == _TYPE else ""
            builder.add(
                number,
                name,
                self._predicate(predicate),
                target,
                relation=True,
                subject_type=own_type,
                citation=citation,
            )
        else:
            self._emit_blank(number, name, predicate, value)

    def _emit_label(self, number: int, name: str, label: str, language: str) -> None:
        if label == name:
            self._builder.declare(number, name, UNTYPED)
        elif _rank(label, language) <= _UNTAGGED:
            self._builder.add(number, name, ALIAS, label)
        elif _rank(label, language) == _ENGLISH:
            self._builder.add(number, name, section("words")["english_name"][0], label, relation=False)

    def _emit_blank(self, number: int, name: str, predicate: str, blank: str) -> None:
        """A node without a name is a structured value: its literals become attributes of whatever points to it."""
        literals = [s for s in self._blanks.get(blank, ()) if s[3] is not None and self._is_wanted(s)]
        outer = self._predicate(predicate)
        if not literals or outer == IS_A:
            self._log.note(number, "skipped", f"{shown(outer)} of {shown(name)} is a node without a name")
            return
        for _, inner, value, _ in literals:
            full = outer if inner == _RDF + "value" else f"{outer}.{self._predicate(inner)}"
            self._builder.add(number, name, full, value, relation=False)

    def _is_wanted(self, statement: _Statement) -> bool:
        """Of a text in many languages, the Chinese is kept, else the English."""
        subject, predicate, value, language = statement
        if not language:
            return True
        best = self._languages.get((subject, predicate), _OTHER)
        wanted = _rank(value, language) == best and (best != _OTHER or self._predicate(predicate) != ALIAS)
        if not wanted:
            self._log.infer("of a text in several languages, the Chinese is kept, else the English")
        return wanted

    def _name(self, resource: str) -> str:
        return self._names.get(resource) or ("" if resource.startswith("_:") else _local(resource))

    def _kind(self, predicate: str) -> str:
        if predicate not in self._kinds:
            local = "" if predicate.startswith(GEOQA) else fold(_local(predicate))
            unwanted = local in words("rdf_housekeeping") and _local(predicate) not in self._builder.options.predicates
            self._kinds[predicate] = (
                "label"
                if local in words("rdf_label")
                else "housekeeping"
                if unwanted and predicate.startswith(_STANDARD)
                else ""
            )
        return self._kinds[predicate]

    def _predicate(self, iri: str) -> str:
        if iri not in self._predicates:
            local, name = _local(iri), self._name(iri)
            if local in self._builder.options.predicates:
                name = local
            elif iri.startswith(_STANDARD):
                for reserved, standard in section("rdf_reserved").items():
                    if fold(local) in standard:
                        name = reserved
                        self._log.infer(f"{shown(local)} is read as {reserved}")
            self._predicates[iri] = name
        return self._predicates[iri]


def _local(iri: str) -> str:
    trimmed = iri.rstrip("/#")
    return unquote(re.split(r"[/#]" if "/" in trimmed else r"[#:]", trimmed)[-1]) or iri


def _rank(text: str, language: str) -> int:
    if language.startswith("zh") or (not language and is_chinese(text)):
        return _CHINESE
    return _UNTAGGED if not language else _ENGLISH if language.startswith("en") else _OTHER


def _tidy(label: str, language: str) -> str:
    return (_SPACE_IN_CHINESE.sub("", label) if language.startswith("zh") else label).strip()
