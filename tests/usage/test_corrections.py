"""Training on labels, and the choice between the new model and the served one."""

import json
import shutil
from functools import cache

import pytest
from typer.testing import CliRunner

from geoqa.app import cli
from geoqa.core.errors import InvalidInputError
from geoqa.kg import starter
from geoqa.ner import tagger
from geoqa.qa.reader import Reader
from geoqa.training import evaluation, recipes
from geoqa.training.corrections import Accuracies, judge, split, train_and_compare
from geoqa.usage.labels import Correction, Labels

CORRECTIONS = [Correction(f"给我讲{n}个笑话", "out_of_scope") for n in range(30)]


@pytest.mark.parametrize(
    ("trained", "held_out", "generated", "serve", "reason"),
    [
        (1.0, 0.8, 0.895, True, "46 more of the corrections right, 6 of them held out"),
        (1.0, 0.5, 0.9, True, "40 more"),
        (1.0, 0.8, 0.88, False, "loses 2.0 points"),
        (1.0, 0.45, 0.95, False, "1 fewer"),
        (0.5, 0.5, 0.95, False, "no more"),
    ],
)
def test_the_verdict(trained, held_out, generated, serve, reason):
    verdict = judge(Accuracies(80, 0.5, trained), Accuracies(20, 0.5, held_out), Accuracies(5000, 0.9, generated))
    assert verdict.serve_new == serve
    assert reason in verdict.reason


def test_a_held_out_question_stays_held_out_as_labels_are_added():
    more = [Correction(f"问题{n}", "count") for n in range(500)] + CORRECTIONS[::-1]
    trained, held_out = split(more)
    assert set(split(CORRECTIONS)[1]) == set(held_out) & set(CORRECTIONS)
    assert len(trained) + len(held_out) == len(more)
    assert 80 < len(held_out) < 130


def test_it_refuses_at_once_what_cannot_work(tmp_path):
    with pytest.raises(InvalidInputError, match=r"3 labels.*at least 20"):
        train_and_compare(CORRECTIONS[:3], None, tmp_path, 1, 0)
    with pytest.raises(InvalidInputError, match="being served"):
        train_and_compare(CORRECTIONS, tmp_path, tmp_path / ".." / tmp_path.name, 1, 0)


def test_a_barely_trained_model_can_be_served_but_is_not_recommended(tmp_path, monkeypatch):
    monkeypatch.setattr(starter, "starter_table", cache(starter.starter_table))
    monkeypatch.setattr(recipes, "QUESTIONS", 200)
    monkeypatch.setattr(recipes, "DEV", 50)
    monkeypatch.setattr(evaluation, "GENERATED", 60)
    served, out = shutil.copytree(tagger.SHIPPED, tmp_path / "served"), tmp_path / "new"
    for each in CORRECTIONS:
        Labels(tmp_path).put(each.question, each.label)
    arguments = ["train", "corrections", "--epochs", "1", "--out", str(out), "--json"]
    environment = {"GEOQA_DATA_DIR": str(tmp_path), "GEOQA_MODEL_DIR": str(served)}
    report = json.loads(CliRunner().invoke(cli.app, arguments, env=environment, catch_exceptions=False).stdout)
    assert not report["serve_new"]
    assert report["held_out_generated"]["new"] < 0.6 < report["held_out_generated"]["served"]
    assert report["held_out_corrections"]["examples"] == len(split(CORRECTIONS)[1])
    assert (out / "ner.onnx").read_bytes() == (served / "ner.onnx").read_bytes()
    Reader(out)
