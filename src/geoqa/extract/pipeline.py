"""The stages put together, for the routes and the commands."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from geoqa.extract.candidates import Candidate
from geoqa.extract.extractor import CONFIDENCE, extract
from geoqa.extract.grounding import grounded
from geoqa.extract.infobox import Infobox, model_folder
from geoqa.extract.sentences import Line
from geoqa.ner import tagger
from geoqa.qa.knowledge import Knowledge


class Pipeline:
    """The models are loaded on first use."""

    def __init__(self, model_dir: Path | None = None) -> None:
        self._model_dir = model_dir

    def candidates(
        self,
        lines: Iterable[Line],
        knowledge: Knowledge,
        subject: str | None = None,
        document: str = "",
        least: float = CONFIDENCE,
    ) -> Iterator[Candidate]:
        return grounded(extract(self._infobox, lines, subject, document, least), knowledge, self._tagger)

    @cached_property
    def _infobox(self) -> Infobox:
        return Infobox.load(self._model_dir)

    @cached_property
    def _tagger(self) -> tagger.Tagger:
        return tagger.Tagger(model_folder(self._model_dir, "ner", tagger.SHIPPED))
