"""Each model trains, saves, loads and predicts, through the commands that users run."""

import json
from itertools import permutations
from random import Random

import pytest
import torch
from typer.testing import CliRunner

from geoqa.app.cli import app
from geoqa.core.errors import InvalidInputError
from geoqa.intent.matcher import Matcher
from geoqa.training import recipes, train_matcher
from geoqa.training.evaluation import as_labelled
from geoqa.training.loop import Schedule, fit
from tests.qa.conftest import GRAPH

ROCKS, PLACES = ["花岗岩", "砂岩", "玄武岩", "页岩", "煤"], ["云南", "黄山", "塔里木盆地"]


def geoqa(*arguments, env=None):
    return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False).stdout


def measured(kind, model, test, *options):
    return json.loads(geoqa("eval", kind, "--model", model, "--test", test, "--json", *options))


def bio(seed, count):
    rng, lines = Random(seed), []
    for _ in range(count):
        for text, type_ in [
            ("在", ""),
            (rng.choice(PLACES), "PLACE"),
            (rng.choice(["有", "发现了"]), ""),
            (rng.choice(ROCKS), "ROCK"),
        ]:
            lines += [
                f"{char}\t{'BI'[bool(index)]}-{type_}" if type_ else f"{char}\tO" for index, char in enumerate(text)
            ]
        lines.append("")
    return "\n".join(lines)


def test_a_tagger_is_trained_measured_and_served(tmp_path):
    (train := tmp_path / "train.bio").write_text(bio(0, 150), "gbk")
    (test := tmp_path / "test.bio").write_text(bio(1, 20), "utf-8-sig")
    geoqa("train", "ner", "--train", train, "--out", tmp_path / "model", "--epochs", 2)
    scores = measured("ner", tmp_path / "model", test)
    assert (scores["f1"], list(scores["types"])) == (1, ["PLACE", "ROCK"])
    test.write_text("在 O\n云 B-ROCK\n南 I-ROCK\n有 O\n煤 B-ROCK", "utf-8")
    scores = measured("ner", tmp_path / "model", test, "--plot", tmp_path / "confusions.png")
    assert scores["mistakes"] == [{"text": "云南", "expected": "ROCK", "found": "PLACE", "times": 1, "line": 1}]
    assert (tmp_path / "confusions.png").read_bytes().startswith(b"\x89PNG")
    reply = json.loads(geoqa("ask", "--json", "在云南发现了熔岩", env={"GEOQA_MODEL_DIR": str(tmp_path / "model")}))
    assert [each["name"] for each in reply["entities"]] == ["云南", "熔岩"]


def test_slots_and_intents_are_learnt_together_from_words(tmp_path):
    cities = [["boston"], ["New", "York"], ["denver"], ["salt", "lake", "city"]]
    records = [
        {
            "tokens": [verb, "from", *start, "to", *end],
            "spans": [[2, 2 + len(start), "from.city"], [3 + len(start), 3 + len(start + end), "to.city"]],
            "intent": verb,
        }
        for verb in ("fly", "drive")
        for start, end in permutations(cities, 2)
    ]
    (data := tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, records)))
    (vectors := tmp_path / "vectors.txt").write_text("boston 1 0\nparis 1 0.1\nfly 0 1")
    geoqa("train", "ner", "--train", data, "--dev", data, "--vectors", vectors, "--out", model := tmp_path / "model")
    scores = measured("ner", model, data)
    assert [scores["f1"], scores["intent_accuracy"], measured("intent", model, data)["accuracy"]] == [1, 1, 1]
    with pytest.raises(InvalidInputError, match="cannot read Chinese"):
        geoqa("ask", "石英", env={"GEOQA_MODEL_DIR": str(model)})


def test_the_shipped_tagger_is_measured_on_unfolded_text(tmp_path):
    record = {"text": "花崗岩的定義是什麼？", "entities": [[0, 3, "GENT"]]}
    (test := tmp_path / "test.jsonl").write_text(json.dumps(record))
    assert json.loads(geoqa("eval", "ner", "--test", test, "--json"))["recall"] == 1


