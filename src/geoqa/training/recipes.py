"""What `geoqa train` runs. For the shipped models, every epoch gets newly generated questions."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import torch

from geoqa.core.errors import InvalidInputError
from geoqa.core.models import Alphabet
from geoqa.intent.inputs import Coding
from geoqa.intent.labels import LABELS
from geoqa.intent.vectors import shipped_vectors
from geoqa.kg.readers.report import shown
from geoqa.ner.lattice import OUTERMOST
from geoqa.ner.lexicon import TYPES, VALUE
from geoqa.ner.network import Sizes
from geoqa.qa.knowledge import KINDS
from geoqa.training import checks
from geoqa.training.corpora import Sentence, is_spaced
from geoqa.training.corpus_task import Sources, corpus_task
from geoqa.training.evaluation import as_labelled
from geoqa.training.examples import Labelled, labelled, tagged
from geoqa.training.loop import Schedule
from geoqa.training.passages import passage_examples
from geoqa.training.questions import Generator, starter_knowledge
from geoqa.training.resources import vector_table
from geoqa.training.train_intent import train_intent
from geoqa.training.train_judge import train_judge
from geoqa.training.train_matcher import train_matcher
from geoqa.training.train_ner import TaggerTask, train_ner

QUESTIONS = 24_000  # an epoch
DEV = 2_000
TAGGER, CLASSIFIER, MATCHER = (
    Schedule(16, rate=5e-3, patience=12),
    Schedule(20, patience=14),
    Schedule(24, batch=128, rate=4e-3, patience=16),
)
JUDGE = Schedule(20, batch=32, rate=1e-2, patience=30)
WIDE_WEIGHTS = 1 << 20  # at most, for a corpus
SIZES, CORPUS_SIZES = Sizes(), Sizes(96, 96, dropout=0.35, forget=0.15, split=0.3)


def tagger(
    train: Path | None,
    dev: Path | None,
    out: Path,
    epochs: int | None,
    seed: int,
    sources: Sources = Sources(),  # noqa: B008 (frozen)
) -> float:
    if train is None:
        if sources != Sources():
            raise InvalidInputError("--dictionary and --vectors go with --train.")
        return train_ner(question_task(dev), SIZES, _adjusted(TAGGER, epochs, seed), out)
    sentences, held_out = _split(*checks.tagged(train, dev), train, seed)
    schedule = _adjusted(corpus_schedule(sentences), epochs, seed)
    return train_ner(corpus_task(sentences, held_out, sources), CORPUS_SIZES, schedule, out)


def question_task(dev: Path | None = None) -> TaggerTask:
    def example(generator: Generator, rng: Random) -> Sentence:
        question = tagged(generator, rng, generator.draw(rng))
        return Sentence(question.text, question.spans, words=question.words)

    draw, held_out = _generated(example, dev)
    seen = {char for each in draw(Random(0)) for char in each.tokens}
    alphabet = Alphabet(sorted(seen | {token for token in shipped_vectors().rows if len(token) == 1}))
    vectors = torch.from_numpy(vector_table(alphabet, shipped=True, own={}))
    types = [*TYPES, VALUE]
    return TaggerTask(draw, held_out, types, list(dict.fromkeys([*KINDS, OUTERMOST, *types])), alphabet, vectors)


def corpus_schedule(sentences: Sequence[Sentence]) -> Schedule:
    """A small corpus gets more epochs and smaller batches."""
    tokens = sum(len(each.tokens) for each in sentences)
    epochs, batch = min(max(round(1.6e6 / tokens), 4), 15), min(max(tokens // 100, 64), 1200)
    return Schedule(epochs, rate=6e-3, tokens=batch)


def classifier(train: Path | None, dev: Path | None, out: Path, epochs: int | None, seed: int) -> float:
    """A file whose classes are geoqa's own is added to the generated questions, so that the model can be served."""
    rows, set_aside = _split(*checks.classified(train, dev), train, seed) if train else ([], [])
    classes = sorted({label for _, label in rows})
    if not set(classes) <= set(LABELS):
        if len(classes) < 2:
            raise InvalidInputError(f"Every training text has the class {shown(classes[0])}. It takes two or more.")
        coding, schedule = corpus_coding(rows), _adjusted(text_schedule(rows), epochs, seed)
        texts, held_texts = (as_labelled(some, mask=False, spaced=coding.spaced) for some in (rows, set_aside))
        return train_intent(lambda _: texts, held_texts, classes, out / "intent", schedule, coding=coding)
    own, own_checks = as_labelled(rows, mask=True), as_labelled(set_aside, mask=True)

    def example(generator: Generator, rng: Random) -> Labelled:
        question = generator.draw(rng)
        question = generator.overtagged(question) if rng.random() < 0.5 else question
        return labelled(rng, question, noisy=generator.split == "train")

    draw, held_out = _generated(example, None if train else dev)
    repeats = max(1, min(20, QUESTIONS // 4 // max(len(own), 1)))
    return train_intent(
        lambda rng: draw(rng) + repeats * own,
        own_checks + held_out,
        LABELS,
        out / "intent",
        _adjusted(CLASSIFIER, epochs, seed),
    )


def corpus_coding(rows: Sequence[tuple[str, str]]) -> Coding:
    spaced = is_spaced(word for text, _ in rows for word in re.findall(r"[^\W\d]+", text))
    buckets = min(sum(len(text) for text, _ in rows) // 2, WIDE_WEIGHTS // len({label for _, label in rows}))
    return Coding(spaced, grams=True, buckets=max(buckets, 1024))


def text_schedule(rows: Sequence[tuple[str, str]]) -> Schedule:
    epochs, batch = min(max(round(1e5 / len(rows)), 3), 15), min(max(len(rows) // 120, 8), 64)
    return Schedule(epochs, batch, bfloat16=True)


def matcher(out: Path, epochs: int | None, seed: int) -> float:
    generator = Generator(starter_knowledge(), None)
    return train_matcher(generator, out, _adjusted(MATCHER, epochs, seed), replace(JUDGE, epochs=6, seed=seed))


def passage_judge(out: Path, epochs: int | None, seed: int) -> float:
    return train_judge(*asyncio.run(passage_examples(out, seed)), out / "passages", _adjusted(JUDGE, epochs, seed))


def _generated[T](
    example: Callable[[Generator, Random], T], dev: Path | None
) -> tuple[Callable[[Random], list[T]], list[T]]:
    if dev:
        raise InvalidInputError("--dev goes with --train.")
    knowledge, rng = starter_knowledge(), Random(0)
    training, checking = Generator(knowledge, "train"), Generator(knowledge, "dev")
    return lambda rng: [example(training, rng) for _ in range(QUESTIONS)], [example(checking, rng) for _ in range(DEV)]


def _split[T](examples: list[T], dev: list[T], train: Path, seed: int) -> tuple[list[T], list[T]]:
    if dev:
        return examples, dev
    if len(examples) < 10:
        raise InvalidInputError(
            f"{train.name} has only {len(examples)} examples, too few to set some aside. Give --dev."
        )
    Random(seed).shuffle(examples)
    return examples[len(examples) // 10 :], examples[: len(examples) // 10]


def _adjusted(schedule: Schedule, epochs: int | None, seed: int) -> Schedule:
    return replace(schedule, epochs=epochs or schedule.epochs, seed=seed)
