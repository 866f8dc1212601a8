"""The exported Lattice-LSTM-CRF."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from geoqa.core.errors import InvalidInputError
from geoqa.core.models import Floats, Model
from geoqa.ner.decode import Chart
from geoqa.ner.features import Features, encode, key
from geoqa.ner.lattice import LatticeBuilder, scan_inputs
from geoqa.ner.lexicon import Word
from geoqa.ner.wordlist import WordList, merged

SHIPPED = Path(__file__).parent / "weights"


@dataclass(frozen=True, slots=True, order=True)
class Span:
    start: int
    end: int
    type: str


class Tagger:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self._folder, self._model = folder, Model(folder, "ner")
        card = self._model.card
        self.types: list[str] = card["types"]
        self.intents: list[str] = card.get("intents", [])
        self.features = Features.from_card(card["features"]) if "features" in card else None  # trained on a corpus
        self._own_words = WordList.from_card(card["word_list"], self.features.joiner) if self.features else None
        self.spaced = bool(self.features and self.features.joiner)  # its tokens are words
        self._builder = LatticeBuilder(self._model.alphabet, card["kinds"])

    def chart(self, text: str, words: Sequence[Word]) -> Chart:
        if self.spaced:
            raise InvalidInputError(
                f"The tagger in {self._folder} was trained on words with spaces between, so it cannot read Chinese."
            )
        return self._run(text, words)[0]

    def tag(self, text: str, words: Sequence[Word]) -> list[Span]:
        return best_spans(self.chart(text, words), self.types)

    def read(self, tokens: Sequence[str], words: Sequence[Word] = ()) -> tuple[list[Span], dict[str, float]]:
        """The spans among characters or words, and each intent's probability if the model has intents."""
        chart, shares = self._run(tokens, words)
        return best_spans(chart, self.types), dict(zip(self.intents, shares[0].tolist() if shares else (), strict=True))

    def _run(self, tokens: Sequence[str], words: Sequence[Word]) -> tuple[Chart, list[Floats]]:
        if self._own_words:
            words = merged([*words, *self._own_words.words(list(map(key, tokens)))])
        emissions, *rest = self._model.run(scan_inputs(encode(self._builder, self.features, tokens, words)))
        return Chart(emissions, self._model.card["transitions"]), rest


def best_spans(chart: Chart, types: Sequence[str]) -> list[Span]:
    (best,) = chart.n_best(1, margin=0)
    return [Span(start, end, max(zip(chart.types(start, end), types, strict=True))[1]) for start, end in best.spans]
