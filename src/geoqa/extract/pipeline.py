"""The stages put together, for the routes and the commands."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from geoqa.extract.candidates import CONFIDENCE, Candidate
from geoqa.extract.extractor import extract
from geoqa.extract.grounding import grounded
from geoqa.extract.infobox import ENCODER, SHIPPED, Infobox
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
        return Infobox.load(self._folder(ENCODER, SHIPPED))

    @cached_property
    def _tagger(self) -> tagger.Tagger:
        return tagger.Tagger(self._folder("ner", tagger.SHIPPED))

    def _folder(self, name: str, shipped: Path) -> Path:
        """The shipped model stands in if the user's folder has none."""
        return self._model_dir if self._model_dir and (self._model_dir / f"{name}.onnx").exists() else shipped
