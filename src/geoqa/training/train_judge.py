"""Trains and exports a judge: a small network that says which of a question's candidates, if any, is right."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from geoqa.core.models import Floats
from geoqa.intent.network import Judge
from geoqa.training.examples import digest
from geoqa.training.export import export
from geoqa.training.loop import Schedule, fit
from geoqa.training.train_intent import on_device


@dataclass(frozen=True)
class Judged:
    features: Floats  # (candidates, features)
    fits: Sequence[float]  # from 0 to 1


def train_judge(train: Sequence[Judged], dev: Sequence[Judged], path: Path, schedule: Schedule) -> float:
    """Returns the share of `dev` whose best candidate is rightly taken or rightly left."""
    torch.manual_seed(schedule.seed)
    network = Judge(train[0].features.shape[1])

    def judged(batch: Sequence[Judged]) -> Tensor:
        odds: Tensor = network(*on_device(network, np.concatenate([each.features for each in batch])))
        return odds

    def loss(batch: Sequence[Judged], _: float) -> Tensor:
        odds = judged(batch)
        return binary_cross_entropy_with_logits(odds, odds.new_tensor([fit for each in batch for fit in each.fits]))

    def score() -> float:
        best = [odds.max(0) for odds in judged(dev).split([len(each.fits) for each in dev])]
        right = [
            each.fits[at] > 0.5 if odds > 0 else max(each.fits) <= 0.5
            for each, (odds, at) in zip(dev, best, strict=True)
        ]
        return sum(right) / len(dev)

    checkpoint, data = path.with_suffix(".checkpoint"), digest([each.features.sum() for each in train])
    best = fit(network, lambda _: train, lambda _: 1, loss, score, schedule, checkpoint, data)
    export(network, {"features": (torch.from_numpy(np.tile(train[0].features, (2, 1))), (0,))}, {"alphabet": []}, path)
    checkpoint.unlink()
    return best
