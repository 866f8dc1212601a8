"""The routes and the commands, on one data folder."""

import json
import time

import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from geoqa.app import cli
from geoqa.app.api import create_app
from geoqa.app.settings import Settings
from geoqa.core.errors import InvalidInputError, NotFoundError
from geoqa.training.corpora import read_classified
from geoqa.usage import labels as labels_module
from geoqa.usage.log import QuestionLog

TOKEN = "a-token-for-these-tests"
GRAPH = """subject,predicate,object
石英,属于,矿物
石英,硬度,7
萤石,属于,矿物
萤石,硬度,4
萤石,熔点,1360℃
黄铁矿,属于,矿物
黄铁矿,硬度,6
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("usage")


def serve(folder, **settings):
    app = create_app(Settings(data_dir=folder, admin_token=TOKEN, **settings))
    return TestClient(app, headers={"Authorization": f"Bearer {TOKEN}"})


@pytest.fixture(scope="module")
def service(folder):
    with serve(folder) as client:
        client.delete("/admin/sources/starter").raise_for_status()
        load(client, "minerals", GRAPH)
        yield client


@pytest.fixture
def client(service, folder):
    yield service
    service.delete("/admin/questions").raise_for_status()
    (folder / "labels.sqlite").unlink(missing_ok=True)


@pytest.fixture
def geoqa(folder):
    def run(*arguments):
        environment = {"GEOQA_DATA_DIR": str(folder)}
        return CliRunner().invoke(cli.app, ["questions", *arguments], env=environment, catch_exceptions=False).stdout

    return run


def load(client, name, table):
    client.put(f"/admin/sources/{name}", files={"file": ("facts.csv", table)}).raise_for_status()


def ask(client, *questions):
    return [client.post("/ask", json={"question": question}).json()["status"] for question in questions]


def listed(client, view="hot"):
    rows = client.get("/admin/questions", params={"view": view}).json()["questions"]
    return [(row["question"], row["count"], row["flags"]) for row in rows]


def label(client, question, name):
    return client.put("/admin/labels", json={"question": question, "label": name})


def queued(client, **parameters):
    return [row["question"] for row in client.get("/admin/labels/queue", params=parameters).json()["questions"]]


def test_the_three_views(client):
    ask(client, "石英的硬度是多少", "石英的硬度是多少", "今天天气怎么样")
    flag = client.post("/flag", json={"question": "石英的硬度是多少？"}, headers={"Authorization": ""})
    assert flag.json() == {"flagged": True}
    assert listed(client) == [("石英的硬度是多少", 2, 1), ("今天天气怎么样", 1, 0)]
    assert listed(client, "unanswered") == [("今天天气怎么样", 1, 0)]
    assert listed(client, "flagged") == [("石英的硬度是多少？", 2, 1)]
    assert client.delete("/admin/questions/flags", params={"question": "石英的硬度是多少"}).is_success
    assert (listed(client, "flagged"), listed(client)[0]) == ([], ("石英的硬度是多少", 2, 0))


def test_only_admins_see_or_change_anything(client):
    paths = client.get("/openapi.json").json()["paths"]
    ours = [(method, path) for path in paths for method in paths[path] if "/questions" in path or "/labels" in path]
    assert len(ours) == 8
    assert {client.request(*each, headers={"Authorization": ""}).status_code for each in ours} == {401}


def test_wanted_leaves_out_what_the_graph_has_gained(client):
    ask(client, "辉锑矿的硬度是多少", "辉锑矿的熔点是多少", "石英的熔点是多少", "石英的熔点", "萤石的比重是多少")
    context = client.post("/ask", json={"question": "黄铁矿的硬度"}).json()["context"]
    client.post("/ask", json={"question": "它的熔点是多少", "context": context})
    wanted = client.get("/admin/questions/wanted").json()
    assert [(each["name"], each["count"]) for each in wanted["entities"]] == [("辉锑矿", 2)]
    assert [(each["subject"], each["predicate"], each["count"]) for each in wanted["facts"]] == [
        ("石英", "熔点", 2),
        ("萤石", "比重", 1),
        ("黄铁矿", "熔点", 1),
    ]
    load(client, "more", "subject,predicate,object\n辉锑矿,硬度,2\n黄铁矿,熔点,1171℃\n萤石,相对密度,3.18\n")
    wanted = client.get("/admin/questions/wanted").json()
    client.delete("/admin/sources/more")
    assert (wanted["entities"], [each["subject"] for each in wanted["facts"]]) == ([], ["石英"])


def test_the_queue_has_flags_first_and_each_pattern_once(client):
    ask(client, "石英的硬度是多少", "萤石的硬度是多少？", "今天天气怎么样", "石英和萤石哪个硬", "矿物有几种")
    client.post("/flag", json={"question": "矿物有几种"})
    client.post("/flag", json={"question": "没人问过的广告"})
    reply = client.get("/admin/labels/queue").json()
    assert all(each["description"] for each in reply["labels"])
    assert reply["questions"][0]["question"] == "矿物有几种"
    assert sorted(row["suggested"] for row in reply["questions"]) == ["End2Rel", "compare", "count", "out_of_scope"]
    doubts = client.get("/admin/labels/queue?strategy=least_confidence").json()["questions"][1:]
    assert doubts == sorted(doubts, key=lambda row: row["confidence"])
    assert queued(client, limit=1) == ["矿物有几种"]
    label(client, "石英的硬度是多少", "End2Rel")
    label(client, "矿物有几种", "count")
    assert sorted(queued(client)) == ["今天天气怎么样", "石英和萤石哪个硬"]


def test_labels_come_back_as_a_file_that_training_reads(client, tmp_path):
    label(client, "石英\t有多硬\r\n\x1b", "verify")
    assert label(client, "石英有多硬？", " end2rel").json() == {"question": "石英有多硬？", "label": "End2Rel"}
    label(client, "=1+1\t'; DROP TABLE labels;\u2028--", "out_of_scope")
    content = client.get("/admin/labels").content
    assert b"\n =1+1" in content
    (tmp_path / "labels.tsv").write_bytes(content)
    assert read_classified(tmp_path / "labels.tsv") == [
        ("石英有多硬？", "End2Rel"),
        ("=1+1 '; DROP TABLE labels; --", "out_of_scope"),
    ]
    taken_back = [client.delete("/admin/labels", params={"question": "石英有多硬"}).status_code for _ in range(2)]
    assert taken_back == [200, 404]


def test_at_the_limit_a_label_can_be_changed_but_not_added(client, monkeypatch):
    monkeypatch.setattr(labels_module, "MOST_LABELS", 1)
    answers = [label(client, *each).status_code for each in (("甲", "count"), ("乙", "count"), ("甲", "verify"))]
    assert (answers, client.get("/admin/labels").text) == ([200, 413, 200], "甲\tverify\n")


def test_erasing_all_keeps_labels_and_erasing_one_takes_its_label(client, folder):
    ask(client, "某某人家的矿在哪", "石英的硬度")
    label(client, "某某人家的矿在哪", "out_of_scope")
    label(client, "石英的硬度", "End2Rel")
    assert client.delete("/admin/questions", params={"question": "某某人家的矿在哪"}).json() == {"erased": True}
    assert not any("某某人".encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert listed(client) == [("石英的硬度", 1, 0)]
    client.delete("/admin/questions")
    assert (listed(client), client.get("/admin/labels").text) == ([], "石英的硬度\tEnd2Rel\n")


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "/flag", b"{", 422),
        ("POST", "/flag", b'{"question": " \\n"}', 422),
        ("POST", "/flag", b'{"question": "\\ud800"}', 422),
        ("POST", "/flag", b'{"question": "%b"}' % (b"a" * 201), 413),
        ("POST", "/flag", b'{"question": "a"}' + b" " * 2_000_000, 413),
        ("PUT", "/admin/labels", b'{"question": "a", "label": "misread"}', 422),
        ("PUT", "/admin/labels", b'{"question": "\\ud800", "label": "\\ud800"}', 422),
        ("GET", "/admin/questions?view=cold", b"", 422),
        ("GET", "/admin/questions?limit=-1", b"", 422),
        ("GET", "/admin/labels/queue?limit=501", b"", 422),
        ("DELETE", "/admin/questions?question=", b"", 422),
        ("DELETE", "/admin/questions?qestion=a", b"", 422),
        ("DELETE", "/admin/labels", b"", 422),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_and_changes_nothing(client, method, path, body, status):
    ask(client, "石英的硬度")
    reply = client.request(method, path, content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, type(reply.json()["detail"])) == (status, str)
    assert (listed(client), listed(client, "flagged")) == ([("石英的硬度", 1, 0)], [])


def test_a_damaged_file_stops_no_answer_and_erasing_mends_it(client, folder):
    label(client, "石英的硬度", "End2Rel")
    (folder / "questions.sqlite").write_bytes(b"not a database" * 500)
    assert ask(client, "石英的硬度") == ["answered"]
    refused = client.get("/admin/questions")
    assert (refused.status_code, "erase --all" in refused.json()["detail"]) == (503, True)
    assert client.get("/admin/labels").text == "石英的硬度\tEnd2Rel\n"
    client.delete("/admin/questions")
    ask(client, "萤石的硬度")
    assert listed(client) == [("萤石的硬度", 1, 0)]


def test_counts_are_written_unprompted_and_at_shutdown(client, folder):
    log, deadline = QuestionLog(folder, 90), time.monotonic() + 40
    with serve(folder) as second:
        ask(second, "石英的硬度")
        while not log.listed("hot", 1):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        ask(second, "石英的硬度")
    assert listed(client) == [("石英的硬度", 2, 0)]


def test_the_switch_keeps_nothing(client, folder):
    (folder / "questions.sqlite").unlink(missing_ok=True)
    with serve(folder, keep_questions=False) as off:
        assert ask(off, "石英的硬度") == ["answered"]
        assert off.post("/flag", json={"question": "石英的硬度"}).json() == {"flagged": False}
        assert off.get("/admin/questions").json() == {"questions": [], "recording": False}
    assert not (folder / "questions.sqlite").exists()


def test_the_commands_give_what_the_routes_give(client, geoqa):
    ask(client, "石英的熔点是多少", "\x1b[2J你好", "辉锑矿的硬度是多少")
    geoqa("flag", "石英的熔点是多少")
    geoqa("label", "石英有多硬", "End2Rel")
    for command, path in ("list", "questions"), ("wanted", "questions/wanted"), ("queue", "labels/queue"):
        served = client.get(f"/admin/{path}").json()
        assert json.loads(geoqa(command, "--json")) == served
        assert "石英的熔点是多少" in geoqa(command)
    assert "\x1b" not in geoqa("list")
    assert geoqa("labels") == client.get("/admin/labels").text == "石英有多硬\tEnd2Rel\n"
    geoqa("unlabel", "石英有多硬")
    geoqa("dismiss", "石英的熔点是多少")
    assert (geoqa("labels"), geoqa("list", "--view", "flagged")) == ("", "No questions.\n")
    with pytest.raises(InvalidInputError, match="--all"):
        geoqa("erase")
    with pytest.raises(NotFoundError):
        geoqa("erase", "没人问过")
    geoqa("erase", "石英的熔点是多少")
    assert len(listed(client)) == 2
    geoqa("erase", "--all")
    assert listed(client) == []
