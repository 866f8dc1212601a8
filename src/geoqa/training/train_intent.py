"""Trains and exports the character CNN."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from geoqa.core.models import Alphabet
from geoqa.intent.inputs import Coding, batched
from geoqa.intent.labels import ROLES
from geoqa.intent.network import CharCnn
from geoqa.intent.vectors import shipped_vectors
from geoqa.training.examples import Labelled, digest
from geoqa.training.export import export
from geoqa.training.loop import Schedule, fit, scoring_batches

# Rarer characters keep their pretrained vector, and rarer words their place in the wide part.
CHARACTERS, WORDS = 2_500, 20_000
CACHED = 100_000  # encoded texts
IGNORED = -100
MASKED = Coding()


def on_device(network: nn.Module, *arrays: np.typing.NDArray[np.generic]) -> list[Tensor]:
    return [torch.from_numpy(array).to(next(network.parameters()).device) for array in arrays]


class ClassifierTrainer:
    def __init__(
        self,
        examples: Callable[[Random], Sequence[Labelled]],
        labels: Sequence[str],
        schedule: Schedule,
        coding: Coding = MASKED,
        *,
        wide: bool = True,
        size: int = 128,
    ) -> None:
        """`examples` gives one epoch."""
        torch.manual_seed(schedule.seed)
        self.examples, self.labels, self.schedule, self.coding = examples, labels, schedule, coding
        self._sample = examples(Random(schedule.seed))
        counts = Counter(token for each in self._sample for token in coding.tokens(each.question.text))
        self.alphabet = Alphabet(sorted(dict(counts.most_common(WORDS if coding.spaced else CHARACTERS))))
        pretrained = shipped_vectors().table.shape[1]
        self.network = CharCnn(len(self.alphabet), pretrained, len(labels), size, coding.buckets if wide else 1)
        self._numbers = {label: number for number, label in enumerate(labels)}
        self._arrays = lru_cache(CACHED)(partial(coding.arrays, alphabet=self.alphabet))

    def inputs(self, batch: Sequence[Labelled]) -> list[Tensor]:
        arrays = batched([self._arrays(each.question) for each in batch])
        return on_device(self.network, *arrays.values())

    def wanted(self, batch: Sequence[Labelled]) -> Tensor:
        return on_device(self.network, np.array([self._numbers[each.label] for each in batch], np.int64))[0]

    def loss(self, batch: Sequence[Labelled], done: float) -> Tensor:
        scores, *features = self.read(batch)
        return cross_entropy(scores, self.wanted(batch), label_smoothing=0.02) + self.role_loss(batch, *features)

    def read(self, batch: Sequence[Labelled]) -> tuple[Tensor, ...]:
        """The labels' scores, then the network's features."""
        chars, vectors, wide = self.inputs(batch)
        summary, local = self.network.features(chars, vectors)
        return self.network.labels(summary, wide), summary, local

    def role_loss(self, batch: Sequence[Labelled], *features: Tensor) -> Tensor | float:
        if not any(each.roles for each in batch):
            return 0.0
        roles = self.network.roles(*features)
        wanted = np.full(roles.shape[:2], IGNORED)
        for row, each in zip(wanted, batch, strict=True):
            row[1 : len(each.roles) + 1] = [ROLES.index(role) if role else IGNORED for role in each.roles]
        right = torch.from_numpy(wanted).to(roles.device).flatten()
        return cross_entropy(roles.flatten(0, 1), right, reduction="sum") / len(batch) / 4

    def scores(self, batch: Sequence[Labelled]) -> Tensor:
        return self.read(batch)[0].softmax(1)

    def length(self, example: Labelled) -> int:
        return len(self.coding.tokens(example.question.text))

    def accuracy(self, examples: Sequence[Labelled]) -> float:
        right = 0
        for batch in scoring_batches(examples, self.length):
            best = self.scores(batch).argmax(1).tolist()
            right += sum(self.labels[found] == each.label for found, each in zip(best, batch, strict=True))
        return right / len(examples)

    def fit(self, dev: Sequence[Labelled], checkpoint: Path) -> float:
        data = digest([*self._sample, *dev])
        return fit(
            self.network,
            self.examples,
            self.length,
            self.loss,
            lambda: self.accuracy(dev),
            self.schedule,
            checkpoint,
            data,
        )

    def export(self, path: Path, notes: Mapping[str, object]) -> None:
        inputs = self.inputs([self._sample[0], self._sample[-1]])
        example = {name: (tensor, (0, 1)) for name, tensor in zip(("chars", "vectors", "wide"), inputs, strict=True)}
        card = {"labels": list(self.labels), "alphabet": self.alphabet.tokens, "coding": asdict(self.coding), **notes}
        export(self.network, example, card, path)


def train_intent(
    examples: Callable[[Random], Sequence[Labelled]],
    dev: Sequence[Labelled],
    labels: Sequence[str],
    path: Path,
    schedule: Schedule,
    notes: Mapping[str, object] | None = None,
    *,
    wide: bool = True,
    size: int = 128,
    coding: Coding = MASKED,
) -> float:
    """Returns accuracy on `dev`. `notes` are kept in the model's card."""
    trainer = ClassifierTrainer(examples, labels, schedule, coding, wide=wide, size=size)
    best = trainer.fit(dev, checkpoint := path.with_suffix(".checkpoint"))
    trainer.export(path, notes or {})
    checkpoint.unlink()
    return best
