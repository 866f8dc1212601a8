"""Trains and exports the character CNN and the predicate matcher."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from geoqa.core.models import Alphabet
from geoqa.intent.inputs import encode, framed, stack, text_inputs, wide_features
from geoqa.intent.labels import ROLES
from geoqa.intent.matcher import LONGEST_NAME
from geoqa.intent.network import CharCnn, PredicateMatcher
from geoqa.intent.vectors import shipped_vectors
from geoqa.training.examples import Labelled, Paired, digest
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
        row[1 : len(each.roles) + 1] = torch.tensor([ROLES.index(role) for role in each.roles])
    return cross_entropy(roles.transpose(1, 2), wanted.to(roles.device), reduction="sum") / len(batch) / 4


def train_intent(
    examples: Callable[[Random], Sequence[Labelled]], dev: Sequence[Labelled], labels: Sequence[str], out: Path, schedule: Schedule
) -> float:
    """Returns accuracy on `dev`."""
    torch.manual_seed(schedule.seed)
    sample = examples(Random(schedule.seed))
    alphabet = alphabet_of(each.question.text for each in sample)
    network = CharCnn(len(alphabet), shipped_vectors().table.shape[1], len(labels))

    def loss(batch: Sequence[Labelled], _: float) -> Tensor:
        scores, roles = network(*cnn_inputs(network, alphabet, batch))
        wanted = torch.tensor([labels.index(each.label) for each in batch], device=scores.device)
        return cross_entropy(scores, wanted, label_smoothing=0.02) + role_loss(roles, batch)

    def score() -> float:
        right = 0
        for start in range(0, len(dev), 256):
            batch = dev[start : start + 256]
            best = network(*cnn_inputs(network, alphabet, batch))[0].argmax(1).tolist()
            right += sum(labels[found] == each.label for found, each in zip(best, batch, strict=True))
        return right / len(dev)

    checkpoint = out / "intent.checkpoint"
    best = fit(network, examples, lambda each: len(each.question.text), loss, score, schedule, checkpoint, digest(sample))
    inputs = cnn_inputs(network, alphabet, [sample[0], sample[-1]])
    example = {name: (tensor, (0, 1)) for name, tensor in zip(("chars", "vectors", "wide"), inputs, strict=True)}
    export(network, example, {"labels": list(labels), "alphabet": alphabet.tokens}, out / "intent")
    checkpoint.unlink()
    return best


def train_matcher(examples: Callable[[Random], Sequence[Paired]], dev: Sequence[Paired], out: Path, schedule: Schedule) -> float:
    """Returns the share of `dev` where the best name fits, or none is accepted and none fits."""
    torch.manual_seed(schedule.seed)
    sample = examples(Random(schedule.seed))
    alphabet = alphabet_of(each.question + each.names[0] for each in sample)
    network = PredicateMatcher(len(alphabet), shipped_vectors().table.shape[1])
    encode_name = lru_cache(maxsize=1 << 16)(partial(encode, alphabet=alphabet))

    def inputs(batch: Sequence[Paired]) -> list[Tensor]:
        questions = stack([encode(framed(each.question), alphabet) for each in batch])
        names = stack([encode_name(name[-LONGEST_NAME // 2 :]) for each in batch for name in each.names])
        return on_device(network, *text_inputs(questions), *text_inputs(names.reshape(len(batch), -1, *names.shape[1:])))

    def loss(batch: Sequence[Paired], _: float) -> Tensor:
        odds, cosines = network.scores(*inputs(batch))  # each (batch, names)
        fits = torch.tensor([each.fits for each in batch], device=odds.device)
        right = (fits > 0.8).float()
        ranked = (12 * cosines).masked_fill((fits > 0) & (fits <= 0.8), -1e4).log_softmax(1)
        ranking = -(ranked * right).sum(1) / right.sum(1).clamp(min=1)
        return 8 * binary_cross_entropy_with_logits(odds, fits) + 0.5 * ranking.mean()

    def score() -> float:
        right = 0
        for start in range(0, len(dev), 128):
            batch = dev[start : start + 128]
            odds, best = network(*inputs(batch)).max(1)
            for each, accepted, found in zip(batch, (odds > 0).tolist(), best.tolist(), strict=True):
                right += each.fits[found] > 0.5 if accepted else max(each.fits) <= 0.5
        return right / len(dev)

    checkpoint = out / "predicates.checkpoint"
    best = fit(network, examples, lambda each: len(each.question), loss, score, schedule, checkpoint, digest(sample))
    axes = {"chars": (1,), "vectors": (1,), "name_chars": (1, 2), "name_vectors": (1, 2)}
    example = {name: (tensor, axes[name]) for name, tensor in zip(axes, inputs(sample[:1]), strict=True)}
    export(network, example, {"alphabet": alphabet.tokens}, out / "predicates")
    checkpoint.unlink()
    return best
