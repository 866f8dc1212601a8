"""Answers a second, in single requests and in batches, and what becomes of more requests than the service can take.

    python -m benchmarks.throughput [--engine embedded|neo4j] [--workers N] [--seconds S]

The load generator is this one process, on the same cores. Questions are the usual kinds of `benchmarks.latency`.
"""

import argparse
import asyncio
import resource
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from statistics import median

import httpx2
import uvloop

from benchmarks import rig, workload

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Times = dict[int, list[float]]  # by status

CLIENTS = 16
BATCH = 200
OVERLOAD = 2


async def exchange(connection: Connection, question: str) -> int:
    reader, writer = connection
    writer.write(rig.request(question))
    head = await reader.readuntil(b"\r\n\r\n")
    await reader.readexactly(int(rig.LENGTH.search(head)[1]))
    return int(head.split()[1])


async def one_after_another(port: int, questions: Iterator[str], seconds: float, clients: int) -> Times:
    times: Times = defaultdict(list)
    end = time.perf_counter() + seconds

    async def client() -> None:
        while time.perf_counter() < end:
            connection = await asyncio.open_connection("127.0.0.1", port)
            for question in islice(questions, 20):  # then anew, so that the workers share the clients out evenly
                if (began := time.perf_counter()) < end:
                    times[await exchange(connection, question)].append(time.perf_counter() - began)
            connection[1].close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return times


async def at_a_rate(port: int, questions: Iterator[str], seconds: float, rate: float) -> Times:
    """Each on a new connection, and timed from when it was due, whatever became of those before it."""
    times: Times = defaultdict(list)

    async def client(due: float) -> None:
        connection = await asyncio.open_connection("127.0.0.1", port)
        times[await exchange(connection, next(questions))].append(time.perf_counter() - due)
        connection[1].close()

    began = time.perf_counter()
    async with asyncio.TaskGroup() as group:
        for number in range(int(seconds * rate)):
            if (early := began + number / rate - time.perf_counter()) > 0:
                await asyncio.sleep(early)
            group.create_task(client(began + number / rate))
    return times


async def in_batches(port: int, questions: Iterator[str], seconds: float, clients: int) -> Times:
    """A question's time is that of its batch."""
    times: Times = defaultdict(list)
    end = time.perf_counter() + seconds

    async def client() -> None:
        async with httpx2.AsyncClient(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http:
            while (began := time.perf_counter()) < end:
                body = {"questions": list(islice(questions, BATCH))}
                response = await http.post("/ask/batch", json=body, headers={"Connection": "close"})
                times[response.status_code] += [time.perf_counter() - began] * BATCH

    await asyncio.gather(*(client() for _ in range(clients)))
    return times


async def measure(port: int, questions: Iterator[str], seconds: float, workers: int) -> list[list[object]]:
    rows: list[list[object]] = []

    def add(name: str, times: Times, began: float) -> float:
        rate = len(times[200]) / (time.perf_counter() - began)
        assert set(times) <= {200, 429}, f"{name}: statuses {set(times)}"
        rows.append([name, f"{rate:.0f}", *spread(times[200]), len(times[429]), *spread(times[429])])
        return rate

    def spread(times: list[float]) -> list[str]:
        return [f"{median(times) * 1e3:.1f}", f"{rig.percentile(times, 99) * 1e3:.0f}"] if times else ["", ""]

    await one_after_another(port, questions, seconds / 2, CLIENTS)  # warming
    began = time.perf_counter()
    capacity = add(f"{CLIENTS} clients", await one_after_another(port, questions, seconds, CLIENTS), began)
    began = time.perf_counter()
    add(f"{2 * workers} clients, batches of {BATCH}", await in_batches(port, questions, seconds, 2 * workers), began)
    began = time.perf_counter()
    batches = asyncio.create_task(in_batches(port, questions, seconds, 2 * workers))
    add("1 client beside those batches", await one_after_another(port, questions, seconds, 1), began)
    await batches
    began, rate = time.perf_counter(), OVERLOAD * capacity
    add(f"{rate:.0f} new connections a second", await at_a_rate(port, questions, seconds, rate), began)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--engine", choices=rig.ENGINES, default="embedded")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=10, help="for each row")
    given = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65_536), most_files))
    questions = workload.usual(workload.starter_questions(1500))
    with rig.scratch(given.engine) as (_, environment), rig.service(environment, given.workers) as service:
        rows = uvloop.run(measure(service.port, cycle(questions), given.seconds, given.workers))
    rig.print_table(
        f"Starter graph, {given.engine} store, workers: {given.workers}. {len(questions):,} questions in rotation.",
        ["load", "answers a second", "median, ms", "p99, ms", "refused (429)", "median, ms", "p99, ms"],
        rows,
    )


if __name__ == "__main__":
    main()
