"""Trains and exports the character CNN."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from geoqa.core.models import Alphabet
from geoqa.intent.inputs import encode, framed, stack, text_inputs, wide_features
from geoqa.intent.labels import ROLES
from geoqa.intent.network import CharCnn
from geoqa.intent.vectors import shipped_vectors
from geoqa.training.examples import Labelled, digest
from geoqa.training.export import export
from geoqa.training.loop import Schedule, fit

LARGEST_ALPHABET = 2500  # rarer characters keep their pretrained vector
IGNORED = -100


def alphabet_of(texts: Iterable[str]) -> Alphabet:
    counts = Counter(char for text in texts for char in framed(text))
    return Alphabet(sorted(char for char, _ in counts.most_common(LARGEST_ALPHABET)))


def on_device(network: nn.Module, *arrays: np.typing.NDArray[np.generic]) -> list[Tensor]:
    return [torch.from_numpy(array).to(next(network.parameters()).device) for array in arrays]


def cnn_inputs(network: nn.Module, alphabet: Alphabet, batch: Sequence[Labelled]) -> list[Tensor]:
    questions = [each.question for each in batch]
    texts = text_inputs(stack([encode(framed(each.text), alphabet) for each in questions]))
    return on_device(network, *texts, stack([wide_features(each.text, each.facts) for each in questions]))


def role_loss(roles: Tensor, batch: Sequence[Labelled]) -> Tensor:
    wanted = torch.full(roles.shape[:2], IGNORED)
    for row, each in zip(wanted, batch, strict=True):
        row[1 : len(each.roles) + 1] = torch.tensor([ROLES.index(role) if role else IGNORED for role in each.roles])
    return cross_entropy(roles.transpose(1, 2), wanted.to(roles.device), reduction="sum") / len(batch) / 4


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
) -> float:
    """Returns accuracy on `dev`. `notes` are kept in the model's card."""
    torch.manual_seed(schedule.seed)
    sample = examples(Random(schedule.seed))
    alphabet = alphabet_of(each.question.text for each in sample)
    network = CharCnn(len(alphabet), shipped_vectors().table.shape[1], len(labels), size, wide=wide)
    numbers = {label: number for number, label in enumerate(labels)}

    def loss(batch: Sequence[Labelled], _: float) -> Tensor:
        scores, roles = network(*cnn_inputs(network, alphabet, batch))
        wanted = torch.tensor([numbers[each.label] for each in batch], device=scores.device)
        return cross_entropy(scores, wanted, label_smoothing=0.02) + role_loss(roles, batch)

    def score() -> float:
        right = 0
        for start in range(0, len(dev), 256):
            batch = dev[start : start + 256]
            best = network(*cnn_inputs(network, alphabet, batch))[0].argmax(1).tolist()
            right += sum(labels[found] == each.label for found, each in zip(best, batch, strict=True))
        return right / len(dev)

    checkpoint = path.with_suffix(".checkpoint")
    best = fit(
        network, examples, lambda each: len(each.question.text), loss, score, schedule, checkpoint, digest(sample)
    )
    inputs = cnn_inputs(network, alphabet, [sample[0], sample[-1]])
    example = {name: (tensor, (0, 1)) for name, tensor in zip(("chars", "vectors", "wide"), inputs, strict=True)}
    export(network, example, {"labels": list(labels), "alphabet": alphabet.tokens, **(notes or {})}, path)
    checkpoint.unlink()
    return best
