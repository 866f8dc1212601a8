"""The tagger with each of its parts turned off, and dictionary matching, on one corpus.

    python -m benchmarks.tagger_ablation ../shared/data/ner/gpldner [--sentences N] [--epochs N] [--only NAME ...]

The folder holds train.* and dev.*, and scores are on dev, or with `--split test` on test.* at the best dev epoch.
"""

import argparse
import logging
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from random import Random

import torch
from torch import nn

from geoqa.ner.network import IntentHead
from geoqa.ner.tagger import Span
from geoqa.training import recipes
from geoqa.training.corpora import read_tagged
from geoqa.training.corpus_task import Sources, corpus_task
from geoqa.training.metrics import span_scores
from geoqa.training.train_ner import TaggerTrainer


class MeanPooling(IntentHead):
    def pool(self, states, present):
        return (states * present[..., None]).sum(1) / present.sum(1, keepdim=True)


class SlotGate(IntentHead):
    """Goo et al. 2018, with intent attention only: g = sum(v tanh(h + W c)), and tags are read from h + h g."""

    def __init__(self, width, intents):
        super().__init__(width, intents)
        self.context, self.gate = nn.Linear(width, width, bias=False), nn.Linear(width, 1, bias=False)

    def forward(self, states, present):
        pooled = self.pool(states, present)
        gate = self.gate((states + self.context(pooled)[:, None]).tanh())  # (batch, length, 1)
        return states + states * gate, self.classify(pooled)


# name: changes to the sources, changes to the sizes, another intent head
VARIANTS = {
    "default": ({}, {}, None),
    "no lattice": ({"general": False, "entities": False}, {}, None),
    "no general words": ({"general": False}, {}, None),
    "no training entities": ({"entities": False}, {}, None),
    "no pretrained vectors": ({"pretrained": False}, {}, None),
    "no bigrams": ({"bigrams": False}, {}, None),
    "no mention replacement": ({"swap": 0}, {}, None),
    "no label splitting": ({}, {"split": 0, "shared": False}, None),
    "no character CNN": ({"spelling": False}, {}, None),
    "no intents": ({"joint": False}, {}, None),
    "mean pooling": ({}, {}, MeanPooling),
    "slot gate": ({}, {}, SlotGate),
}
DICTIONARY = "dictionary matching"


def dictionary_f1(train, test):
    """Longest match from the left, of the training entities, each with its commonest type."""
    types = defaultdict(Counter)
    for each in train:
        for span in each.spans:
            types[tuple(each.tokens[span.start : span.end])][span.type] += 1
    longest = max(map(len, types))

    def matches(tokens):
        start = 0
        while start < len(tokens):
            ends = range(min(start + longest, len(tokens)), start, -1)
            if end := next((end for end in ends if tokens[start:end] in types), 0):
                yield Span(start, end, types[tokens[start:end]].most_common(1)[0][0])
            start = end or start + 1

    return span_scores((each.spans, list(matches(tuple(each.tokens)))) for each in test)["f1"]


def measure(name, train, dev, test, schedule):
    sources, sizes, head = VARIANTS[name]
    task = corpus_task(train, [*dev, *test], Sources(**sources))
    task, measured = replace(task, dev=task.dev[: len(dev)]), task.dev[len(dev) :]
    trainer = TaggerTrainer(task, replace(recipes.CORPUS_SIZES, **sizes), schedule)
    if head:
        trainer.network.intent = head(2 * trainer.network.hidden, len(task.intents))
    with tempfile.TemporaryDirectory() as folder:
        trainer.fit(Path(folder, "run"))
    return trainer.scores(measured or task.dev)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=[DICTIONARY, *VARIANTS], help="Default: all that apply.")
    parser.add_argument("--sentences", type=int, help="Train on a sample of this size.")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.basicConfig(format="  %(message)s")
    logging.getLogger("geoqa").setLevel(logging.INFO)
    torch.set_num_threads(1)
    train, dev, test = (read_tagged(next(options.folder.glob(f"{part}.*"))) for part in ("train", "dev", options.split))
    train = Random(0).sample(train, options.sentences) if options.sentences else train
    schedule = recipes.corpus_schedule(train)
    schedule = replace(schedule, epochs=options.epochs or schedule.epochs, seed=options.seed)
    applying = [name for name, (*_, head) in VARIANTS.items() if train[0].intent or not head]
    for name in options.only or [DICTIONARY, *applying]:
        began = time.process_time()
        if name == DICTIONARY:
            scores = {"f1": dictionary_f1(train, test)}
        else:
            scores = measure(name, train, dev, test if options.split == "test" else [], schedule)
        cells = "  ".join(f"{key} {100 * score:.2f}" for key, score in scores.items())
        print(f"{name:24} {cells}  {time.process_time() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
