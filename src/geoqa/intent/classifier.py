"""The exported character CNN."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from geoqa.core.models import Model
from geoqa.intent.inputs import Coding, batched
from geoqa.intent.inputs import Masked as Masked
from geoqa.intent.labels import ROLES
from geoqa.intent.vectors import SHIPPED


@dataclass(frozen=True, slots=True)
class Scores:
    labels: dict[str, float]
    roles: list[str]  # one for each character or mask


class Classifier:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self._model = Model(folder, "intent")
        self.labels: list[str] = self._model.card["labels"]
        self.coding = Coding(**self._model.card.get("coding", {}))

    def classify(self, questions: Sequence[Masked]) -> list[Scores]:
        labels, roles = self._model.run(batched([self.coding.arrays(each, self._model.alphabet) for each in questions]))
        return [
            Scores(dict(zip(self.labels, shares, strict=True)), [ROLES[role] for role in best[1 : len(each.text) + 1]])
            for each, shares, best in zip(questions, labels.tolist(), roles.argmax(2).tolist(), strict=True)
        ]
