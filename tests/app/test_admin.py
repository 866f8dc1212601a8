"""The /admin routes, on a bare app: they need no models."""

import stat
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from pydantic import SecretStr

from geoqa.app import problems
from geoqa.app.admin import mount_admin
from geoqa.app.services import Services, Worker
from geoqa.app.settings import Settings
from geoqa.app.tokens import admin_token
from geoqa.core import limits
from geoqa.core.errors import InvalidInputError
from geoqa.kg.embedded import EmbeddedEngine

FACTS = "subject,predicate,object\n石英,硬度,7\n石英,属于,矿物\n"


def client_of(settings: Settings) -> Iterator[TestClient]:
    store = settings.open_store(starter=False)
    app = FastAPI(exception_handlers=problems.HANDLERS)
    mount_admin(app, Services(settings, store, None, Worker(store)))
    with TestClient(app, headers={"Authorization": f"Bearer {admin_token(settings)}"}) as client:
        yield client
        client.portal.call(store.aclose)


@pytest.fixture
def client(settings: Settings) -> Iterator[TestClient]:
    yield from client_of(settings)


@pytest.fixture
def embedded(tmp_path: Path) -> Iterator[TestClient]:
    yield from client_of(Settings(data_dir=tmp_path))


def upload(client: TestClient, path: str, content: str | bytes, **params: object):
    return client.put(f"/admin/{path}", files={"file": ("../文件.bin", content)}, params=params)


def rows(client: TestClient, name: str) -> list[str]:
    return client.get(f"/admin/sources/{name}").content.decode("utf-8-sig").splitlines()[1:]


def test_a_source_is_put_got_deleted_and_restored(client: TestClient) -> None:
    report = upload(client, "sources/矿物", FACTS.encode("gbk")).json()
    assert (report["added"], report["files"][0]["encoding"], report["first"][0]["subject"]) == (2, "gb18030", "石英")
    assert [(item["name"], item["size"]) for item in client.get("/admin/sources").json()] == [("矿物", 2)]
    assert rows(client, "矿物") == ["石英,硬度,7,,,", "石英,属于,矿物,,ENTITY,"]
    assert client.delete("/admin/sources/矿物").status_code == 200
    assert client.get("/admin/sources/矿物").status_code == client.delete("/admin/sources/矿物").status_code == 404
    assert client.post("/admin/sources/矿物/restore").status_code == 200
    assert len(rows(client, "矿物")) == 2


def test_a_dictionary_is_put_got_and_deleted(client: TestClient) -> None:
    assert upload(client, "dictionaries/d", "浸出\tRELA\t淋滤\n石英\n", type="GENT").json()["added"] == 2
    assert client.get("/admin/dictionaries/d").text == "浸出\tRELA\t淋滤\n石英\tGENT\n"
    assert client.delete("/admin/dictionaries/d", params={"purge": True}).status_code == 200
    assert client.get("/admin/dictionaries", params={"deleted": True}).json() == []


def test_single_facts(client: TestClient) -> None:
    upload(client, "sources/a", FACTS)
    fact = {"subject": "石英", "predicate": "硬度", "object": "7.5"}
    assert client.put("/admin/facts", json=fact).json()["withdrawn"][0]["object"] == "7"
    assert client.post("/admin/facts", json={**fact, "predicate": "密度", "object": "2.65"}).status_code == 200
    assert client.delete("/admin/facts", params=fact).status_code == 200
    assert client.delete("/admin/facts", params=fact).status_code == 404
    assert (rows(client, "corrections"), rows(client, "a")) == (["石英,密度,2.65,,,"], ["石英,属于,矿物,,ENTITY,"])
    assert [len(facts) for facts in client.get("/admin/facts").json().values()] == [1, 1]


def test_a_backup_is_downloaded_and_put_back(client: TestClient) -> None:
    upload(client, "sources/a", FACTS)
    saved = client.get("/admin/backup").content
    client.delete("/admin/sources/a", params={"purge": True})
    assert upload(client, "backup", saved[:-40]).status_code == 422
    assert upload(client, "backup", saved).status_code == 200
    assert len(rows(client, "a")) == 2


