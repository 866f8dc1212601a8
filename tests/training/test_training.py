"""Each model trains, saves, loads and predicts, through the commands that users run."""

import json
from random import Random

import pytest
import torch
from typer.testing import CliRunner

from geoqa.app.cli import app
from geoqa.core.errors import InvalidInputError
from geoqa.intent.matcher import Matcher
from geoqa.ner.tagger import Span
from geoqa.training import corpora, recipes, train_matcher
from geoqa.training.loop import Schedule, fit
from tests.qa.conftest import GRAPH

ROCKS, PLACES = ["花岗岩", "砂岩", "玄武岩", "页岩", "煤"], ["云南", "黄山", "塔里木盆地"]


def geoqa(*arguments, env=None):
    return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False).stdout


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
    geoqa("train", "ner", "--train", train, "--out", tmp_path / "model", "--epochs", 5)
    scores = json.loads(geoqa("eval", "ner", "--model", tmp_path / "model", "--test", test, "--json"))
    assert (scores["f1"], list(scores["types"])) == (1, ["PLACE", "ROCK"])
    reply = json.loads(geoqa("ask", "--json", "在云南发现了熔岩", env={"GEOQA_MODEL_DIR": str(tmp_path / "model")}))
    assert [each["name"] for each in reply["entities"]] == ["云南", "熔岩"]


def test_a_classifier_is_trained_and_measured(tmp_path):
    rows = [
        f"{lead}{name}\t{label}"
        for lead in "这那有是见找"
        for label, names in [("rock", ROCKS), ("place", PLACES)]
        for name in names
    ]
    (data := tmp_path / "data.tsv").write_text("\n".join(rows), "utf-8")
    geoqa("train", "intent", "--train", data, "--dev", data, "--out", tmp_path / "model")
    assert json.loads(geoqa("eval", "intent", "--model", tmp_path / "model", "--test", data, "--json"))["accuracy"] == 1
    with pytest.raises(InvalidInputError, match="classes of its own"):
        geoqa("ask", "石英", env={"GEOQA_MODEL_DIR": str(tmp_path / "model")})


def test_the_matcher_is_rebuilt_from_generated_questions(tmp_path, monkeypatch):
    monkeypatch.setattr(train_matcher, "QUESTIONS", 1500)
    monkeypatch.setattr(train_matcher, "JUDGED", 3000)
    recipes.matcher(tmp_path, epochs=1, seed=0)
    named, other = Matcher(tmp_path).match("\ue000的孔隙度是多少", ["孔隙度", "作者"])
    assert named > 0 > other


@pytest.mark.parametrize("tags", ["B-R I-R O B-P B-P", "B-R E-R O S-P S-P", "I-R M-R O S-P I-P"])
def test_tagging_schemes_read_alike(tmp_path, tags):
    (path := tmp_path / "a.txt").write_text(
        "\n\n" + "\r\n".join(map(" ".join, zip("砂岩在滇黔", tags.split(), strict=True))), "utf-8"
    )
    assert [each.spans for each in corpora.read_tagged(path)] == [[Span(0, 2, "R"), Span(3, 4, "P"), Span(4, 5, "P")]]


@pytest.mark.parametrize(
    ("read", "text"), [(corpora.read_tagged, "砂 B-R\n岩 X-R"), (corpora.read_classified, "砂岩\trock\n页岩")]
)
def test_a_bad_line_is_named(tmp_path, read, text):
    (path := tmp_path / "a.txt").write_text(text, "utf-8")
    with pytest.raises(InvalidInputError, match="line 2"):
        read(path)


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
