"""Trains and exports the tagger."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch

from geoqa.core.models import UNKNOWN, Alphabet
from geoqa.intent.vectors import shipped_vectors
from geoqa.ner.decode import Chart
from geoqa.ner.lattice import OUTERMOST, Lattice, LatticeBuilder, parts, scan_inputs
from geoqa.ner.lexicon import Word
from geoqa.ner.network import LatticeLstmCrf, Scanned, Sizes
from geoqa.ner.tagger import best_spans
from geoqa.qa.knowledge import KINDS
from geoqa.training.examples import Tagged, digest
from geoqa.training.export import export
from geoqa.training.loop import Schedule, fit
from geoqa.training.metrics import span_scores


def train_ner(
    examples: Callable[[Random], Sequence[Tagged]],
    dev: Sequence[Tagged],
    types: Sequence[str],
    out: Path,
    schedule: Schedule,
    terms: Mapping[str, str] | None = None,
    sizes: Sizes = Sizes(),  # noqa: B008 (frozen)
) -> float:
    """Returns F1 on `dev`. `terms` is a word list to keep with the model."""
    torch.manual_seed(schedule.seed)
    vectors, sample = shipped_vectors(), examples(Random(schedule.seed))
    seen = {char for each in sample for char in each.text}
    alphabet = Alphabet(sorted(seen | {token for token in vectors.rows if len(token) == 1}))
    rows = [0] * (UNKNOWN + 1) + [vectors.rows.get(char, 0) for char in alphabet.tokens]
    kinds = list(dict.fromkeys([*KINDS, OUTERMOST, *types]))
    builder = LatticeBuilder(alphabet, kinds)
    network = LatticeLstmCrf(torch.from_numpy(vectors.look_up(np.array(rows))), len(kinds), len(types), sizes)

    def lattices(batch: Sequence[Tagged]) -> list[Lattice]:
        return [builder.build(each.text, each.words) for each in batch]

    def tags(example: Tagged) -> list[int]:
        tags = [4 * len(types)] * len(example.text)
        for span in example.spans:
            tags[span.start : span.end] = [
                part * len(types) + types.index(span.type) for part in parts(span.end - span.start)
            ]
        return tags

    def score() -> float:
        ordered, pairs = sorted(dev, key=lambda each: len(each.text)), []
        for start in range(0, len(ordered), 128):
            batch = ordered[start : start + 128]
            for each, emissions in zip(batch, network(lattices(batch)).cpu().numpy(), strict=True):
                pairs.append(
                    (each.spans, best_spans(Chart(emissions[: len(each.text)], network.moves.tolist()), types))
                )
        return span_scores(pairs)["f1"]

    checkpoint = out / "ner.checkpoint"
    best = fit(
        network,
        examples,
        lambda each: len(each.text),
        lambda batch, _: network.loss(lattices(batch), [tags(each) for each in batch]),
        score,
        schedule,
        checkpoint,
        digest(sample),
    )
    words = [Word(0, end, frozenset(["name"])) for end in (2, 3, 4)]
    inputs = scan_inputs(builder.build("青藏高原的简介", words))
    example = {name: (torch.from_numpy(array), (0, 2) if name == "slots" else (0,)) for name, array in inputs.items()}
    card = {"types": list(types), "kinds": kinds, "transitions": network.moves.tolist(), "terms": dict(terms or {})}
    export(Scanned(network), example, card | {"alphabet": alphabet.tokens}, out / "ner")
    checkpoint.unlink()
    return best
