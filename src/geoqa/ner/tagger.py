"""The exported Lattice-LSTM-CRF."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from geoqa.core.models import Model
from geoqa.ner.decode import Chart
from geoqa.ner.lattice import LatticeBuilder, scan_inputs
from geoqa.ner.lexicon import Word

SHIPPED = Path(__file__).parent / "weights"


@dataclass(frozen=True, slots=True, order=True)
class Span:
    start: int
    end: int
    type: str


class Tagger:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self._model = Model(folder, "ner")
        self.types: list[str] = self._model.card["types"]
        self.terms: dict[str, str] = self._model.card["terms"]  # the word list that it was trained with, if its own
        self._builder = LatticeBuilder(self._model.alphabet, self._model.card["kinds"])

    def chart(self, text: str, words: Sequence[Word]) -> Chart:
        (emissions,) = self._model.run(scan_inputs(self._builder.build(text, words)))
        return Chart(emissions, self._model.card["transitions"])

    def tag(self, text: str, words: Sequence[Word]) -> list[Span]:
        return best_spans(self.chart(text, words), self.types)


def best_spans(chart: Chart, types: Sequence[str]) -> list[Span]:
    (best,) = chart.n_best(1, margin=0)
    return [Span(start, end, max(zip(chart.types(start, end), types, strict=True))[1]) for start, end in best.spans]
