"""Questions at a steady rate, while a source is replaced again and again and Neo4j is killed and started once.

    python -m benchmarks.soak [--engine embedded|neo4j] [--minutes M] [--rate N] [--workers N]

It fails on a wrong or outdated answer, on any error but a 503 while Neo4j is away, and on growing memory. Linux only.
"""

import argparse
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from random import Random
from statistics import median

import httpx2

from benchmarks import rig, workload
from tests import neo4j_server
from tests.service import Service, neo4j_environment

WELLS = 500
UPLOAD_SECONDS = 20
RECOVERY_SECONDS = 5  # after Neo4j answers again
GROWTH = 1.1  # of memory, from the second quarter of the run to the last


class Soak:
    """Edition e of the source gives well n the depth 1000 e + n, so an answer tells which edition it came from."""

    def __init__(self, service: Service, seconds: float, known: list[str]) -> None:
        self.service = service
        self.begun = self.acknowledged = 0
        self.outage = (float("inf"), float("inf"))
        self.faults: list[str] = []
        self.counts: dict[int, Counter[str]] = defaultdict(Counter)  # by tenth of the run, as the next two
        self.times: dict[int, list[float]] = defaultdict(list)
        self.memory: dict[int, list[float]] = defaultdict(list)
        self.expected = {question: self._gist(self._first_reply(question)) for question in known}
        self.began, self.seconds = time.monotonic(), seconds
        self.upload()

    def tenth(self) -> int:
        return int(10 * (time.monotonic() - self.began) / self.seconds)

    def upload(self) -> None:
        self.begun += 1
        rows = "".join(f"塔深{n}井,完钻井深,{1000 * self.begun + n}米\n" for n in range(WELLS))
        file = {"file": ("wells.csv", "subject,predicate,object\n" + rows)}
        headers = {"Authorization": f"Bearer {rig.TOKEN}"}
        if self._send(self.service.client, "PUT", "/admin/sources/wells", files=file, headers=headers, timeout=120):
            self.acknowledged = self.begun
            self.counts[self.tenth()]["uploads"] += 1

    def keep_uploading(self) -> None:
        while self.tenth() < 10:
            time.sleep(UPLOAD_SECONDS)
            self.memory[self.tenth()].append(rig.resident_megabytes(self.service.process.pid))
            self.upload()

    def keep_asking(self, seed: int, rate: float) -> None:
        rng, known = Random(seed), list(self.expected)
        with httpx2.Client(base_url=self.service.client.base_url, timeout=30, trust_env=False) as client:
            while (tenth := self.tenth()) < 10:
                well, oldest, sent = rng.randrange(WELLS), self.acknowledged, time.monotonic()
                question = rng.choice(known) if rng.random() < 0.5 else f"塔深{well}井的完钻井深是多少"
                headers = {"Connection": "close"} if rng.random() < 0.1 else {}  # to meet every worker
                if response := self._send(client, "POST", "/ask", json={"question": question}, headers=headers):
                    self.times[tenth].append(time.monotonic() - sent)
                    editions = [("answered", [f"{1000 * e + well}米"]) for e in range(oldest, self.begun + 1)]
                    if self._gist(response) not in ([self.expected[question]] if question in known else editions):
                        self._fault("wrong", f"{question}: {self._gist(response)}")
                time.sleep(max(0, sent + 1 / rate - time.monotonic()))

    def restart(self, server: neo4j_server.Neo4jServer) -> None:
        time.sleep(0.45 * self.seconds)
        self.outage = (time.monotonic(), float("inf"))
        server.kill()
        server.start()
        self.outage = (self.outage[0], time.monotonic() + RECOVERY_SECONDS)

    def _first_reply(self, question: str) -> httpx2.Response:
        """A Neo4j that has just started may plan a query more slowly than a question may wait."""
        for _ in range(20):
            if (response := self.service.ask(question)).status_code != 503:
                break
        return response

    def _send(self, client: httpx2.Client, method: str, path: str, **options: object) -> httpx2.Response | None:
        """Counts a failure, and returns nothing for it."""
        sent = time.monotonic()
        try:
            response = client.request(method, path, **options)
        except httpx2.TransportError as error:
            self._fault("errors", f"{path}: {error!r}")
            return None
        if response.status_code == 503 and self.outage[0] <= time.monotonic() and sent <= self.outage[1]:
            self.counts[self.tenth()]["503"] += 1
        elif response.status_code != 200:
            kind = "other 503" if response.status_code == 503 else "errors"
            self._fault(kind, f"{path}: {response.status_code} {response.text}")
        return response if response.status_code == 200 else None

    def _fault(self, kind: str, what: str) -> None:
        self.counts[self.tenth()][kind] += 1
        self.faults.append(f"at {time.monotonic() - self.began:.0f} s, {what}")

    @staticmethod
    def _gist(response: httpx2.Response) -> tuple[str, list[str]]:
        reply = response.raise_for_status().json()
        return reply["status"], reply["values"]


def report(soak: Soak, title: str) -> None:
    rows = []
    for tenth in range(10):
        times, memory = soak.times[tenth], soak.memory[tenth]
        rows.append(
            (
                f"{(tenth + 1) * soak.seconds / 60 / 10:g}",
                len(times),
                *(soak.counts[tenth][kind] for kind in ("uploads", "503", "other 503", "wrong", "errors")),
                f"{median(times) * 1e3:.1f}" if times else "",
                f"{max(memory):.0f}" if memory else "",
            )
        )
    columns = ["to minute", "replies", "uploads", "503, outage", "other 503", "wrong", "errors", "median, ms", "MB"]
    rig.print_table(title, columns, rows)
    samples = [sample for tenth in sorted(soak.memory) for sample in soak.memory[tenth]]
    quarter = max(1, len(samples) // 4)
    if (late := median(samples[-quarter:])) > GROWTH * (early := median(samples[quarter : 2 * quarter] or samples)):
        soak.faults.append(f"memory grew from {early:.0f} to {late:.0f} MB")
    if soak.faults:
        sys.exit("\n".join([f"{len(soak.faults)} faults:", *soak.faults[:10], *soak.faults[10:][-1:]]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--engine", choices=rig.ENGINES, default="neo4j")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--rate", type=float, default=20, help="questions a second, from two clients")
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    # Only questions that name their entity: a search of all the graph's prose may rightly change with an upload.
    known = [q for kind, q in workload.starter_questions(20) if kind in ("End2Rel", "type", "compare", "triple")]
    with ExitStack() as stack:
        folder, environment = stack.enter_context(rig.scratch("embedded"))
        if given.engine == "neo4j":  # always one of its own, since it is killed
            server = stack.enter_context(neo4j_server.running_server(folder / "neo4j", neo4j_server.SHORT_LIVED))
            environment |= neo4j_environment(server.address)
        soak = Soak(stack.enter_context(rig.service(environment, given.workers)), 60 * given.minutes, known)
        with ThreadPoolExecutor(4) as pool:
            jobs = [pool.submit(soak.keep_asking, seed, given.rate / 2) for seed in range(2)]
            jobs += [pool.submit(soak.keep_uploading)]
            jobs += [pool.submit(soak.restart, server)] if given.engine == "neo4j" else []
        for job in jobs:
            job.result()
    report(soak, f"{given.engine} store, workers: {given.workers}, {given.rate:g} questions a second.")


if __name__ == "__main__":
    main()
