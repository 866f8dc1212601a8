"""What `geoqa train` runs. For the shipped models, every epoch gets newly generated questions."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import TypeVar

from geoqa.core.errors import InvalidInputError
from geoqa.intent.labels import LABELS
from geoqa.ner.lexicon import TYPES, VALUE
from geoqa.training import corpora
from geoqa.training.evaluation import as_labelled
from geoqa.training.examples import Labelled, Tagged, labelled, tagged
from geoqa.training.loop import Schedule
from geoqa.training.passages import passage_examples
from geoqa.training.questions import Generator, starter_knowledge
from geoqa.training.train_intent import train_intent
from geoqa.training.train_judge import train_judge
from geoqa.training.train_matcher import train_matcher
from geoqa.training.train_ner import train_ner

QUESTIONS = 24_000  # an epoch
DEV = 2_000
FOLDS = 5
TAGGER, CLASSIFIER, MATCHER = (
    Schedule(12, rate=5e-3, patience=12),
    Schedule(14, patience=14),
    Schedule(16, batch=128, rate=4e-3, patience=16),
)
JUDGE = Schedule(30, batch=32, rate=1e-2, patience=30)
OWN_TAGGER, OWN_CLASSIFIER = Schedule(30, batch=16, rate=5e-3), Schedule(15, batch=32, rate=2e-3)

T = TypeVar("T")


def tagger(train: Path | None, dev: Path | None, out: Path, epochs: int | None, seed: int) -> float:
    if train is None:
        draw, held_out = _generated(lambda generator, rng: tagged(generator, rng, generator.draw(rng)), dev)
        return train_ner(draw, held_out, [*TYPES, VALUE], out, _adjusted(TAGGER, epochs, seed))
    sentences, checks = _read(corpora.read_tagged, train, dev, seed)
    types, terms = sorted({span.type for each in sentences for span in each.spans}), corpora.terms_of(sentences)
    if not types:
        raise InvalidInputError(f"{train.name} tags no entity.")

    def epoch(rng: Random) -> list[Tagged]:
        # A sentence is matched only against other sentences' entities, or the word list would give every answer away.
        order = rng.sample(sentences, len(sentences))
        lists = [corpora.terms_of([each for n, each in enumerate(order) if n % FOLDS != fold]) for fold in range(FOLDS)]
        return [
            corpora.with_words(each, lists[n % FOLDS] if rng.random() < 0.8 else {}) for n, each in enumerate(order)
        ]

    checks = [corpora.with_words(each, terms) for each in checks]
    return train_ner(epoch, checks, types, out, _adjusted(OWN_TAGGER, epochs, seed), terms)


def classifier(train: Path | None, dev: Path | None, out: Path, epochs: int | None, seed: int) -> float:
    """A file whose classes are geoqa's own is added to the generated questions, so that the model can be served."""
    rows, checks = _read(corpora.read_classified, train, dev, seed) if train else ([], [])
    classes = sorted({label for _, label in rows})
    ours = set(classes) <= set(LABELS)
    own, own_checks = as_labelled(rows, mask=ours), as_labelled(checks, mask=ours)
    if not ours:
        return train_intent(lambda _: own, own_checks, classes, out / "intent", _adjusted(OWN_CLASSIFIER, epochs, seed))

    def example(generator: Generator, rng: Random) -> Labelled:
        return labelled(rng, generator.draw(rng), noisy=generator.split == "train")

    draw, held_out = _generated(example, None if train else dev)
    repeats = max(1, min(20, QUESTIONS // 4 // max(len(own), 1)))
    return train_intent(
        lambda rng: draw(rng) + repeats * own,
        own_checks + held_out,
        LABELS,
        out / "intent",
        _adjusted(CLASSIFIER, epochs, seed),
    )


def matcher(out: Path, epochs: int | None, seed: int) -> float:
    knowledge = starter_knowledge()
    return train_matcher(
        Generator(knowledge, "train"),
        Generator(knowledge, "dev"),
        out,
        _adjusted(MATCHER, epochs, seed),
        replace(JUDGE, epochs=8, seed=seed),
    )


def passage_judge(out: Path, epochs: int | None, seed: int) -> float:
    return train_judge(*asyncio.run(passage_examples(out, seed)), out / "passages", _adjusted(JUDGE, epochs, seed))


def _generated(
    example: Callable[[Generator, Random], T], dev: Path | None
) -> tuple[Callable[[Random], list[T]], list[T]]:
    if dev:
        raise InvalidInputError("--dev goes with --train.")
    knowledge, rng = starter_knowledge(), Random(0)
    training, checking = Generator(knowledge, "train"), Generator(knowledge, "dev")
    return lambda rng: [example(training, rng) for _ in range(QUESTIONS)], [example(checking, rng) for _ in range(DEV)]


def _read(read: Callable[[Path], Sequence[T]], train: Path, dev: Path | None, seed: int) -> tuple[list[T], list[T]]:
    examples = list(read(train))
    if dev:
        return examples, list(read(dev))
    if len(examples) < 10:
        raise InvalidInputError(
            f"{train.name} has only {len(examples)} examples, too few to set some aside. Give --dev."
        )
    Random(seed).shuffle(examples)
    return examples[len(examples) // 10 :], examples[: len(examples) // 10]


def _adjusted(schedule: Schedule, epochs: int | None, seed: int) -> Schedule:
    return replace(schedule, epochs=epochs or schedule.epochs, seed=seed)
