"""From a document to the graph, over HTTP and at the command line."""

import json
import sqlite3
from contextlib import closing

import pytest
from fastapi.testclient import TestClient
from pydantic import SecretStr
from typer.testing import CliRunner

from geoqa.app import cli
from geoqa.app.api import create_app
from geoqa.app.settings import Settings
from geoqa.core.errors import GeoqaError, StoreUnavailableError, TooLargeError
from geoqa.extract import queue
from geoqa.extract.candidates import Candidate
from geoqa.kg import starter

GRAPH = """subject,predicate,object,subject_type,object_type
鹭鸶塘断裂,倾角,65°,GENT,
鹭鸶塘断裂,长度,12 km,GENT,
鹭鸶塘断裂,别名,鹭塘断裂,GENT,
井冈山,位于,江西,GARE,GLOC
"""
TEXT = "鹭塘断裂位于江西。其倾角为40°，长度为12000米，断距为300米。"


@pytest.fixture(autouse=True)
def _small_graph(tmp_path, monkeypatch):
    (tmp_path / "graph.csv").write_text(GRAPH, "utf-8")
    monkeypatch.setattr(starter, "starter_files", lambda: [tmp_path / "graph.csv"])
    monkeypatch.setenv("GEOQA_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture
def client():
    app = create_app(Settings(admin_token=SecretStr("a-token-for-these-tests")))
    with TestClient(app, headers={"Authorization": "Bearer a-token-for-these-tests"}) as client:
        yield client


def by_predicate(reply):
    return {each["predicate"]: each for each in reply["candidates"]}


def test_extracting_marks_candidates_and_stores_nothing(client):
    found = by_predicate(client.post("/admin/extract", json={"text": TEXT}).json())
    marks = {name: each["mark"] for name, each in found.items()}
    assert marks == {"位于": "new", "倾角": "conflict", "长度": "duplicate", "断距": "new"}
    assert {each["subject"] for each in found.values()} == {"鹭鸶塘断裂"}
    assert [TEXT[each["start"] : each["end"]] for each in found.values()] == ["江西", "40°", "12000米", "300米"]
    assert (found["位于"]["object_type"], found["断距"]["object_type"]) == ("GLOC", "")
    assert found["倾角"]["existing"] == ["65°"]
    assert client.get("/admin/review").json()["total"] == 0
    assert [each["name"] for each in client.get("/admin/sources").json()] == ["starter"]


def test_only_accepted_facts_are_answered_and_they_cite_their_sentence(client):
    def values():
        return client.post("/ask", json={"question": "鹭鸶塘断裂的断距是多少"}).json()["values"]

    def upload():
        return by_predicate(client.post("/admin/review/files", files={"file": ("报告.txt", TEXT)}).json())

    found = upload()
    assert upload() == found
    assert values() == []
    choices = [{"id": found["断距"]["id"], "object": "约300米"}]
    assert client.post("/admin/review/accept", json={"source": "报告", "candidates": choices}).json()["added"] == 1
    assert values() == ["约300米"]
    assert "报告.txt: 其倾角为40°" in client.get("/admin/sources/报告").text
    assert client.post("/admin/review/reject", json={"ids": [found["倾角"]["id"], 999]}).json() == {"rejected": 1}
    assert set(by_predicate(client.get("/admin/review").json())) == {"位于", "长度"}


def test_refusals_lose_nothing(client):
    first, second, *_ = client.post("/admin/review", json={"text": TEXT}).json()["candidates"]
    for source, other, status in (
        ("a", {"id": 999}, 404),
        ("a", {"id": second["id"], "object": " "}, 422),
        ("starter", {"id": second["id"]}, 422),
    ):
        body = {"source": source, "candidates": [{"id": first["id"]}, other]}
        assert client.post("/admin/review/accept", json=body).status_code == status
    files = [("file", ("a.txt", "萤石的硬度为4。")), ("file", ("b.pdf", b"%PDF-1.4"))]
    assert "b.pdf" in client.post("/admin/review/files", files=files).text
    assert client.post("/admin/extract", json={"text": ""}).status_code == 422
    assert client.post("/admin/extract", json={"text": TEXT}, headers={"Authorization": ""}).status_code == 401
    assert client.get("/admin/review").json()["total"] == 4
    assert len(client.get("/admin/sources").json()) == 1


def test_commands(tmp_path):
    def geoqa(*words):
        return CliRunner().invoke(cli.app, list(map(str, words)), catch_exceptions=False).stdout

    (path := tmp_path / "a.md").write_text(TEXT, "utf-8")
    assert "conflict   鹭鸶塘断裂 | 倾角 | 40°  (the graph has 65°)" in geoqa("extract", path)
    assert "0 of 0 waiting" in geoqa("review", "list")
    found = by_predicate(json.loads(geoqa("review", "add", path, "--json")))
    assert "1 new" in geoqa("review", "accept", found["断距"]["id"], "--source", "a", "--predicate", "垂直断距")
    assert "鹭鸶塘断裂,垂直断距,300米" in geoqa("export", "a")
    assert geoqa("review", "reject", found["倾角"]["id"]) == "1 rejected.\n"
    assert json.loads(geoqa("review", "list", "--json"))["total"] == 2
    with pytest.raises(GeoqaError, match=r"missing\.txt"):
        geoqa("extract", tmp_path / "missing.txt")


def test_the_queue_is_bounded_and_versioned(tmp_path, monkeypatch):
    monkeypatch.setattr(queue, "QUEUED", 2)
    waiting = queue.ReviewQueue(tmp_path)
    candidates = [Candidate("石英", "硬度", str(n), 1, 0, 1, "") for n in range(3)]
    waiting.add(candidates[:1])
    with pytest.raises(TooLargeError):
        waiting.add(candidates[1:])
    assert waiting.page(10)[0] == 1
    with closing(sqlite3.connect(waiting.path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreUnavailableError, match="format 99"):
        waiting.page(10)
