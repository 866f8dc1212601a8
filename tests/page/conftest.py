"""A real service and a headless Chromium."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.driving import ADMIN, GRAPH, SOURCE, put_source
from tests.service import GEOQA, running

PROGRAMS = ("chromium", "google-chrome", "chromium-browser")
WAIT_MS = 20_000


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright's event loop would stay running under the asynchronous tests that follow."""
    with sync_playwright() as playwright:
        found = [*filter(None, map(shutil.which, PROGRAMS)), playwright.chromium.executable_path]
        if not Path(found[0]).exists():
            reason = "the page's tests need Chromium: install it, or run `playwright install chromium`"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
        expect.set_options(timeout=WAIT_MS)
        browser = playwright.chromium.launch(executable_path=found[0])
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def data_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("page")


@pytest.fixture(scope="session")
def service(data_dir):
    with running([GEOQA, "serve"], {"GEOQA_DATA_DIR": str(data_dir), "GEOQA_ADMIN_TOKEN": ADMIN}) as service:
        service.client.headers["Authorization"] = f"Bearer {ADMIN}"
        service.client.delete("/admin/sources/starter", params={"purge": True}).raise_for_status()
        put_source(service.client, SOURCE, GRAPH)
        yield service


@pytest.fixture
def visit(browser, service):
    """Opens a tab. The test fails on a script error, a breach of the security policy, a request to another origin,
    or an element made from the graph's markup."""
    pages, faults = [], []

    def visit(fragment="", *, port=service.port, **options):
        origin = f"http://127.0.0.1:{port}/"
        context = browser.new_context(reduced_motion="reduce", **options)
        context.set_default_timeout(WAIT_MS)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page = context.new_page()
        pages.append(page)

        def logged(message):
            if message.type == "error" and not message.text.startswith("Failed to load resource"):
                faults.append(message.text)

        page.on("console", logged)
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(origin) or faults.append(sent.url))
        page.goto(origin + fragment)
        return page

    yield visit
    for page in pages:
        faults += page.locator("u, main img, body script").evaluate_all("all => all.map(each => each.outerHTML)")
        page.context.close()
    assert faults == []
