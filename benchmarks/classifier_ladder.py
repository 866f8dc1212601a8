"""The classifier against its baselines on one corpus, with the CPU time that each takes to train.

    python -m benchmarks.classifier_ladder ../shared/data/dialogue/crosswoz [--only NAME ...] [--epochs N]

The folder holds train.*, dev.* and test.*. Epochs are chosen on dev, and accuracy is on test. The CRNN needs JSON
Lines with a "history" of earlier turns. Wide&Deep is what `geoqa train intent` trains.
"""

import argparse
import json
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cache
from math import log
from pathlib import Path

import numpy as np
import torch
from sklearn.feature_extraction.text import CountVectorizer
from torch import nn
from xgboost import XGBClassifier

from geoqa.intent.vectors import shipped_vectors
from geoqa.training import recipes
from geoqa.training.corpora import read_classified
from geoqa.training.evaluation import as_labelled
from geoqa.training.examples import Labelled
from geoqa.training.train_intent import ClassifierTrainer

EARLIER = 2  # turns that the CRNN reads
KEYWORDS = 30  # for each class
KEYWORD_VOTE = 0.15  # the fusion's threshold falls by this much when a keyword agrees


@dataclass(frozen=True, slots=True)
class Turn(Labelled):
    earlier: tuple[Labelled, ...] = ()


class WideAndDeep(ClassifierTrainer):
    def train(self, dev):
        with tempfile.TemporaryDirectory() as folder:
            return self.fit(dev, Path(folder, "run"))

    @torch.no_grad()
    def shares(self, turns):
        return torch.cat([self.scores(turns[at : at + 128]) for at in range(0, len(turns), 128)]).numpy()


class Plain(WideAndDeep):
    def __init__(self, *arguments):
        super().__init__(*arguments, wide=False)


class Crnn(Plain):
    """A GRU over the CNN's summaries of the earlier turns and of this one."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.network.turns = nn.GRU(self.network.deep.in_features, self.network.deep.in_features)

    def read(self, batch):
        summaries = [
            self.network.features(*self.inputs(some)[:2])[0]
            for some in zip(*(each.earlier for each in batch), strict=True)
        ]
        summary, local = self.network.features(*self.inputs(batch)[:2])
        return (
            self.network.deep(summary + self.network.turns(torch.stack([*summaries, summary]).float())[1][0]),
            summary,
            local,
        )


class CharacterRnn(Plain):
    """Two layers of a bidirectional LSTM of 128, over the CNN's own embeddings, with max pooling."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        embed = self.network.embed
        lstm = nn.LSTM(embed.own.embedding_dim, 128, 2, batch_first=True, bidirectional=True)
        self.network = nn.ModuleList([embed, lstm, nn.Sequential(nn.Dropout(0.3), nn.Linear(256, len(self.labels)))])

    def read(self, batch):
        (embed, lstm, classify), (chars, vectors, _) = self.network, self.inputs(batch)
        return (classify(lstm(embed(chars, vectors))[0].masked_fill(chars[..., :1] == 0, -1).amax(1)),)


def words(turn):
    return shipped_vectors().split(turn.question.text)


def keywords(train, test, labels):
    """Each class's words of highest TF-IDF, among those that mostly occur in it. With no hit, the commonest class."""
    counts = defaultdict(Counter)
    for turn in train:
        counts[turn.label].update(set(words(turn)))
    overall, sizes = sum(counts.values(), Counter()), Counter(turn.label for turn in train)

    def best(some):
        weights = {word: n * log(len(train) / overall[word]) for word, n in some.items() if n > 0.7 * overall[word]}
        return set(sorted(weights, key=lambda word: (-weights[word], word))[:KEYWORDS])

    chosen = [best(counts[label]) for label in labels]
    hits = np.array([[len(some & found) for some in chosen] for found in (set(words(turn)) for turn in test)])
    return hits + np.array([sizes[label] / len(train) for label in labels])


def xgboost(train, dev, test, labels):
    counter = CountVectorizer(analyzer=words, min_df=2, dtype=np.float32).fit(train)
    fitted, checked = ((counter.transform(some), [labels.index(each.label) for each in some]) for some in (train, dev))
    trees = XGBClassifier(n_estimators=200, early_stopping_rounds=10, n_jobs=1)
    return trees.fit(*fitted, eval_set=[checked], verbose=False).predict_proba(counter.transform(test))


def read_turns(path, spaced):
    turns = as_labelled(read_classified(path), mask=False, spaced=spaced)
    histories = [[]] * len(turns)
    if path.suffix == ".jsonl":
        histories = [json.loads(line).get("history", []) for line in path.read_text("utf-8").splitlines()]
    earlier = ([(text, "") for text in ([""] * EARLIER + history)[-EARLIER:]] for history in histories)
    return [
        Turn(turn.question, turn.label, (), tuple(as_labelled(rows, mask=False, spaced=spaced)))
        for turn, rows in zip(turns, earlier, strict=True)
    ]


NETWORKS = {"TextCNN": Plain, "Wide&Deep": WideAndDeep, "RNN": CharacterRnn, "CRNN": Crnn}
RUNGS = ("keywords", "XGBoost", "TextCNN", "fusion", "Wide&Deep", "RNN", "CRNN")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=RUNGS, default=RUNGS)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    paths = [next(options.folder.glob(f"{part}.*")) for part in ("train", "dev", "test")]
    rows = read_classified(paths[0])
    coding, schedule = recipes.corpus_coding(rows), recipes.text_schedule(rows)
    schedule = replace(schedule, epochs=options.epochs or schedule.epochs, seed=options.seed)
    train, dev, test = (read_turns(path, coding.spaced) for path in paths)
    labels = sorted({turn.label for turn in train})

    @cache
    def rung(name):
        """Scores on test, (turns, labels), and the seconds that training took."""
        began = time.process_time()
        if name == "fusion":
            (hits, _), (trees, _), (cnn, _) = parts = [rung(each) for each in RUNGS[:3]]
            return (trees + cnn) / 2 + KEYWORD_VOTE * (hits >= 1), sum(seconds for _, seconds in parts)
        if name in NETWORKS:
            model = NETWORKS[name](lambda _: train, labels, schedule, coding)
            model.train(dev)
            seconds = time.process_time() - began
            return model.shares(test), seconds
        scores = keywords(train, test, labels) if name == "keywords" else xgboost(train, dev, test, labels)
        return scores, time.process_time() - began

    for name in options.only:
        scores, seconds = rung(name)
        right = np.mean([labels[found] == turn.label for found, turn in zip(scores.argmax(1), test, strict=True)])
        print(f"{name:10} accuracy {100 * right:.2f}  {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
