"""The token for asking, CORS, the content security policy, and what metrics and logs give away."""

import json
import logging
import re

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from geoqa.app import logs
from geoqa.app.api import create_app
from geoqa.app.settings import Settings
from geoqa.core.errors import InvalidInputError
from geoqa.qa.answerer import Answerer

ASK, ADMIN = {"Authorization": "Bearer token-for-asking"}, {"Authorization": "Bearer token-for-admins"}
QUESTION = {"question": "石英的硬度是多少"}
FRIEND = "https://friend.example"


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("access")


@pytest.fixture(scope="module")
def private(data_dir):
    settings = Settings(
        data_dir=data_dir,
        ask_token="token-for-asking",
        admin_token="token-for-admins",
        cors_origins=f"{FRIEND.upper()}/, http://localhost:3000",
        access_log=True,
    )
    with TestClient(create_app(settings), raise_server_exceptions=False) as client:
        yield client


def test_every_route_but_health_needs_a_token(private):
    paths = private.get("/openapi.json").json()["paths"]
    assert {"/ask", "/ask/batch", "/metrics", "/admin/sources"} < set(paths)
    for path, operations in paths.items():
        for method, operation in operations.items():
            is_open = path in ("/healthz", "/readyz")
            assert ("security" in operation) != is_open
            for headers in {}, {"Authorization": "Bearer token-for-askin"}, {"Authorization": b"Bearer \xff"}:
                assert private.request(method, path, headers=headers).status_code == (200 if is_open else 401)
            if path.startswith("/admin"):
                assert private.request(method, path, headers=ASK).status_code == 401


@pytest.mark.parametrize("path", ["/a-later-route", "/ask/", "/healthz/x", "/static", "/static/%2e%2e/metrics"])
def test_an_unlisted_path_is_closed(private, path):
    assert private.get(path, follow_redirects=False).status_code in (401, 404)
    assert private.get("/a-later-route").status_code == 401


def test_either_token_may_ask(private):
    assert [private.post("/ask", json=QUESTION, headers=each).json()["values"] for each in (ASK, ADMIN)] == [["7"]] * 2


@pytest.mark.parametrize("page", ["/", "/docs"])
def test_a_page_and_its_files_need_no_token(private, page):
    response = private.get(page)
    files = [name for name in re.findall(r'(?:src|href)="([^"#]+)"', response.text) if name.endswith((".js", ".css"))]
    assert len(files) >= 2
    assert {private.get(response.url.join(name)).status_code for name in files} == {200}


@pytest.mark.parametrize("prefix", ["", "/geo"])
def test_the_gates_hold_behind_a_prefix(private, prefix):
    client = TestClient(private.app, root_path="/geo")
    assert client.get(f"{prefix}/healthz").status_code == 200
    assert client.post(f"{prefix}/ask", json=QUESTION).status_code == 401
    assert [client.get(f"{prefix}/admin/sources", headers=each).status_code for each in (ASK, ADMIN)] == [401, 200]


@pytest.mark.parametrize("token", ["changeme", "令牌", " ", "token-for-admins"])
def test_a_poor_token_for_asking_is_refused(token):
    with pytest.raises(InvalidInputError, match="GEOQA_ASK_TOKEN"):
        create_app(Settings(ask_token=token, admin_token="token-for-admins"))


def test_cors_is_for_the_listed_origins_only(private, data_dir):
    def allowed(client, origin):
        asked = {
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization,content-type",
        }
        preflight = client.options("/ask", headers={"Origin": origin, **asked})
        refusal = client.post("/ask", headers={"Origin": origin})
        return [preflight.is_success, refusal.headers.get("access-control-allow-origin")]

    assert allowed(private, FRIEND) == [True, FRIEND]
    assert allowed(private, "https://stranger.example") == [False, None]
    assert allowed(TestClient(create_app(Settings(data_dir=data_dir))), FRIEND) == [False, None]


@pytest.mark.parametrize("path", ["/", "/healthz", "/ask", "/admin/sources", "/docs"])
def test_every_response_has_one_strict_policy(private, path):
    headers = private.get(path).headers
    (policy,) = headers.get_list("content-security-policy")
    assert policy.startswith("default-src 'self';") and "unsafe" not in policy
    assert headers["x-content-type-options"] == "nosniff"


def test_a_download_has_each_safety_header_once(private):
    response = private.get("/admin/backup", headers=ADMIN)
    assert (response.status_code, response.headers.get_list("x-content-type-options")) == (200, ["nosniff"])


def test_metrics_count_by_route_and_stage_and_name_nothing(private):
    def scrape():
        text = private.get("/metrics", headers=ASK).text
        assert not re.search("secret|BREW|石", text)
        families = text_string_to_metric_families(text)
        return {(s.name, *(s.labels[k] for k in sorted(s.labels))): s.value for f in families for s in f.samples}

    before = scrape()
    private.post("/ask", json=QUESTION, headers=ASK)
    private.post("/ask/batch", json={"questions": [QUESTION, QUESTION, ""]}, headers=ASK)
    private.get("/admin/sources/secret", headers=ADMIN)
    private.request("BREW", "/secret?q=石英", headers=ASK)
    grown = {key: value - before.get(key, 0) for key, value in scrape().items()}
    assert grown["geoqa_questions_total", "End2Rel", "answered"] == 3
    assert grown["geoqa_request_seconds_count", "POST", "/ask", "200"] == 1
    assert grown["geoqa_request_seconds_count", "GET", "/admin/sources/{name}", "404"] == 1
    assert grown["geoqa_request_seconds_count", "other", "other", "404"] == 1
    assert grown["geoqa_stage_seconds_total", "reply"] > 0


def test_neither_the_log_nor_the_reply_of_a_bug_quotes_the_question(private, monkeypatch, caplog):
    async def broken(self, question, context=None):
        raise KeyError(question)

    monkeypatch.setattr(Answerer, "ask", broken)
    caplog.set_level(logging.INFO, "geoqa")
    response = private.post("/ask?q=石英", json=QUESTION, headers=ASK)
    assert response.status_code == 500 and "石英" not in response.json()["detail"]
    try:
        TestClient(private.app).post("/ask", json=QUESTION, headers=ASK)
    except KeyError:
        logging.getLogger("uvicorn.error").exception("Exception in ASGI application")
    first, _, last = (json.loads(logs.Formatter([], as_json=True).format(record)) for record in caplog.records)
    assert (first["route"], first["status"], last["error"]) == ("/ask", 500, "KeyError")
    assert last["stack"][-1].endswith(" broken") and "石英" not in str([first, last])


@pytest.mark.parametrize("as_json", [True, False])
def test_a_log_line_is_one_line_without_secrets(as_json):
    message = "bolt://neo4j:p@ss/w@host:7687 refused token-for-admins\nerror \x1b[2J forged"
    record = logging.makeLogRecord({"name": "geoqa", "msg": message})
    line = logs.Formatter(["token-for-admins"], as_json=as_json).format(record)
    assert "bolt://***@host:7687 refused ***" in line and line.isprintable()
