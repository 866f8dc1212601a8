"""Overload, on a clock that each question moves by 10 ms."""

import asyncio

import httpx2
import pytest

from geoqa.app import admission, ask
from geoqa.app.admission import OverloadedError, Turnstile
from geoqa.app.api import create_app
from geoqa.app.settings import Settings
from geoqa.qa.answerer import Answerer

pytestmark = pytest.mark.anyio


class Clock:
    now = 0

    def __call__(self):
        return self.now / 100


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(admission, "monotonic", clock := Clock())
    return clock


async def question(turnstile, clock, **options):
    """Whether it was answered, and how many turns it waited."""
    began = clock.now
    try:
        await turnstile.enter(**options)
    except OverloadedError:
        return False, clock.now - began
    clock.now += 1
    return True, clock.now - 1 - began


async def test_a_burst_is_served_in_order_until_the_wait_is_too_long(clock):
    turnstile = Turnstile(1)
    results = await asyncio.gather(*(question(turnstile, clock) for _ in range(300)))
    assert [answered for answered, _ in results] == [True] * 102 + [False] * 198
    assert await question(turnstile, clock) == (True, 0)


async def test_lasting_overload_is_refused_at_once_and_the_rest_is_served(clock):
    turnstile, tasks = Turnstile(1), []
    while clock.now < 1000:
        tasks += [asyncio.create_task(question(turnstile, clock)) for _ in range(2 * clock.now + 2 - len(tasks))]
        await asyncio.sleep(0)
        clock.now += all(task.done() for task in reversed(tasks))  # time passes for an idle service too
    results = await asyncio.gather(*tasks)
    refused = [waited for answered, waited in results if not answered]
    assert max(waited for answered, waited in results if answered) <= 100
    assert 800 < len(refused) <= 1020 and refused.count(0) > 0.95 * len(refused)


async def test_endless_arrivals_do_not_stop_the_answers_nor_does_a_cancelled_waiter(clock):
    turnstile, tasks = Turnstile(1), []
    for _ in range(400):
        tasks.append(asyncio.create_task(question(turnstile, clock)))
        await asyncio.sleep(0)
    assert clock.now >= 5
    tasks.pop(50).cancel()
    assert (await asyncio.gather(*tasks))[51][0]


async def test_a_flood_is_taken_in_though_each_request_needs_several_passes(clock):
    turnstile, tasks = Turnstile(1), []
    for _ in range(20):
        tasks.append(asyncio.create_task(question(turnstile, clock)))
        for _ in range(3):
            await asyncio.sleep(0)
    assert clock.now <= 2
    assert all(answered for answered, _ in await asyncio.gather(*tasks))


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return create_app(Settings(data_dir=tmp_path_factory.mktemp("admission"), keep_questions=False))


@pytest.fixture
async def client(app, clock, monkeypatch):
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://test") as client:
        client.order, client.database = [], asyncio.Event()
        client.database.set()
        real, replies = Answerer.ask, []

        async def answer(self, question, context=None):
            replies[:] = replies or [await real(self, "石英的硬度")]
            client.order.append(question)
            clock.now += 1
            await client.database.wait()
            return replies[0]

        monkeypatch.setattr(Answerer, "ask", answer)
        await client.post("/ask", json={"question": "first"})
        yield client


async def test_overload_gets_429_while_health_and_metrics_answer(client):
    requests = [client.post("/ask", json={"question": "x"}) for _ in range(150)]
    *asked, health, metrics = await asyncio.gather(*requests, client.get("/healthz"), client.get("/metrics"))
    assert {response.status_code for response in asked} == {200, 429}
    assert (asked[-1].headers["Retry-After"], health.status_code, metrics.status_code) == ("1", 200, 200)


async def test_a_batch_lets_single_questions_in(client):
    batch = asyncio.create_task(client.post("/ask/batch", json={"questions": ["bulk"] * 300}))
    while "bulk" not in client.order and not batch.done():
        await asyncio.sleep(0)
    before = len(client.order)
    assert (await client.post("/ask", json={"question": "single"})).status_code == 200
    assert client.order.index("single") - before <= 3
    assert len((await batch).json()["replies"]) == 300


async def test_work_stuck_on_the_database_is_bounded(client):
    client.database.clear()
    batches = [client.post("/ask/batch", json={"questions": ["x"]}) for _ in range(ask.RUNNING_BATCHES + 1)]
    tasks = [asyncio.create_task(each) for each in batches]
    assert (await next(asyncio.as_completed(tasks))).status_code == 429
    client.database.set()
    assert [each.status_code for each in await asyncio.gather(*tasks)].count(200) == ask.RUNNING_BATCHES
    assert (await client.post("/ask/batch", json={"questions": ["x"]})).status_code == 200
