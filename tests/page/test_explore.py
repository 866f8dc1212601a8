"""The routes behind the page, with no browser."""

import re

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from geoqa.app.api import create_app
from geoqa.app.explore_routes import NAMES
from geoqa.app.page import STATIC
from geoqa.app.settings import Settings
from geoqa.core import limits
from geoqa.qa import completion, examples, neighbours
from tests.page.driving import ADMIN, AWKWARD, GRAPH, IMAGE, MARKED, SOURCE, put_source

MORE = [
    ("石英", "别名", "水玉", "GENT", "", ""),
    ("石英岩", "属于", "变质岩", "GENT", "GENT", ""),
    ("石英", "属于", "矿物", "GENT", "GENT", ""),
    ("少量元素", "属于", "元素", "GEHE", "GEHE", ""),
    ("Ar定年", "属于", "定年", "GMET", "GMET", ""),
]
WELLS = limits.QUERY_ROWS + 5_000  # more than one query returns, and than is sorted at a time


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    app = create_app(Settings(data_dir=tmp_path_factory.mktemp("explore"), admin_token=ADMIN))
    with TestClient(app, headers={"Authorization": f"Bearer {ADMIN}"}) as client:
        yield client


@pytest.fixture(scope="module")
def by_graph(bundled):
    """The examples of the starter graph, then of that and a user's, the user's alone, and nothing."""
    found = {"starter": offered(bundled)}
    put_source(bundled, SOURCE, GRAPH)
    found["both"] = offered(bundled)
    bundled.delete("/admin/sources/starter").raise_for_status()
    found["own"] = offered(bundled)
    bundled.delete(f"/admin/sources/{SOURCE}").raise_for_status()
    return found | {"empty": offered(bundled)}


@pytest.fixture(scope="module")
def client(bundled, by_graph):
    put_source(bundled, SOURCE, GRAPH)
    put_source(bundled, "more", MORE)
    return bundled


def offered(client):
    questions = [each["question"] for each in client.get("/examples").json()["examples"]]
    return {question: client.post("/ask", json={"question": question}).json() for question in questions}


def completions(client, typed):
    return client.get("/complete", params={"q": typed}).raise_for_status().json()["completions"]


def completed(client, typed):
    return [typed[: each["start"]] + each["text"] for each in completions(client, typed)]


def around(client, name):
    return client.get("/neighbours", params={"name": name}).raise_for_status().json()


def test_examples_follow_the_graph_and_are_all_answered(by_graph):
    assert [len(each) for each in by_graph.values()] == [examples.EXAMPLES] * 3 + [0]
    assert {reply["status"] for each in by_graph.values() for reply in each.values()} == {"answered"}
    first = next(iter(by_graph["both"].values()))
    assert first["facts"][0]["source"] == SOURCE
    assert by_graph["both"].keys() & by_graph["starter"].keys()


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("石", ["石英", "石英岩"]),
        ("石英", ["石英岩"]),
        ("石英和萤", ["石英和萤石"]),
        ("  请问 螢石", ["  请问 萤石"]),
        ("𠮷田石和黄山", ["𠮷田石和黄山（安徽）", "𠮷田石和黄山（湖北）"]),
        ("水", ["石英"]),
        ("ａＲ", ["Ar定年"]),
        ("<u", [MARKED]),
        ("萤石的", ["萤石的硬度", "萤石的熔点"]),
        ("水玉的硬", ["水玉的硬度"]),
        ("萤石的硬度", []),
        ("萤石的硬度是多少", []),
        ("quar", []),
        ("", []),
    ],
)
def test_completions(client, typed, expected):
    assert completed(client, typed) == expected


def test_a_completion_says_what_it_is(client):
    assert completions(client, "<u") == [{"start": 0, "text": MARKED, "type": "<u>类", "hint": IMAGE, "alias": ""}]
    assert completions(client, "水")[0]["alias"] == "水玉"


@given(st.lists(st.sampled_from(["石英", "萤", "的", "和", "第", " ", "\x00", "㎏", "İ", "𠮷", "\u200b", "ar", "("])))
def test_any_typing_gets_a_few_completions_that_start_within_it(client, parts):
    typed = "".join(parts)[: limits.QUESTION_CHARS]
    found = completions(client, typed)
    assert len(found) <= completion.COMPLETIONS
    assert all(0 <= each["start"] <= len(typed) for each in found)


def test_neighbours_are_relations_either_way_and_each_once(client):
    found = around(client, MARKED)
    assert (found["type"], found["definition"], found["truncated"]) == ("<u>类", IMAGE, False)
    assert [(each["subject"], each["object"]) for each in found["facts"]] == [(MARKED, AWKWARD), ("石英", MARKED)]
    assert found["types"] == {MARKED: "<u>类", AWKWARD: "GARE", "石英": "GENT"}
    assert sorted(each["object"] for each in around(client, "石英")["facts"]) == [MARKED, "矿物"]


def test_entities_are_told_from_values(client):
    reply = client.post("/entities", json={"names": ["石英", "7", "水玉", AWKWARD]})
    assert reply.json() == {"types": {"石英": "GENT", AWKWARD: "GARE"}}


def test_bad_requests(client):
    assert client.get("/neighbours", params={"name": "7"}).status_code == 404
    assert client.get("/neighbours").status_code == 422
    assert client.get("/complete", params={"q": "石" * (limits.QUESTION_CHARS + 1)}).status_code == 422
    assert client.post("/entities", json={"names": ["石"] * (NAMES + 1)}).status_code == 422


def test_a_large_graph_gets_short_replies_that_follow_its_changes(client):
    wells = [(f"钻孔{n * 7919 % WELLS:05}", "位于", "鄂西盆地", "GENT", "GARE", "") for n in range(WELLS)]
    put_source(client, "wells", [("汉江", "流经", "鄂西盆地", "GENT", "GARE", ""), *wells])
    assert completed(client, "钻孔") == [f"钻孔{n:05}" for n in range(completion.COMPLETIONS)]
    for start in range(0, WELLS // 10, 97):
        assert completed(client, f"钻孔{start:04}")[0] == f"钻孔{start:04}0"
    hub = around(client, "鄂西盆地")
    assert (len(hub["facts"]), hub["truncated"]) == (neighbours.RELATIONS, True)
    assert hub == around(client, "鄂西盆地")

    put_source(client, "wells", [*wells[:300], ("汉江", "流经", "鄂西盆地", "GENT", "GARE", "")])
    assert [each["predicate"] for each in around(client, "鄂西盆地")["facts"][:3]] == ["位于", "流经", "位于"]
    client.delete("/admin/sources/wells").raise_for_status()
    assert completed(client, "钻孔") == []
    assert client.get("/neighbours", params={"name": "鄂西盆地"}).status_code == 404


def test_the_files_are_revalidated_and_need_no_other_host(client):
    for path, media_type in ("/", "text/html"), ("/static/main.js", "text/javascript"):
        headers = client.get(path).headers
        assert headers["content-type"].startswith(media_type) and headers["cache-control"] == "no-cache"
        assert client.get(path, headers={"If-None-Match": headers["etag"]}).status_code == 304
    ours = [file for file in STATIC.rglob("*.*") if file.parent.name != "vendor"]
    hosts = {host for file in ours for host in re.findall(r"https?://([^/\s\"]+)", file.read_text("utf-8"))}
    assert hosts == {"www.w3.org"}  # the name of SVG's namespace
