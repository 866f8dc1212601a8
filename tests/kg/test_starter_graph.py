"""The starter graph keeps to the vocabulary and the conventions of its manual page."""

import csv
import re
from collections import defaultdict
from pathlib import Path

import pytest

from geoqa.kg.model import DEFINITION, IS_A
from geoqa.kg.starter import starter_files

PAGE = Path(__file__).parents[2] / "docs" / "starter-graph.md"
ROOT = "事物"
TYPES = {"GARE", "GEHE", "GEFF", "GENT", "GLOC", "GMET", "GSCI", "BENT", "BFUN", "BMET", "BPAL", "BBOT", "BINS", "RELA"}

Rows = list[dict[str, str]]


@pytest.fixture(scope="module")
def rows() -> Rows:
    found: Rows = []
    for path in starter_files():
        with path.open(encoding="utf-8", newline="") as file:
            found.extend(csv.DictReader(file))
    return found


@pytest.fixture(scope="module")
def types(rows: Rows) -> dict[str, set[str]]:
    """Every entity, with each type that a row gives it."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        found[row["subject"]].add(row["subject_type"])
        if row["object_type"]:
            found[row["object"]].add(row["object_type"])
    return dict(found)


def documented(heading: str) -> list[str]:
    section = PAGE.read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"\| `([^`]+)` \|", section)


@pytest.mark.parametrize(("heading", "relation"), [("Relations", True), ("Attributes", False)])
def test_the_page_lists_the_predicates_in_use(rows: Rows, heading: str, relation: bool) -> None:
    used = {row["predicate"] for row in rows if bool(row["object_type"]) == relation}
    assert sorted(documented(heading)) == sorted(used)


def test_no_predicate_is_of_both_kinds() -> None:
    assert set(documented("Relations")) & set(documented("Attributes")) == set()


def test_every_entity_has_a_definition(rows: Rows, types: dict[str, set[str]]) -> None:
    assert types.keys() - {row["subject"] for row in rows if row["predicate"] == DEFINITION and row["object"]} == set()


def test_every_entity_has_one_known_type(types: dict[str, set[str]]) -> None:
    assert {name: kinds for name, kinds in types.items() if len(kinds) != 1 or not kinds <= TYPES} == {}


def test_every_entity_descends_from_the_root(rows: Rows, types: dict[str, set[str]]) -> None:
    children: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        if row["predicate"] == IS_A:
            children[row["object"]].add(row["subject"])
    reached, pending = {ROOT}, [ROOT]
    while pending:
        new = children[pending.pop()] - reached
        reached |= new
        pending.extend(new)
    assert types.keys() - reached == set()
