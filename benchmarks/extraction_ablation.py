"""What attention and copying each add, on two public sets.

    python benchmarks/extraction_ablation.py ../shared/data/extract

The first three rows are the paper's model, which writes the infobox one token a step: characters for Chinese, words
for English. The last is the shipped architecture, trained from nothing on the same rows. F1 is over attribute-value
pairs, and a value must be exact.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from geoqa.core.models import UNKNOWN, Alphabet
from geoqa.training.extract_corpora import examples_of, read_passages
from geoqa.training.extract_scores import fact_scores, found_in
from geoqa.training.loop import Schedule, fit
from geoqa.training.train_extract import trained

SETS = {"deepke-attribute": ("csv", "valid", list, 10), "wikibio": ("jsonl", "dev", str.split, 16)}
MODELS = {"plain": (False, False), "attention": (True, False), "copying": (True, True), "shipped": None}
SHIPPED_EPOCHS = 6
END, SIZE, STEPS = "</s>", 64, 20


class Paper(nn.Module):
    def __init__(self, passages, split, attention, copying):
        super().__init__()
        self.split, self.attention, self.copying = split, attention, copying
        counts = Counter(token for each in passages for token in {*self.source(each), *self.target(each)})
        self.known = Alphabet(sorted(token for token, count in counts.items() if count > 2))
        self.written = Alphabet(sorted({t for each in passages for t in self.target(each) if counts[t] > 2}))
        self.embed = nn.Embedding(len(self.known), SIZE)
        self.encoder = nn.LSTM(SIZE, SIZE, batch_first=True, bidirectional=True)
        self.decoder = nn.LSTM(SIZE, 2 * SIZE, batch_first=True)
        self.query = nn.Linear(2 * SIZE, 2 * SIZE)
        self.mix = nn.Linear(4 * SIZE, 2 * SIZE)
        self.words = nn.Linear(2 * SIZE, len(self.written))
        self.switch = nn.Linear(2 * SIZE, 1)

    def source(self, passage):
        return self.split(passage.text.lower().replace(",", " ,").rstrip("."))

    def target(self, passage):
        return [token for _, name, value in passage.facts for token in (f"<{name}>", *self.split(value.lower()))] + [
            END
        ]

    def padded(self, rows, alphabet):
        numbers = pad_sequence([torch.tensor(alphabet.rows(row)) for row in rows], batch_first=True)
        return numbers.to(self.embed.weight.device)

    def embedded(self, rows):
        return self.embed(self.padded(rows, self.known))

    def encode(self, batch):
        """Also each source token's place in the vocabulary, extended by the tokens that only copying can write."""
        sources = [self.source(each) for each in batch]
        unknown = [t for row in sources for t, n in zip(row, self.written.rows(row), strict=True) if n == UNKNOWN]
        extended = Alphabet([*self.written.tokens, *dict.fromkeys(unknown)]) if self.copying else self.written
        rows = self.padded(sources, extended)
        memory = self.encoder(self.embedded(sources))[0]  # (batch, length, 2 * size)
        last = memory[range(len(batch)), [len(row) - 1 for row in sources], :SIZE]
        state = torch.cat([last, memory[:, 0, SIZE:]], -1)[None]
        return (memory, rows, extended), (state, state)

    def decode(self, encoded, previous, state):
        memory, rows, extended = encoded
        states, state = self.decoder(self.embedded(previous), state)  # (batch, steps, 2 * size)
        weights = (self.query(states) @ memory.transpose(1, 2)).masked_fill(rows[:, None] == 0, -1e4).softmax(-1)
        mixed = self.mix(torch.cat([states, weights @ memory if self.attention else states], -1)).tanh()
        words = self.words(mixed).softmax(-1)
        if self.copying:
            copy = self.switch(mixed).sigmoid()
            words = nn.functional.pad(words * (1 - copy), (0, len(extended) - len(self.written)))
            words = words.scatter_add(2, rows[:, None].expand_as(weights), weights * copy)
        return words, state

    def loss(self, batch, _):
        encoded, state = self.encode(batch)
        targets = [self.target(each)[:STEPS] for each in batch]
        words, _ = self.decode(encoded, [[END, *row[:-1]] for row in targets], state)
        rows = self.padded(targets, encoded[2])
        return -(words.gather(2, rows[..., None])[..., 0][rows > 0] + 1e-9).log().mean()

    def found(self, batch):
        encoded, state = self.encode(batch)
        written, names = [[END] for _ in batch], ["?", "?", *encoded[2].tokens]
        for _ in range(STEPS):
            words, state = self.decode(encoded, [row[-1:] for row in written], state)
            for row, best in zip(written, words[:, 0].argmax(-1).tolist(), strict=True):
                row.append(names[best])
        for row in written:
            pairs = []
            for token in row[1 : [*row, END].index(END, 1)]:
                if len(token) > 2 and token[0] == "<":
                    pairs.append(["", token[1:-1], ""])
                elif pairs:
                    pairs[-1][2] += token
            yield pairs


def f1(passages, found):
    def pairs(facts):
        return list(dict.fromkeys(("", name, value) for _, name, value in facts))

    return fact_scores((pairs(each.facts), pairs(facts)) for each, facts in zip(passages, found, strict=True))["f1"]


def paper(train, dev, test, schedule, scratch, *options):
    torch.manual_seed(schedule.seed)
    model = Paper(train, *options)

    def score():
        return f1(dev, model.found(dev))

    fit(model, lambda _: train, lambda each: len(each.text), model.loss, score, schedule, scratch, repr(options))
    with torch.no_grad():
        return f1(test, model.found(test))


def shipped(train, dev, test, schedule, scratch):
    examples = [example for each in train for example in examples_of(each)]
    model = trained(lambda _: examples, dev, scratch, schedule)[0].infobox()
    return f1(test, [found_in(model, each, least=0) for each in test])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--rows", type=int, default=8000, help="of each training set, at most")
    parser.add_argument("--epochs", type=int, help="instead of each set's own")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for name in arguments.sets:
        suffix, dev, split, epochs = SETS[name]
        parts = []
        for part, size in ("train", arguments.rows), (dev, 150), ("test", 1000):
            passages = read_passages(arguments.data / name / f"{part}.{suffix}")
            parts.append(Random(0).sample(passages, min(size, len(passages))))
        for model in arguments.models:
            with tempfile.TemporaryDirectory() as folder:
                scratch = Path(folder, model)
                if model == "shipped":
                    schedule = Schedule(arguments.epochs or SHIPPED_EPOCHS, rate=4e-3, tokens=2000, bfloat16=True)
                    score = shipped(*parts, schedule, scratch)
                else:
                    schedule = Schedule(arguments.epochs or epochs, 32, 1e-2, patience=epochs)
                    score = paper(*parts, schedule, scratch, split, *MODELS[model])
            print(f"{name:<18}{model:<12}{score:.3f}  passages: {[len(each) for each in parts]}", flush=True)


if __name__ == "__main__":
    main()