def test_any_worker_lists_a_running_load(embedded: TestClient, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    seen, commit = [], EmbeddedEngine.commit
    for other in client_of(Settings(data_dir=tmp_path)):

        def watched(engine, manifest, other=other) -> None:
            seen.append(other.get("/admin/progress").json())
            commit(engine, manifest)

        monkeypatch.setattr(EmbeddedEngine, "commit", watched)
        upload(embedded, "sources/矿物", FACTS)
        upload(embedded, "sources/矿物", "")
        assert seen == [{"loads": [{"name": "矿物", "stage": "writing", "rows": 2}]}]
        assert other.get("/admin/progress").json() == {"loads": []}


def test_a_killed_load_is_not_listed(embedded: TestClient, tmp_path: Path) -> None:
    script = (
        "import sys, pathlib; from geoqa.kg.loads import announced\n"
        "with announced(pathlib.Path(sys.argv[1]), 'a', print): print(flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as load:
        load.stdout.readline()
        assert embedded.get("/admin/progress").json() == {"loads": [{"name": "a", "stage": "waiting", "rows": 0}]}
        load.kill()
    assert embedded.get("/admin/progress").json() == {"loads": []}
    assert not list((tmp_path / "loads").iterdir())


def test_options_several_files_and_a_dry_run(embedded: TestClient) -> None:
    files = [
        ("file", ("e", ":START_ID,:END_ID,:TYPE\n1,2,isa\n")),
        ("file", ("n", ":ID,name,:LABEL\n1,石英,M\n2,矿物,M\n")),
    ]
    params = {"predicate": ["isa=属于"], "map_type": ["M=GENT"]}
    assert embedded.put("/admin/sources/a", files=files, params={**params, "dry_run": True}).json()["added"] == 1
    assert embedded.get("/admin/sources").json() == []
    embedded.put("/admin/sources/a", files=files, params=params)
    assert rows(embedded, "a") == ["石英,属于,矿物,GENT,GENT,"]
    assert [finding["kind"] for finding in embedded.get("/admin/sources/a/check").json()] == ["dangling object"]


@pytest.mark.parametrize("name", ["csv", "xlsx", "turtle", "cypher"])
def test_an_export_uploads_again(embedded: TestClient, name: str) -> None:
    upload(embedded, 'sources/甲";x', FACTS)
    response = embedded.get('/admin/sources/甲";x', params={"format": name})
    assert "''%E7%94%B2%22%3Bx." in response.headers["content-disposition"]
    upload(embedded, "sources/b", response.content)
    assert rows(embedded, "b") == rows(embedded, '甲";x')


@pytest.mark.parametrize(
    ("path", "content", "params", "cause"),
    [
        ("sources/a", "", {}, "empty"),
        ("sources/a", FACTS + "萤石,硬度\n", {}, "line 4"),
        ("sources/a", bytes(range(256)), {}, "line 1"),
        ("sources/a", FACTS, {"encoding": "nope"}, "encoding"),
        ("sources/a", FACTS, {"predicate": "简介"}, "FROM=TO"),
        ("sources/a", FACTS, {"layout": "tall"}, "layout"),
        ("sources/a", FACTS, {"type": "a\0"}, "not text"),
        ("sources/a%00", FACTS, {}, "cannot be a name"),
        ("dictionaries/a", "", {}, "empty"),
    ],
    ids=lambda value: repr(value)[-14:],
)
def test_bad_input_is_refused_and_changes_nothing(embedded: TestClient, path: str, content, params, cause: str) -> None:
    upload(embedded, "sources/a", FACTS)
    before = embedded.get("/admin/backup").content[100:]
    response = upload(embedded, path, content, **params)
    assert response.status_code == 422 and cause in response.json()["detail"]
    assert len(embedded.get("/admin/backup").content[100:]) == len(before)
    assert len(rows(embedded, "a")) == 2


def test_a_fact_that_is_not_text_is_refused(embedded: TestClient) -> None:
    body = '{"subject": "\\ud800", "predicate": "a", "object": "b"}'
    response = embedded.post("/admin/facts", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 422


@pytest.mark.parametrize("header", [None, "Bearer wrong", "Bearer ", "Basic abc", b"Bearer \xff"])
def test_every_route_needs_the_token_before_its_body_is_read(embedded: TestClient, header: str | bytes | None) -> None:
    def unread() -> Iterator[bytes]:
        pytest.fail("the body was read")
        yield b""

    routes = embedded.get("/openapi.json").json()["paths"]
    del embedded.headers["Authorization"]
    assert len(routes) >= 9
    for path, methods in routes.items():
        for method, operation in methods.items():
            assert operation["security"]  # Swagger's Authorize button
            headers = {"Authorization": header} if header else {}
            assert embedded.request(method, path, headers=headers, content=unread()).status_code == 401


def test_an_oversized_body_is_refused(embedded: TestClient, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 1000)
    assert upload(embedded, "sources/a", FACTS * 50).status_code == 413
    assert upload(embedded, "sources/a", FACTS * 5000).status_code == 413
    endless = (b"--b\r\nContent-Disposition: form-data; name=file; filename=a\r\n\r\n", b"x" * 200_000)
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert embedded.put("/admin/sources/a", content=iter(endless), headers=headers).status_code == 413
    assert embedded.post("/admin/facts", json={"subject": "x" * limits.OTHER_BODY_BYTES}).status_code == 413


def test_a_token_is_generated_once_and_kept_private(tmp_path: Path, caplog: pytest.LogCaptureFixture) -> None:
    token = admin_token(Settings(data_dir=tmp_path))
    assert len(token) >= 32 and admin_token(Settings(data_dir=tmp_path)) == token
    assert stat.S_IMODE((tmp_path / "admin-token").stat().st_mode) == 0o600
    assert str(tmp_path / "admin-token") in caplog.text and token not in caplog.text


@pytest.mark.parametrize("token", ["changeme", "CHANGE_THIS", "admin", "<token>", " ", "令牌"])
def test_a_placeholder_token_is_refused(token: str) -> None:
    with pytest.raises(InvalidInputError, match="GEOQA_ADMIN_TOKEN"):
        admin_token(Settings(admin_token=SecretStr(token)))
