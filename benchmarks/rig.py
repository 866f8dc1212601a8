"""What the benchmarks of the service share: its setting-up, a bare route to compare with, a thin client, tables."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import quantiles

from fastapi import FastAPI

from tests import neo4j_server
from tests.service import GEOQA, Service, neo4j_environment, running

TOKEN = "benchmark-token"
ENGINES = ("embedded", "neo4j")
LENGTH = re.compile(rb"content-length: (\d+)")

_MACHINE = f"{len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[0]:.1f} before the run."

bare = FastAPI()


@bare.post("/ask")
async def nothing() -> dict[str, str]:
    return {"status": "ok"}


@contextmanager
def scratch(engine: str) -> Iterator[tuple[Path, dict[str, str]]]:
    """A folder, and the settings of an empty store."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        environment = {"GEOQA_DATA_DIR": str(folder / "data"), "GEOQA_ADMIN_TOKEN": TOKEN}
        if engine == "neo4j":
            address = neo4j_server.external_address()
            address = address or stack.enter_context(neo4j_server.running_server(folder / "neo4j")).address
            neo4j_server.empty(address)
            environment |= neo4j_environment(address)
        yield folder, environment


@contextmanager
def service(environment: dict[str, str], workers: int = 1) -> Iterator[Service]:
    """Returns once every worker is up. The log is shown if anything fails."""
    with tempfile.NamedTemporaryFile("ab") as log:
        try:
            with running([GEOQA, "serve", "--workers", str(workers)], environment, log=log) as served:
                while Path(log.name).read_bytes().count(b"startup complete") < workers:
                    assert served.process.poll() is None
                    time.sleep(0.1)
                yield served
        except Exception:
            sys.stderr.write(Path(log.name).read_text(errors="replace")[-4000:])
            raise


@contextmanager
def bare_service() -> Iterator[Service]:
    command = [sys.executable, "-m", "uvicorn", "benchmarks.rig:bare", "--no-access-log"]
    with running(command, {}, probe="/docs", log=subprocess.DEVNULL) as served:
        yield served


def request(question: str) -> bytes:
    """By hand, since an HTTP client would cost more than the bare route does."""
    body = json.dumps({"question": question}).encode()
    head = b"POST /ask HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    return head % len(body) + body


def round_trip(connection: socket.socket, question: str) -> tuple[float, bytes]:
    sent = request(question)
    began = time.perf_counter()
    connection.sendall(sent)
    head, _, body = connection.recv(1 << 16).partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 200"), (question, head, body)
    length = int(LENGTH.search(head)[1])
    while len(body) < length:
        more = connection.recv(1 << 16)
        assert more, "the service hung up"
        body += more
    return time.perf_counter() - began, body


def percentile(times: Sequence[float], rank: int) -> float:
    return quantiles(times, n=100, method="inclusive")[rank - 1] if len(times) > 1 else times[0]


def resident_megabytes(pid: int) -> float:
    """Of a process and its descendants. Linux only."""
    status = Path(f"/proc/{pid}/status").read_text()
    parent = re.compile(rf"PPid:\s+{pid}\n")
    children = []
    for path in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):  # it has ended since
            children += [path.parent.name] if parent.search(path.read_text(errors="replace")) else []
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1024 + sum(resident_megabytes(int(n)) for n in children)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("\n" + textwrap.fill(f"{title} {_MACHINE}", 120))
    print(f"\n| {' | '.join(columns)} |\n|---|{'---:|' * (len(columns) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
