"""The intent model against its alternatives, on the same generated questions.

    python -m benchmarks.intent_models [--seed N] [--epochs N] [--only NAME ...]

Each is scored on the phrasings and entities that training leaves out. A question comes after a turn of its own
conversation, which only the CRNN reads.
"""

import argparse
import time
from random import Random

import torch
from torch import nn
from torch.nn.functional import cross_entropy

from benchmarks.classifier_ladder import Crnn, Plain, Turn, WideAndDeep
from geoqa.intent.labels import INTENTS, LABELS, MISREAD, OPERATORS, OUT_OF_SCOPE, intent_of
from geoqa.training.examples import labelled
from geoqa.training.loop import Schedule
from geoqa.training.questions import Generator, starter_knowledge
from geoqa.training.recipes import QUESTIONS
from geoqa.training.train_intent import MASKED

SCORED = 3_000


class OneNet(Plain):
    """Heads for scope, intent and operator, which join the loss in that order."""

    CURRICULUM = ((0.05, [0]), (0.1, [1]), (0.15, [0, 1]), (1, [0, 1, 2]))  # until when, and which heads

    def __init__(self, *arguments):
        super().__init__(*arguments)
        parts = [
            [{OUT_OF_SCOPE: 1, MISREAD: 2}.get(label, 0) for label in LABELS],
            [(*INTENTS, None).index(intent_of(label)) for label in LABELS],
            [[*OPERATORS].index(label) + 1 if label in OPERATORS else 0 for label in LABELS],
        ]
        self.network.register_buffer("parts", torch.tensor(parts))
        self.network.heads = nn.ModuleList(nn.Linear(self.network.deep.in_features, max(each) + 1) for each in parts)

    def read(self, batch):
        summary, local = self.network.features(*self.inputs(batch)[:2])
        return [head(summary) for head in self.network.heads], summary, local

    def scores(self, batch):
        heads = zip(self.read(batch)[0], self.network.parts, strict=True)
        return sum(scores.log_softmax(1)[:, part] for scores, part in heads).softmax(1)

    def loss(self, batch, done):
        (scores, *features), wanted = self.read(batch), self.network.parts[:, self.wanted(batch)]
        heads = next(heads for until, heads in self.CURRICULUM if done <= until)
        losses = (cross_entropy(scores[at], wanted[at], label_smoothing=0.02) for at in heads)
        return sum(losses) + self.role_loss(batch, *features)


MODELS = {"CNN": Plain, "Wide&Deep": WideAndDeep, "OneNet": OneNet, "CRNN": Crnn}


def conversations(generator, rng, count):
    """A turn that repeats a question can only follow one that was in scope."""
    training = generator.split == "train"
    turns = [labelled(rng, generator.draw(rng, natural=0.4 * training), noisy=training) for _ in range(count)]
    in_scope = [turn for turn in turns if turn.label != OUT_OF_SCOPE]
    return [
        Turn(turn.question, turn.label, turn.roles, (rng.choice(in_scope if turn.label == "same" else turns),))
        for turn in turns
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options, knowledge = parser.parse_args(), starter_knowledge()
    torch.set_num_threads(1)
    generator, epochs = Generator(knowledge, "train"), {}
    dev, test = (conversations(Generator(knowledge, split), Random(0), SCORED) for split in ("dev", "test"))

    def epoch(rng):
        if (seed := rng.getrandbits(32)) not in epochs:
            epochs[seed] = conversations(generator, Random(seed), QUESTIONS)
        return epochs[seed]

    for name in options.only:
        began = time.process_time()
        model = MODELS[name](epoch, LABELS, Schedule(options.epochs, seed=options.seed), MASKED)
        best = model.train(dev)
        with torch.no_grad():
            cells = f"dev {100 * best:.1f}  test {100 * model.accuracy(test):.1f}"
        print(f"{name:10} {cells}  {time.process_time() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
