"""Trains the predicate matcher: first the CNN over concepts, then its judge."""

from collections.abc import Callable
from pathlib import Path
from random import Random

from geoqa.intent.matcher import SPECIAL, Comparer
from geoqa.training import pairs
from geoqa.training.examples import Labelled
from geoqa.training.loop import Schedule
from geoqa.training.questions import Generator
from geoqa.training.train_intent import train_intent
from geoqa.training.train_judge import Judged, train_judge

QUESTIONS = 40_000  # an epoch
JUDGED = 20_000
CONFUSED = 5


def train_matcher(train: Generator, dev: Generator, out: Path, schedule: Schedule, judging: Schedule) -> float:
    def draw(generator: Generator, count: int) -> Callable[[Random], list[Labelled]]:
        return lambda rng: [pairs.asked(generator, rng).example for _ in range(count)]

    labels, held_out = pairs.class_labels(), draw(dev, 2_000)(Random(0))
    train_intent(
        draw(train, QUESTIONS), held_out, labels, out / "concepts", schedule, pairs.tables(), wide=False, size=160
    )

    return train_matcher_judge(train, dev, out, judging)


def train_matcher_judge(train: Generator, dev: Generator, out: Path, schedule: Schedule) -> float:
    comparer, rng, written = Comparer(out), Random(schedule.seed), pairs.classed()

    def judged(generator: Generator) -> Judged:
        question = pairs.asked(generator, rng)
        text, (names, fits) = question.example.question.text, pairs.candidates(question, generator, rng)
        likeliest = comparer.classify(text).shares[len(SPECIAL) :].argsort()[-CONFUSED:]
        names += [pairs.any_name(written[index], rng) for index in likeliest]
        # A near predicate is an answer, and must only lose to the very one.
        return Judged(
            comparer.features(text, names),
            [fit**0.4 if (fit := fits.get(name, 0)) > 0.5 else 0.6 * fit for name in names],
        )

    # The CNN is surer of the phrasings that it trained on than it will be of users', so half come from the others.
    examples = [judged(rng.choice([train, dev])) for _ in range(JUDGED)]
    return train_judge(examples[2_000:], examples[:2_000], out / "predicates", schedule)
