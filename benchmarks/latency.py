"""How long /ask takes, against a bare async FastAPI route in the same run; and start-up time and memory.

    python -m benchmarks.latency [--engine embedded|neo4j]

One client on a kept-alive socket asks distinct questions of the starter graph, in turn with the bare route. Linux only.
"""

import argparse
import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from random import Random
from statistics import median, quantiles

from fastapi import FastAPI

from tests import neo4j_server
from tests.service import GEOQA, neo4j_environment, running

COURSE = Path(__file__).parent / "questions/course/test.jsonl"

bare = FastAPI()


@bare.post("/ask")
async def nothing() -> dict[str, str]:
    return {"status": "ok"}


def round_trip(connection: socket.socket, question: str) -> float:
    """By hand, since an HTTP client would cost more than the bare route does."""
    body = json.dumps({"question": question}).encode()
    request = b"POST /ask HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
    began = time.perf_counter()
    connection.sendall(request % (len(body), body))
    head, _, received = connection.recv(1 << 20).partition(b"\r\n\r\n")
    length = int(re.search(rb"content-length: (\d+)", head)[1])
    while len(received) < length:
        received += connection.recv(1 << 20)
    assert head.startswith(b"HTTP/1.1 200"), head
    return time.perf_counter() - began


def questions() -> list[tuple[str, str]]:
    from geoqa.kg.starter import starter_facts

    rng, facts = Random(0), starter_facts()
    names = rng.sample(sorted({fact.subject for fact in facts}), 701)
    minerals = rng.sample([fact.subject for fact in facts if fact.predicate == "莫氏硬度"], 201)
    forms = [
        "{}的简介是什么",
        "{}有哪些属性",
        "{}属于哪一类",
        "{}可能有什么关系",
        "{}的相关实体",
        "{}的知识推理是什么",
        "{}的三元组",
    ]
    asked = [("one predicate", f"{fact.subject}的{fact.predicate}是什么") for fact in rng.sample(facts, 700)]
    asked += [("other intents", forms[number % 7].format(name)) for number, name in enumerate(names)]
    asked += [("End2End", f"{names[n]}与{names[n + 1]}有什么关系") for n in range(100)]
    asked += [("compare", f"{minerals[n]}和{minerals[n + 1]}哪个硬") for n in range(100)]
    asked += [("filter", f"密度大于{2 + n / 20:.2f}的矿物有哪些") for n in range(100)]
    asked += [("course", json.loads(line)["question"]) for line in COURSE.read_text("utf-8").splitlines()]
    asked += [("200 characters", "".join(rng.sample(names, 100))[:200]) for _ in range(20)]
    rng.shuffle(asked)
    return asked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=["embedded", "neo4j"], default="embedded")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        environment = {"GEOQA_DATA_DIR": str(folder / "data"), "GEOQA_ADMIN_TOKEN": "benchmark-token"}
        if parser.parse_args().engine == "neo4j":
            address = (
                neo4j_server.external_address() or stack.enter_context(neo4j_server.running_server(folder)).address
            )
            environment |= neo4j_environment(address)
        with running([GEOQA, "serve"], environment) as first:
            print(f"first start {first.ready_seconds:.2f} s")
        service = stack.enter_context(running([GEOQA, "serve"], environment))
        print(f"later start {service.ready_seconds:.2f} s")
        command = [sys.executable, "-m", "uvicorn", "benchmarks.latency:bare", "--no-access-log"]
        baseline = stack.enter_context(running(command, {}, probe="/docs"))
        ours, theirs = (
            stack.enter_context(socket.create_connection(("127.0.0.1", each.port))) for each in (service, baseline)
        )

        asked, times = questions(), defaultdict(list)
        for _, question in asked[:600]:  # for the database's JIT; no question here is timed
            round_trip(ours, question)
        for start in range(600, len(asked), 50):
            for kind, question in asked[start : start + 50]:
                times[kind].append(round_trip(ours, question))
                times["all"].append(times[kind][-1])
            times["bare route"] += [round_trip(theirs, "") for _ in range(50)]
        unit = median(times["bare route"])
        for kind, some in sorted(times.items()):
            middle, tail = median(some), quantiles(some, n=100, method="inclusive")[-1]
            print(
                f"{kind:16} median {middle * 1e3:6.2f} ms {middle / unit:6.1f}x   p99 {tail * 1e3:6.2f} ms {tail / unit:6.1f}x"
            )
        print("resident", re.search(r"VmRSS:\s+(.*)", Path(f"/proc/{service.process.pid}/status").read_text())[1])
        began = time.perf_counter()
        subprocess.run([GEOQA, "ask", "石英的硬度"], env=environment, check=True, capture_output=True)
        print(f"geoqa ask {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    main()
