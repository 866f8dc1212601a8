import json
import re

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from geoqa.app.api import create_app
from geoqa.app.settings import Settings
from geoqa.core import limits

FIELDS = [
    "status",
    "answer",
    "values",
    "intent",
    "confidence",
    "entities",
    "facts",
    "queries",
    "suggestions",
    "truncated",
    "context",
]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with TestClient(create_app(Settings(data_dir=tmp_path_factory.mktemp("api")))) as client:
        yield client


def test_the_reply_has_the_documented_shape(client):
    reply = client.post("/ask", json={"question": "青藏高原的别名是什么", "context": None}).json()
    assert list(reply) == FIELDS
    assert reply["entities"][0] == {"text": "青藏高原", "start": 0, "end": 4, "type": "GARE", "name": "青藏高原"}
    assert {
        "subject": "青藏高原",
        "predicate": "别名",
        "object": "世界屋脊",
        "source": "starter",
        "citation": "",
    } in reply["facts"]
    assert "青藏高原" in json.dumps(reply["queries"][0]["parameters"], ensure_ascii=False)
    assert 0.5 < reply["confidence"] <= 1


def test_context_goes_round_as_json(client):
    context = client.post("/ask", json={"question": "石英的硬度是多少"}).json()["context"]
    assert client.post("/ask", json={"question": "那方解石呢", "context": context}).json()["values"] == ["3"]


def test_a_long_list_is_cut_and_says_so(client):
    reply = client.post("/ask", json={"question": "硬度大于1的矿物有哪些"}).json()
    assert (len(reply["values"]), reply["truncated"]) == (limits.VALUES, True)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 422),
        (b"{", 422),
        (b"[]", 422),
        (b"[" * 5000, 422),
        (b"\xff\xfe", 422),
        (b'{"question": 7}', 422),
        (b'{"question": ""}', 422),
        (b'{"question": " \\u200b\\n"}', 422),
        (b'{"question": "\\ud800"}', 422),
        (b'{"question": "x", "context": "text"}', 422),
        (b'{"question": "x", "context": {"subjects": [1]}}', 422),
        (b'{"question": "x", "context": {"other": 1}}', 422),
        (b'{"question": "' + b"x" * (limits.QUESTION_CHARS + 1) + b'"}', 413),
        (b" " * (limits.ASK_BODY_BYTES + 1), 413),
        ('{"question": "石英的硬度"}'.encode("gbk"), 422),
        (b'{"question": "x", "context": {"' + b"k" * 9000 + b'": 1}}', 422),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_bad_requests(client, body, status):
    response = client.post("/ask", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert 0 < len(response.json()["detail"]) < 500


def test_a_body_of_unstated_length_is_limited_too(client):
    for path, limit in ("/ask", limits.ASK_BODY_BYTES), ("/flag", limits.OTHER_BODY_BYTES):
        assert client.post(path, content=iter([b" " * limit, b" "])).status_code == 413


def test_json_is_read_whatever_the_client_calls_it(client):
    body = b"\xef\xbb\xbf" + '{"question": "石英的硬度"}'.encode()
    response = client.post("/ask", content=body, headers={"Content-Type": "application/x-www-form-urlencoded"})
    assert response.json()["values"] == ["7"]


@pytest.mark.parametrize("name", ["石英'}) DETACH DELETE n //", '石英" OR 1=1 --', "$name", "{subject}", "`石英`\\"])
def test_quotes_and_cypher_stay_text(client, name):
    reply = client.post("/ask", json={"question": f"{name}的硬度是多少"}).json()
    assert not any("石英" in query["cypher"] or "DELETE" in query["cypher"] for query in reply["queries"])
    assert client.post("/ask", json={"question": "石英的硬度是多少"}).json()["values"] == ["7"]


def test_a_batch_gives_the_replies_of_single_requests_in_order(client):
    first = client.post("/ask", json={"question": "石英的硬度是多少"}).json()
    follow_up = {"question": "那方解石呢", "context": first["context"]}
    questions = ["石英的硬度是多少", "", follow_up, 7, "长" * 201, {"question": "讲个笑话"}]
    replies = client.post("/ask/batch", json={"questions": questions}).json()["replies"]
    assert [each["status"] for each in replies] == [
        "answered",
        "invalid",
        "answered",
        "invalid",
        "invalid",
        "out_of_scope",
    ]
    assert (replies[0], replies[2]) == (first, client.post("/ask", json=follow_up).json())
    assert "201 characters" in replies[4]["detail"]


def test_the_limits_of_a_batch(client, monkeypatch):
    def status(questions):
        return client.post("/ask/batch", json={"questions": questions}).status_code

    assert client.post("/ask/batch", json={"questions": []}).json() == {"replies": []}
    assert [status("石英"), status([""] * limits.BATCH_QUESTIONS), status([""] * (limits.BATCH_QUESTIONS + 1))] == [
        422,
        200,
        413,
    ]
    assert status(["x" * limits.BATCH_BODY_BYTES]) == 413
    monkeypatch.setattr(limits, "BATCH_REPLY_BYTES", 3000)
    assert [status(["石英的硬度"]), status(["石英的硬度"] * 20)] == [200, 413]


PIECES = [
    *"石英 矿物 硬度 寒武纪 中国 水 天池 的 是 和 比 最 硬 早 有几种 哪些 吗 还是 区别 它 它们 那 呢".split(),  # noqa: SIM905
    *"第二个 大于7 7 红色 属于 位于".split(),  # noqa: SIM905
    *"'\"\\(]%㍿ﷺ😀\x00",
]
names = st.lists(st.sampled_from(["石英", "萤石", "无此物", " ", "矿物"]), max_size=3)
contexts = st.fixed_dictionaries(
    {
        "before": st.sampled_from(PIECES),
        "after": st.sampled_from(PIECES),
        **dict.fromkeys(["subjects", "earlier", "answers", "choices"], names),
    }
)


@examples(max_examples=200)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=2), min_size=1, max_size=9).map("".join), st.none() | contexts
)
def test_any_question_gets_an_ordinary_reply(client, question, context):
    response = client.post("/ask", json={"question": question, "context": context})
    if response.status_code != 200:
        assert response.json() == {"detail": "The question is empty."}
        return
    reply = response.json()
    assert bool(reply["values"]) == (reply["status"] == "answered")
    assert all(question[each["start"] : each["end"]] == each["text"] for each in reply["entities"])
    assert client.post("/ask", json={"question": "它呢", "context": reply["context"]}).status_code == 200


@pytest.mark.parametrize("piece", ["石英", "石英的成因的", "1", "石英和", "水", "硬度是7"])
def test_the_longest_questions(client, piece):
    assert client.post("/ask", json={"question": (piece * 200)[: limits.QUESTION_CHARS]}).status_code == 200


def test_swagger_is_served_from_the_package(client):
    assets = re.findall(r'(?:src|href)="([^"]+)"', client.get("/docs").text)
    assert len(assets) >= 2
    assert all(asset.startswith("/") and client.get(asset).status_code == 200 for asset in assets)
    document = client.get("/openapi.json").json()
    assert document["components"]["securitySchemes"]["HTTPBearer"]["scheme"] == "bearer"
    for example in document["paths"]["/ask"]["post"]["requestBody"]["content"]["application/json"]["examples"].values():
        assert client.post("/ask", json=example["value"]).json()["status"] == "answered"
