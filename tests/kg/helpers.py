"""Shorthand for the storage tests."""

import asyncio
import csv
import io
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from geoqa.kg.graph import Graph, StaleCatalogError
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers import read_source
from geoqa.kg.readers.report import Report
from geoqa.kg.store import Store
from geoqa.kg.table import FactTable, Triple


def csv_text(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return out.getvalue()


def write(folder: Path, content: str | bytes, name: str = "file") -> Path:
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(folder: Path, content: str | bytes, **options: Any) -> tuple[FactTable, Report]:
    return read_source(write(folder, content), ReadOptions(**options))


def triples(folder: Path, content: str | bytes, **options: Any) -> list[Triple]:
    return list(read(folder, content, **options)[0].triples())


def put(store: Store, folder: Path, name: str, *rows: str) -> Report:
    return store.put_source(name, write(folder, "\n".join(["subject,predicate,object", *rows]), f"{name}.csv"))


async def ask[T](store: Store, question: Callable[[Graph], Awaitable[T]]) -> T:
    """As the service does: again on a newer catalog, if the first was stale."""
    while True:
        graph = await store.graph()
        try:
            answer = await question(graph)
            await graph.confirm()
            return answer
        except StaleCatalogError:
            await asyncio.sleep(0)


async def said(store: Store, subject: str, predicate: str | None = None) -> list[tuple[str, str]]:
    """The objects, each with its source."""
    facts = await ask(store, lambda graph: graph.outgoing([subject], [predicate] if predicate else None))
    return [(fact.object, fact.source) for fact in facts]