def test_a_folder_that_cannot_be_written_is_refused_before_training(tmp_path):
    (data := tmp_path / "data.tsv").write_text("砂岩\trock\n云南\tplace", "utf-8")
    with pytest.raises(InvalidInputError, match="cannot be written"):
        geoqa("train", "intent", "--train", data, "--dev", data, "--out", data / "model")


def test_english_is_classified_by_its_words():
    coding = recipes.corpus_coding([("Flights to Boston at 10?", "flight"), ("how much is it", "fare")])
    (example,) = as_labelled([("Flights to Boston at 10?", "")], mask=False, spaced=coding.spaced)
    assert coding.tokens(example.question.text)[1:-1] == ["flights", "to", "boston", "at", "00", "?"]
    assert not recipes.corpus_coding([("播放 Jay 的歌，谢谢", "music"), ("你 好", "chat")]).spaced


def test_a_classifier_is_trained_and_measured(tmp_path):
    rows = [
        f"{lead}{name}\t{label}"
        for lead in "这那有是见找"
        for label, names in [("rock", ROCKS), ("place", PLACES)]
        for name in names
    ]
    (data := tmp_path / "data.tsv").write_text("\n".join(rows), "utf-8")
    geoqa("train", "intent", "--train", data, "--dev", data, "--out", tmp_path / "model")
    data.write_text("\n".join([*rows, "这砂岩\tplace"]), "utf-8")
    scores = measured("intent", tmp_path / "model", data)
    assert (scores["accuracy"], scores["confusions"]) == (48 / 49, {"place -> rock": 1})
    assert [each["line"] for each in scores["mistakes"]] == [49]
    with pytest.raises(InvalidInputError, match="classes of its own"):
        geoqa("ask", "石英", env={"GEOQA_MODEL_DIR": str(tmp_path / "model")})


def test_the_matcher_is_rebuilt_from_generated_questions(tmp_path, monkeypatch):
    monkeypatch.setattr(train_matcher, "QUESTIONS", 1500)
    monkeypatch.setattr(train_matcher, "JUDGED", 3000)
    recipes.matcher(tmp_path, epochs=1, seed=0)
    named, other = Matcher(tmp_path).match("\ue000的孔隙度是多少", ("孔隙度", "作者"))
    assert named > 0 > other


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    def run(checkpoint, stop_at=2.0):
        torch.manual_seed(0)
        network, seen = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(1, 1)), []

        def loss(batch, done):
            seen.append(done)
            if done > stop_at:
                raise KeyboardInterrupt
            return (network(torch.tensor(batch)[:, None]) - 3).square().mean()

        def score():
            return -abs(network(torch.ones(1)).item() - 3)

        fit(
            network,
            lambda rng: [rng.random() for _ in range(20)],
            lambda _: 1,
            loss,
            score,
            Schedule(4, 5),
            checkpoint,
            "",
        )
        return network[1].weight.item(), len(seen)

    weight, steps = run(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", stop_at=0.6)
    assert run(tmp_path / "broken") == (weight, steps // 2)


def test_whole_answers_are_graded(tmp_path):
    cases = [
        {"question": "石英的硬度", "values": [7], "kind": "a"},
        {"question": "那萤石呢", "values": ["5"], "kind": "a", "follows": True},
        {"question": "石英的熔点", "values": ["1700"], "kind": "b"},
        {"question": "石英的用途", "includes": ["陶瓷|玻璃"], "kind": "b"},
        {"question": "讲个笑话", "values": [], "status": "no_data", "kind": "c"},
    ]
    (path := tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, cases)))
    scores = json.loads(geoqa("eval", "qa", "--graph", GRAPH, "--test", path, "--json"))
    assert [scores[key] for key in ("accuracy", "wrong", "refused", "reason_right")] == [0.6, 0.2, 0.2, 0]
    assert scores["kinds"]["a"] == {"questions": 2, "right": 0.5, "wrong": 0.5, "refused": 0}
