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
from tests.service import GEOQA, neo4j_environment, running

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
    ],
    ids=lambda value: repr(value)[:40],
)
def test_bad_requests(client, body, status):
    response = client.post("/ask", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == status
    assert response.json()["detail"]


PIECES = [
    "石英",
    "矿物",
    "硬度",
    "寒武纪",
    "中国",
    "水",
    "天池",
    "的",
    "是",
    "和",
    "比",
    "最",
    "硬",
    "早",
    "有几种",
    "哪些",
    "吗",
    "还是",
    "区别",
    "它",
    "它们",
    "那",
    "呢",
    "第二个",
    "大于7",
    "7",
    "红色",
    "属于",
    "位于",
    "'",
    '"',
    "\\",
    "(",
    "]",
    "%",
    "㍿",
    "ﷺ",
    "😀",
    "\x00",
]
names = st.lists(st.sampled_from(["石英", "萤石", "无此物", " ", "矿物"]), max_size=3)
contexts = st.fixed_dictionaries(
    {
        "before": st.sampled_from(PIECES),
        "after": st.sampled_from(PIECES),
        **dict.fromkeys(["subjects", "earlier", "answers", "choices"], names),
    }
)


@examples(max_examples=1000)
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


@pytest.mark.parametrize("piece", ["石英", "石英的成因的", "ﷺ", "1", "石英和", "水", "硬度是7"])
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


def test_every_worker_answers_with_an_upload_and_so_does_a_restart(tmp_path):
    environment = {"GEOQA_DATA_DIR": str(tmp_path), "GEOQA_ADMIN_TOKEN": "s3cret-token"}
    with running([GEOQA, "serve", "--workers", "2"], environment) as service:
        file = {"file": ("wells.csv", "subject,predicate,object\n塔深9井,完钻井深,8408米\n")}
        assert service.client.put("/admin/sources/wells", files=file).status_code == 401
        service.client.put("/admin/sources/wells", files=file, headers={"Authorization": "Bearer s3cret-token"})
        service.client.headers["Connection"] = "close"
        assert all(service.ask("塔深9井的完钻井深是多少").json()["values"] == ["8408米"] for _ in range(20))
    with running([GEOQA, "serve"], environment) as service:
        assert service.ask("塔深9井的完钻井深是多少").json()["values"] == ["8408米"]


def test_a_dead_or_frozen_neo4j_gives_503_and_the_service_recovers(neo4j_server, neo4j_address, tmp_path):
    environment = {"GEOQA_DATA_DIR": str(tmp_path), **neo4j_environment(neo4j_address)}
    with running([GEOQA, "serve"], environment) as service:

        def statuses():
            return [
                service.ask("石英的硬度").status_code,
                service.ask("讲个笑话").status_code,
                service.client.get("/readyz").status_code,
            ]

        assert statuses() == [200] * 3
        with neo4j_server.frozen():
            assert statuses() == [503] * 3
        neo4j_server.kill()
        assert statuses() == [503] * 3
        assert service.client.get("/healthz").status_code == 200
        neo4j_server.start()
        assert service.ask("石英的硬度").json()["values"] == ["7"]
