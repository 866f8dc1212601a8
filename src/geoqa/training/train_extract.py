"""Trains and exports the infobox model."""

import json
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from geoqa.core.errors import InvalidInputError
from geoqa.core.models import Alphabet
from geoqa.extract.infobox import DECODER, ENCODED, ENCODER, Entry, Infobox, Run
from geoqa.extract.inputs import LEAD, TOPIC, encode, tokens
from geoqa.extract.network import Encoder, InfoboxNetwork, Step
from geoqa.extract.sentences import SENTENCE_CHARS
from geoqa.training.examples import digest
from geoqa.training.export import export
from geoqa.training.extract_corpora import Example, Passage
from geoqa.training.extract_scores import fact_scores, found_in
from geoqa.training.loop import Schedule, fit

PARAMETERS = "extract-parameters.npz"  # to go on training from; ONNX's are rearranged for its own kernels
_SEEN = 12  # a rarer character has only its pretrained vector
_WIDTHS = (12, 18, 24, 30, 36, 44, 54, 66, 82, 110, 150, SENTENCE_CHARS)


@dataclass(frozen=True)
class Trainee:
    network: InfoboxNetwork
    alphabet: Alphabet
    predicates: list[str]

    @classmethod
    def of(cls, examples: Sequence[Example], start: Path | None) -> Trainee:
        """With the characters and predicates of `examples`, added to those of the model in `start`."""
        card, stored = _read(start) if start else ({"alphabet": [], "predicates": [TOPIC]}, {})
        chars, counts = np.unique(list(tokens("".join(each.text for each in examples) + "|")), return_counts=True)
        alphabet = Alphabet(list(dict.fromkeys([*card["alphabet"], "|", *chars[counts >= _SEEN].tolist()])))
        named = {entry.predicate for each in examples for entry in each.entries if isinstance(entry.predicate, str)}
        predicates = list(dict.fromkeys([*card["predicates"], *sorted(named)]))
        network = InfoboxNetwork(len(alphabet), len(predicates))
        for name, array in stored.items():
            network.state_dict()[name][: len(array)] = torch.from_numpy(array)
        return cls(network, alphabet, predicates)

    def infobox(self) -> Infobox:
        return Infobox(_eager(Encoder(self.network)), _eager(Step(self.network)), self.alphabet, self.predicates)

    def loss(self, batches: Sequence[Sequence[Example]], _: float) -> Tensor:
        (batch,) = batches
        entries = np.zeros((len(batch), max(len(each.entries) for each in batch) + 1, 7), np.int64)
        for n, each in enumerate(batch):
            for step, entry in enumerate(each.entries):
                entries[n, step] = self._choices(entry)
        inputs = encode([(each.topic, each.text) for each in batch], self.alphabet, _width(batch[0]))
        targets = {"entries": entries, "counts": np.array([len(each.entries) for each in batch])}
        return self.network.loss(_tensors(inputs, self.network), **_tensors(targets, self.network))

    def _choices(self, entry: Entry) -> list[int]:
        if isinstance(entry.predicate, str):
            word, copied = self.predicates.index(entry.predicate), None
        else:
            word, copied = len(self.predicates), entry.predicate
        spans = [span or (-1, 0) for span in (entry.value, copied, entry.subject)]  # (-1, 0) is the separator
        start, end, *pointed = (place for first, stop in spans for place in (first + LEAD, stop - 1 + LEAD))
        return [start, end, word, *pointed]


def train_extract(
    examples: Callable[[Random], Sequence[Example]],
    dev: Sequence[Passage],
    out: Path,
    schedule: Schedule,
    start: Path | None = None,
) -> float:
    """Returns F1 on `dev`. `start` is a model folder to go on from."""
    trainee, best = trained(examples, dev, out / f"{ENCODER}.checkpoint", schedule, start)
    write(trainee, out)
    (out / f"{ENCODER}.checkpoint").unlink()
    return best


def write(trainee: Trainee, out: Path) -> None:
    network = trainee.network
    inputs = _tensors(encode([("石英", "其硬度为7，无解理。")], trainee.alphabet), network)
    with torch.no_grad():
        encoded = dict(zip(ENCODED, Encoder(network)(**inputs), strict=True))
    encoded |= {"after": torch.tensor([[LEAD - 1]]), "length": torch.tensor([LEAD + 10])}
    card = {"alphabet": trainee.alphabet.tokens, "predicates": trainee.predicates}
    free = {name: (tensor, (1,) if name in ENCODED[:3] else ()) for name, tensor in encoded.items()}
    export(Step(network), free, {"alphabet": []}, out / DECODER)
    export(Encoder(network), {name: (tensor, (1,)) for name, tensor in inputs.items()}, card, out / ENCODER)
    halves: dict[str, Any] = {name: tensor.half().numpy() for name, tensor in network.state_dict().items()}
    np.savez_compressed(out / PARAMETERS, **halves)


def trained(
    examples: Callable[[Random], Sequence[Example]],
    dev: Sequence[Passage],
    checkpoint: Path,
    schedule: Schedule,
    start: Path | None = None,
) -> tuple[Trainee, float]:
    torch.manual_seed(schedule.seed)
    sample = examples(Random(schedule.seed))
    trainee = Trainee.of(sample, start)
    known = set(trainee.predicates)

    def sayable(example: Example) -> bool:
        return all(not isinstance(entry.predicate, str) or entry.predicate in known for entry in example.entries)

    def epoch(rng: Random) -> list[list[Example]]:
        return _batches(list(filter(sayable, examples(rng))), schedule.tokens, rng)

    def score() -> float:
        # Decoding takes one small step at a time, which a GPU is slower at.
        model = replace(trainee, network=deepcopy(trainee.network).cpu()).infobox()
        return fact_scores((each.facts, found_in(model, each)) for each in dev)["f1"]

    # A GPU waits on kernel launches at this size, so bfloat16 would gain it nothing.
    singly = replace(schedule, batch=1, tokens=0, bfloat16=schedule.bfloat16 and not torch.cuda.is_available())
    return trainee, fit(trainee.network, epoch, len, trainee.loss, score, singly, checkpoint, digest(sample))


def _batches(examples: list[Example], tokens: int, rng: Random) -> list[list[Example]]:
    """Of a few shapes only: a bfloat16 kernel is compiled for each shape, which takes longer than running it."""
    rng.shuffle(examples)
    batches = []
    for width, group in groupby(sorted(examples, key=_width), _width):
        alike, size = list(group), max(tokens // (LEAD + width), 1)
        batches += [alike[at : at + size] for at in range(0, len(alike), size)]
    return batches


def _width(example: Example) -> int:
    return next(width for width in _WIDTHS if width >= len(example.text))


def _read(folder: Path) -> tuple[dict[str, Any], dict[str, NDArray[np.float16]]]:
    Infobox.load(folder)  # refuses a format that it does not know
    try:
        with np.load(folder / PARAMETERS) as stored:
            return json.loads((folder / f"{ENCODER}.json").read_text("utf-8")), dict(stored)
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"{folder / PARAMETERS} is missing or damaged, so training cannot go on.") from error


def _tensors(arrays: Mapping[str, NDArray[Any]], network: nn.Module) -> dict[str, Tensor]:
    device = next(network.parameters()).device
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}


def _eager(module: nn.Module) -> Run:
    @torch.no_grad()
    def run(inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        return [output.numpy() for output in module(**_tensors(inputs, module))]

    return run
