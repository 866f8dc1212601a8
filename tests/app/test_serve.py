"""`geoqa serve` as operators run it: workers, replicas, outages, and stopping."""

import json
import os
import re
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import pytest

from geoqa.core import limits
from geoqa.kg.store import open_store
from tests.service import GEOQA, neo4j_environment, running

TOKEN = "s3cret-token"
ADMIN = {"Authorization": f"Bearer {TOKEN}"}


def upload(service, depth):
    file = {"file": ("wells.csv", f"subject,predicate,object\n塔深9井,完钻井深,{depth}\n")}
    service.client.put("/admin/sources/wells", files=file, headers=ADMIN).raise_for_status()


def depth(client):
    return client.post("/ask", json={"question": "塔深9井的完钻井深是多少"}).json()["values"]


def events(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_workers_agree_and_are_counted_together_and_finish_their_requests(tmp_path):
    environment = {"GEOQA_DATA_DIR": str(tmp_path / "data"), "GEOQA_ADMIN_TOKEN": TOKEN, "GEOQA_ACCESS_LOG": "true"}
    environment["GEOQA_ASK_TOKN"] = "misspelt"
    log = tmp_path / "log"

    def asked():
        return [event["pid"] for event in events(log) if event.get("route") == "/ask"]

    with log.open("ab") as file, running([GEOQA, "serve", "--workers", "2"], environment, log=file) as service:
        service.client.headers["Connection"] = "close"
        count = 0
        for value in "8408米", "8882米":
            upload(service, value)
            before, deadline = count, time.monotonic() + 60
            while len(set(asked()[before:])) < 2:
                assert time.monotonic() < deadline, "one worker took every connection"
                with ThreadPoolExecutor(4) as pool:
                    assert list(pool.map(depth, [service.client] * 8)) == [[value]] * 8
                count += 8
        for _ in range(6):
            assert (
                f'questions_total{{intent="End2Rel",status="answered"}} {count}.0'
                in service.client.get("/metrics").text
            )

        body = json.dumps({"question": "石英的硬度是多少"}).encode()
        with socket.create_connection(("127.0.0.1", service.port), timeout=30) as late:
            late.sendall(
                b"POST /ask HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body)
            )
            assert late.recv(100).startswith(b"HTTP/1.1 100")
            service.process.terminate()
            while log.read_text().count("Shutting down") < 2:
                assert service.process.poll() is None
                time.sleep(0.05)
            late.sendall(body)
            assert json.loads(late.makefile("rb").read().partition(b"\r\n\r\n")[2])["values"] == ["7"]
        assert service.process.wait(30) == 0

    assert not re.search(f"{TOKEN}|misspelt|塔深|石英", str(events(log)))
    assert any("Is GEOQA_ASK_TOKEN meant?" in event["message"] for event in events(log))
    assert "error" not in {event["level"] for event in events(log)}
    with running([GEOQA, "serve"], environment) as service:
        assert depth(service.client) == ["8882米"]


def test_replicas_agree_and_outlast_a_frozen_and_a_dead_neo4j(neo4j_server, neo4j_address, tmp_path):
    def replica(name, scheme):
        environment = {"GEOQA_DATA_DIR": str(tmp_path / name), "GEOQA_ADMIN_TOKEN": TOKEN}
        environment |= neo4j_environment(neo4j_address) | {"GEOQA_NEO4J_URI": neo4j_address.uri.replace("bolt", scheme)}
        return running([GEOQA, "serve"], environment, log=log)

    def statuses():
        """The time is a promise of the service's, and is set by a time-out, not by the machine's speed."""
        calls = [("POST", "/ask", {"question": question}) for question in ("石英的硬度", "讲个笑话")]
        calls += [("POST", "/ask/batch", {"questions": ["石英的硬度"] * 3}), ("GET", "/readyz", None)]
        with ThreadPoolExecutor(8) as pool:
            jobs = [pool.submit(each.client.request, *call[:2], json=call[2]) for each in both for call in calls]
        assert max(job.result().elapsed.total_seconds() for job in jobs) < 2 * limits.QUERY_SECONDS
        return {job.result().status_code for job in jobs}

    (tmp_path / "small.csv").write_text("subject,predicate,object\n石英,硬度,7\n", "utf-8")
    with closing(open_store(tmp_path, neo4j_address, starter=False)) as store:  # the real one takes long to load
        store.put_source("starter", [tmp_path / "small.csv"])

    with (tmp_path / "log").open("ab") as log, replica("a", "bolt") as direct, replica("b", "neo4j") as routed:
        both = direct, routed
        for service, value in (direct, "8408米"), (routed, "8882米"):
            upload(service, value)
            assert [depth(each.client) for each in both] == [[value]] * 2
        assert statuses() == {200}
        with neo4j_server.frozen():
            assert statuses() == {503}
        assert statuses() == {200}
        neo4j_server.kill()
        assert statuses() == {503}
        assert routed.client.get("/healthz").status_code == 200
        neo4j_server.start()
        deadline = time.monotonic() + 120
        for service in both:  # a server that has just started may plan its first queries too slowly
            while not service.ask("石英的硬度").is_success:
                assert time.monotonic() < deadline, "the service did not recover"
                time.sleep(0.2)
        assert [depth(each.client) for each in both] == [["8882米"]] * 2
        routed.client.delete("/admin/sources/wells", headers=ADMIN).raise_for_status()
        assert [depth(each.client) for each in both] == [[], []]
    assert neo4j_address.password not in str(events(tmp_path / "log"))


@pytest.mark.parametrize(
    ("setting", "workers"), [("GEOQA_SHUTDOWN_SECONDS", "1"), ("GEOQA_ASK_TOKEN", "1"), ("GEOQA_ASK_TOKEN", "2")]
)
def test_a_bad_setting_stops_the_service_with_a_message(setting, workers):
    command = [GEOQA, "serve", "--port", "0", "--workers", workers]
    result = subprocess.run(command, env=os.environ | {setting: "changeme"}, capture_output=True, text=True, timeout=90)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith(f"Error: {setting} ")


def test_swagger_runs_an_example_offline_under_its_policy(tmp_path):
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this test needs Chromium")
    environment = {"GEOQA_DATA_DIR": str(tmp_path), "GEOQA_ASK_TOKEN": TOKEN}
    with running([GEOQA, "serve"], environment) as service, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        urls, errors = [], []
        page.on("request", lambda request: urls.append(httpx2.URL(request.url)))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(f"{service.client.base_url}/docs")
        page.locator("button.authorize").click()
        page.locator(".modal-ux input").fill(TOKEN)
        page.locator(".modal-ux button.authorize").click()
        page.locator(".modal-ux button.btn-done").click()
        page.locator('.opblock-summary-path[data-path="/ask"]').click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text('"status": "answered"', timeout=30_000)
        assert not errors
        assert {url.port for url in urls if url.scheme.startswith("http")} == {service.port}
