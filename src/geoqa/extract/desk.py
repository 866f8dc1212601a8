"""Extraction and review for a caller that has no event loop: the command line."""

from asyncio import Runner
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from geoqa.extract import review
from geoqa.extract.candidates import Candidate
from geoqa.extract.documents import read_document
from geoqa.extract.marks import BATCH, marked
from geoqa.extract.pipeline import Pipeline
from geoqa.extract.queue import ReviewQueue
from geoqa.kg.options import InputFile
from geoqa.kg.readers.report import printable
from geoqa.kg.store import Store
from geoqa.qa.knowledge import Knowledge


@dataclass(frozen=True)
class Desk:
    queue: ReviewQueue
    _store: Store
    _pipeline: Pipeline
    _runner: Runner

    def found(self, path: Path, subject: str | None, least: float, encoding: str | None) -> Iterator[Candidate]:
        lines = read_document(InputFile(path, path.name or str(path)), encoding)
        return self._pipeline.candidates(lines, self._knowledge(), subject, printable(path.name), least)

    def marked(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        remaining = iter(candidates)
        while batch := list(islice(remaining, BATCH)):
            yield from self._runner.run(marked(batch, self._store, lambda graph: Knowledge(graph.catalog)))

    def accept(self, source: str, choices: Sequence[review.Choice]) -> review.Accepted:
        return review.accept(self.queue, self._store, self._knowledge(), source, choices)

    def _knowledge(self) -> Knowledge:
        return Knowledge(self._runner.run(self._store.graph()).catalog)


@contextmanager
def open_desk(store: Store, data_dir: Path, model_dir: Path | None) -> Iterator[Desk]:
    """Closes the store at the end."""
    with Runner() as runner:
        try:
            yield Desk(ReviewQueue(data_dir), store, Pipeline(model_dir), runner)
        finally:
            runner.run(store.aclose())
