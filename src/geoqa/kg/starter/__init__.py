"""The bundled graph: one CSV file a chapter, together the source `starter`."""

import hashlib
from pathlib import Path

from geoqa.kg.model import STARTER, Fact
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers import read_source
from geoqa.kg.readers.report import Report
from geoqa.kg.table import FactTable


def starter_files() -> list[Path]:
    return sorted(Path(__file__).parent.glob("*.csv"))


def fingerprint() -> str:
    digest = hashlib.sha256()
    for path in starter_files():
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def read_starter() -> tuple[FactTable, Report]:
    return read_source(starter_files(), ReadOptions(encoding="utf-8"))


def starter_table() -> FactTable:
    return read_starter()[0]


def starter_facts() -> list[Fact]:
    return list(starter_table().facts(STARTER))
