"""The lattice's speed against the literal implementation in the tests and a plain `nn.LSTM` tagger. About a minute.

    python -m benchmarks.tagger_speed

Sizes are the paper's: embeddings and states of 100, batches of 60. Sentences are 32 characters of the starter graph's
definitions, with its lexicon. Times are one thread's CPU time; rounds alternate, and each contender's best counts.
"""

import tempfile
import time
from pathlib import Path

import torch
from torch import nn

from geoqa.core.models import Model
from geoqa.core.text import fold
from geoqa.ner.crf import crf_loss
from geoqa.ner.lattice import scan_inputs
from geoqa.ner.network import Sizes
from geoqa.training import recipes
from geoqa.training.corpora import Sentence
from geoqa.training.loop import Schedule
from geoqa.training.questions import starter_knowledge
from geoqa.training.train_ner import TaggerTrainer
from tests.ner.literal import literal_emissions

WIDTH, BATCH, LENGTH, ROUNDS = 100, 60, 32, 7
FEW = 4  # sentences a round, for those that take one at a time


def sentences():
    knowledge = starter_knowledge()
    (index,) = knowledge.catalog.sources
    texts = [text[:LENGTH] for name in index.types if len(text := fold(knowledge.definition(name))) >= LENGTH]
    return [Sentence(text, [], words=knowledge.words(knowledge.scan(text))) for text in texts[:: len(texts) // BATCH]]


def rates(contenders):
    """Sentences a second, of functions that return how many they did."""
    best = dict.fromkeys(contenders, 0)
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            began = time.process_time()
            best[name] = max(best[name], run() / (time.process_time() - began))
    return best


def training(network, lattices):
    tags = torch.full((BATCH, LENGTH), network.emit.out_features - 1)
    chars = torch.stack([torch.from_numpy(each.chars) for each in lattices])
    plain = nn.ModuleList(
        [
            nn.Embedding(len(network.offsets), WIDTH),
            nn.LSTM(WIDTH, WIDTH, batch_first=True, bidirectional=True),
            nn.Linear(2 * WIDTH, network.emit.out_features),
        ]
    )
    optimisers = {each: torch.optim.AdamW(each.parameters(), fused=True) for each in (network, plain)}

    def step(model, emissions):
        optimisers[model].zero_grad()
        crf_loss(emissions, tags[: len(emissions)], network.transitions()).backward()
        optimisers[model].step()
        return len(emissions)

    return rates(
        {
            "lattice": lambda: step(network, network(lattices)),
            "literal": lambda: sum(step(network, literal_emissions(network, each)[None]) for each in lattices[:FEW]),
            "nn.LSTM": lambda: step(plain, plain[2](plain[1](plain[0](chars))[0])),
        }
    )


@torch.no_grad()
def inference(trainer, lattices):
    with tempfile.TemporaryDirectory() as folder:
        trainer.export(Path(folder, "ner"))
        model = Model(Path(folder), "ner")
    return rates(
        {
            "lattice": lambda: len([model.run(scan_inputs(each)) for each in lattices[:FEW]]),
            "literal": lambda: len([literal_emissions(trainer.network, each) for each in lattices[:FEW]]),
        }
    )


def main():
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    recipes.QUESTIONS = recipes.DEV = 1  # only the task's vocabularies are used
    trainer = TaggerTrainer(recipes.question_task(), Sizes(WIDTH, WIDTH), Schedule(1))
    lattices = [trainer.lattice(each) for each in sentences()[:BATCH]]
    print(f"{sum(len(each.bounds) for each in lattices) / BATCH:.1f} words a sentence")
    for title, found in ("training", training(trainer.network, lattices)), ("inference", inference(trainer, lattices)):
        for name, rate in found.items():
            print(f"{title:10} {name:8} {rate:7.0f} sentences/s  lattice/this {found['lattice'] / rate:.2f}")


if __name__ == "__main__":
    main()
