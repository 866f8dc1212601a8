"""Trains the predicate matcher: first the CNN over concepts, then its judge."""

from pathlib import Path
from random import Random

from geoqa.intent.matcher import SPECIAL, Comparer
from geoqa.training import pairs
from geoqa.training.examples import Labelled
from geoqa.training.loop import Schedule
from geoqa.training.phrasebook import card_questions, split_of
from geoqa.training.questions import Generator
from geoqa.training.train_intent import train_intent
from geoqa.training.train_judge import Judged, train_judge

QUESTIONS = 40_000  # an epoch
JUDGED = 4_000
CONFUSED = 5


def train_matcher(generator: Generator, out: Path, schedule: Schedule, judging: Schedule) -> float:
    """The CNN trains on every phrasing and on no card, so the cards show it as it is on new questions and names."""

    def draw(rng: Random) -> list[Labelled]:
        return [pairs.asked(generator, rng).example for _ in range(QUESTIONS)]

    train_intent(
        draw,
        pairs.card_examples(),
        pairs.class_labels(),
        out / "concepts",
        schedule,
        pairs.tables(),
        wide=False,
        size=160,
    )
    return train_matcher_judge(generator, out, judging)


def train_matcher_judge(generator: Generator, out: Path, schedule: Schedule) -> float:
    comparer, rng, written = Comparer(out), Random(schedule.seed), pairs.classed()

    def judged() -> Judged:
        question = pairs.asked(generator, rng)
        text, (names, fits) = question.example.question.text, pairs.candidates(question, generator, rng)
        likeliest = comparer.classify(text).shares[len(SPECIAL) :].argsort()[-CONFUSED:]
        names += [pairs.any_name(written[index], rng) for index in likeliest]
        # A near predicate is an answer, and must only lose to the very one.
        return Judged(
            comparer.features(text, names),
            [fit**0.4 if (fit := fits.get(name, 0)) > 0.5 else 0.6 * fit for name in names],
        )

    generated = [judged() for _ in range(JUDGED)]
    cards: dict[bool, list[Judged]] = {True: [], False: []}
    for question in card_questions():
        text, names, fits = pairs.from_card(question)
        cards[split_of(question.card) == "train"].append(Judged(comparer.features(text, names), fits))
    return train_judge(cards[True] + generated, cards[False], out / "predicates", schedule)
