"""The intent model against its alternatives, on the same generated questions. About two minutes a model and seed.

    python -m benchmarks.intent_models [--seeds N] [--epochs N]

Each is scored on the phrasings, entities and course questions that training leaves out. A question comes after a
turn of its own conversation, which only the CRNN reads.
"""

import argparse
import tempfile
from pathlib import Path
from random import Random
from statistics import mean

import torch
from torch import nn
from torch.nn.functional import cross_entropy

from geoqa.intent.labels import INTENTS, LABELS, MISREAD, OPERATORS, OUT_OF_SCOPE, intent_of
from geoqa.intent.network import CharCnn
from geoqa.intent.vectors import shipped_vectors
from geoqa.training.examples import labelled
from geoqa.training.loop import Schedule, fit
from geoqa.training.questions import Generator, starter_knowledge
from geoqa.training.train_intent import alphabet_of, cnn_inputs, role_loss

SIZE = 128


class Plain(nn.Module):
    """The character CNN alone."""

    wide = False

    def __init__(self, alphabet):
        super().__init__()
        self.alphabet = alphabet
        self.cnn = CharCnn(len(alphabet), shipped_vectors().table.shape[1], len(LABELS), SIZE, wide=self.wide)

    def inputs(self, examples):
        return cnn_inputs(self, self.alphabet, examples)

    def forward(self, earlier, turns):
        return self.cnn(*self.inputs(turns))

    def loss(self, scores, wanted, done):
        return cross_entropy(scores, wanted, label_smoothing=0.02)


class WideAndDeep(Plain):
    """Words, entity types and whether the graph has each span, in a linear part beside the CNN."""

    wide = True


class OneNet(Plain):
    """Heads for scope, intent and operator, which join the loss in that order."""

    def __init__(self, alphabet):
        super().__init__(alphabet)
        parts = [
            [{OUT_OF_SCOPE: 1, MISREAD: 2}.get(label, 0) for label in LABELS],
            [(*INTENTS, None).index(intent_of(label)) for label in LABELS],
            [[*OPERATORS].index(label) + 1 if label in OPERATORS else 0 for label in LABELS],
        ]
        self.register_buffer("parts", torch.tensor(parts))
        self.heads = nn.ModuleList(nn.Linear(SIZE, max(part) + 1) for part in parts)

    def forward(self, earlier, turns):
        summary, roles = self.cnn.features(*self.inputs(turns)[:2])
        self.scores = [head(summary) for head in self.heads]
        return sum(scores.log_softmax(1)[:, part] for scores, part in zip(self.scores, self.parts, strict=True)), roles

    def loss(self, scores, wanted, done):
        heads = [0] if done < 0.05 else [1] if done < 0.1 else [0, 1] if done < 0.15 else [0, 1, 2]
        return sum(cross_entropy(self.scores[head], self.parts[head][wanted], label_smoothing=0.02) for head in heads)


class Crnn(Plain):
    """A GRU over the CNN's summaries of the turn before and of this one."""

    def __init__(self, alphabet):
        super().__init__(alphabet)
        self.turns = nn.GRU(SIZE, SIZE)

    def forward(self, earlier, turns):
        before, _ = self.cnn.features(*self.inputs(earlier)[:2])
        summary, roles = self.cnn.features(*self.inputs(turns)[:2])
        return self.cnn.deep(summary + self.turns(torch.stack([before, summary]))[1][0]), roles


def conversations(generator, rng, count):
    """(the turn before, the turn). A turn that repeats a question can only follow one that was in scope."""
    turns = [labelled(rng, generator.draw(rng), noisy=generator.split == "train") for _ in range(count)]
    in_scope = [turn for turn in turns if turn.label != OUT_OF_SCOPE]
    return [(rng.choice(in_scope if turn.label == "same" else turns), turn) for turn in turns]


def accuracy(model, pairs):
    best = [
        LABELS[n]
        for at in range(0, len(pairs), 256)
        for n in model(*zip(*pairs[at : at + 256], strict=True))[0].argmax(1)
    ]
    return mean(label == turn.label for label, (_, turn) in zip(best, pairs, strict=True))


def train(kind, generator, dev, schedule):
    torch.manual_seed(schedule.seed)
    model = kind(alphabet_of(turn.question.text for _, turn in conversations(generator, Random(0), 24_000)))

    def loss(batch, done):
        earlier, turns = zip(*batch, strict=True)
        scores, roles = model(earlier, turns)
        wanted = torch.tensor([LABELS.index(turn.label) for turn in turns], device=scores.device)
        return model.loss(scores, wanted, done) + role_loss(roles, turns)

    def epoch(rng):
        return conversations(generator, rng, 24_000)

    with tempfile.TemporaryDirectory() as folder:
        score = fit(
            model,
            epoch,
            lambda pair: len(pair[1].question.text),
            loss,
            lambda: accuracy(model, dev),
            schedule,
            Path(folder, "run"),
            "",
        )
    return model, score


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=8)
    options, knowledge = parser.parse_args(), starter_knowledge()
    generator = Generator(knowledge, "train")
    dev, test = (conversations(Generator(knowledge, split), Random(0), 4_000) for split in ("dev", "test"))
    for seed in range(options.seeds):
        for kind in (Plain, WideAndDeep, OneNet, Crnn):
            model, score = train(kind, generator, dev, Schedule(options.epochs, seed=seed))
            with torch.no_grad():
                print(f"{kind.__name__:12} seed {seed}  dev {score:.4f}  test {accuracy(model, test):.4f}", flush=True)


if __name__ == "__main__":
    main()
