"""The written data is well formed, and the shipped models keep their quality."""

import re
from pathlib import Path
from random import Random

import pytest

from geoqa.intent.labels import INTENTS, LABELS, MISREAD
from geoqa.training import evaluation, grading
from geoqa.training.phrasebook import choose, course_questions, phrasings, split_of, written_concepts
from geoqa.training.questions import Generator, starter_knowledge

DEVELOPMENT = Path(__file__).parents[2] / "benchmarks/questions/development"


def test_the_phrasings_are_well_formed():
    assert set(phrasings()) == set(LABELS) - {MISREAD}
    assert all(sum(split_of(line) == "train" for line in phrasings()[intent]) >= 60 for intent in INTENTS)
    lines = [line for some in phrasings().values() for line in some]
    lines += [line for each in written_concepts() for line in each.asks + each.reverse + each.verify + each.hops]
    assert [
        line for line in lines if re.search(r"[|{}]", re.sub(r"\{[ECPRVNAMD]\d?(:\w+)?\}", "", choose(line, Random(0))))
    ] == []
    assert {each.label for each in course_questions()} <= set(LABELS)


def test_held_out_entities_never_fill_a_training_slot():
    knowledge, rng = starter_knowledge(), Random(0)
    train, test = Generator(knowledge, "train"), Generator(knowledge, "test")

    def subjects(generator):
        pieces = [piece for _ in range(3000) for piece in generator.draw(rng).pieces]
        return {piece.text for piece in pieces if piece.slot == "E" and piece.known and knowledge.has(piece.text)}

    assert {split_of(name) for name in subjects(test)} == {"test"}
    assert {split_of(name) for name in subjects(train)} == {"train"}


def test_the_models_keep_their_scores_on_held_out_questions(monkeypatch):
    monkeypatch.setattr(evaluation, "GENERATED", 1500)
    assert evaluation.tagger_scores(None, None)["f1"] > 0.86
    assert evaluation.classifier_scores(None, None)["accuracy_nine_intents"] > 0.9


@pytest.mark.anyio
async def test_answers_on_a_graph_never_trained_on():
    with grading.scratch_store([DEVELOPMENT / "graph.csv"]) as store:
        scores = grading.summary(await grading.grade(grading.read_cases(DEVELOPMENT / "questions.jsonl"), store))
    assert scores["right"] >= 0.9
    assert scores["wrong"] <= 0.03
