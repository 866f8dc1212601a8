"""Loading at scale: a million facts in, replaced and deleted, and what that leaves of start-up and answer times.

    python -m benchmarks.load [--engine embedded|neo4j] [--facts N] [--no-service]

Loads run as `geoqa` commands, so their times include starting Python. It needs Linux or macOS.
"""

import argparse
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import neo4j

from geoqa.kg.engine import Neo4jAddress
from geoqa.kg.store import open_store
from tests import neo4j_server

GEOQA = str(Path(sys.executable).with_name("geoqa"))
TOKEN = "benchmark-token"
CHARACTERS = [chr(code) for code in range(0x4E00, 0x4E00 + 2500)]
QUESTIONS = [
    "石英的硬度是多少",
    "青藏高原的简介是什么",
    "花岗岩属于哪一类",
    "萤石的化学式是什么",
    "青藏高原的别名是什么",
]
MERGE = "MERGE (s:Baseline {name: $s}) MERGE (o:Baseline {name: $o}) MERGE (s)-[:BASELINE {name: $p}]->(o)"


def names(count: int, seed: int) -> list[str]:
    chance, made = random.Random(seed), {}
    while len(made) < count:
        made["".join(chance.choices(CHARACTERS, k=chance.randint(3, 7)))] = None
    return list(made)


def facts(count: int) -> Iterator[tuple[str, str, str]]:
    """Five for each entity: its class, a relation to another, a sentence, and two short values."""
    chance, entities = random.Random(0), names(count // 5, seed=1)
    for n, name in enumerate(entities):
        yield name, "属于", entities[n // 50]
        yield name, f"关系{n % 20}", chance.choice(entities)
        yield name, "定义", "".join(chance.choices(CHARACTERS, k=24))
        yield name, f"属性{n % 30}", f"{chance.randrange(100_000)}米"
        yield name, "颜色", chance.choice(entities[:100]) + "色"


def report(what: str, figure: str) -> None:
    print(f"{what:<46}{figure}", flush=True)


def command(what: str, environment: dict[str, str], *arguments: str) -> float:
    began = time.perf_counter()
    with subprocess.Popen(
        [GEOQA, *arguments], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        errors = process.stderr.read() if process.stderr else b""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(errors.decode())
    seconds = time.perf_counter() - began
    report(what, f"{seconds:.1f} s, {usage.ru_maxrss >> (20 if sys.platform == 'darwin' else 10)} MB resident")
    return seconds


@contextmanager
def service(what: str, environment: dict[str, str]) -> Iterator[httpx.Client]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    began = time.perf_counter()
    process = subprocess.Popen([GEOQA, "serve", "--port", str(port)], env=environment, stderr=subprocess.DEVNULL)
    headers = {"Authorization": f"Bearer {TOKEN}"}
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=600, trust_env=False) as client:
            while not ready(client):
                if process.poll() is not None:
                    sys.exit("The service did not start. Run `geoqa serve` to see why.")
                time.sleep(0.05)
            report(what, f"{time.perf_counter() - began:.1f} s")
            yield client
    finally:
        process.terminate()
        process.wait()


def ready(client: httpx.Client) -> bool:
    try:
        return client.get("/readyz").status_code == 200
    except httpx.TransportError:
        return False


def median_ask(client: httpx.Client, questions: Sequence[str]) -> float:
    times = []
    for question in questions:
        began = time.perf_counter()
        client.post("/ask", json={"question": question}).raise_for_status()
        times.append(time.perf_counter() - began)
    return statistics.median(times) * 1000


def upload(what: str, client: httpx.Client, path: str, content: str) -> None:
    """Until a question has been answered with it."""
    began = time.perf_counter()
    client.put(f"/admin/{path}", files={"file": content.encode()}).raise_for_status()
    median_ask(client, QUESTIONS[:1])
    report(what, f"{time.perf_counter() - began:.2f} s")


def merge_rate(address: Neo4jAddress) -> float:
    """The usual way: one statement and one transaction a fact, with an index."""
    neo4j_server.run_cypher(address, "CREATE INDEX baseline IF NOT EXISTS FOR (n:Baseline) ON (n.name)")
    neo4j_server.run_cypher(address, "CALL db.awaitIndexes()")
    rows = list(facts(3000))
    with neo4j.GraphDatabase.driver(address.uri, auth=(address.user, address.password or "")) as driver:
        began = time.perf_counter()
        for s, p, o in rows:
            driver.execute_query(MERGE, s=s, p=p, o=o, database_=address.database)
        return len(rows) / (time.perf_counter() - began)


def run(folder: Path, address: Neo4jAddress | None, count: int, with_service: bool) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GEOQA_")}
    environment |= {"GEOQA_DATA_DIR": str(folder / "data"), "GEOQA_ADMIN_TOKEN": TOKEN}
    if address:
        environment |= {f"GEOQA_NEO4J_{key.upper()}": value or "" for key, value in vars(address).items()}
    big = folder / "big.csv"
    with big.open("w", encoding="utf-8") as file:
        file.write("subject,predicate,object\n")
        file.writelines(",".join(fact) + "\n" for fact in facts(count))
    report("load average before", f"{os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")

    command("install the starter graph", environment, "list")
    if with_service:
        with service("start on the starter graph", environment) as client:
            median_ask(client, QUESTIONS * 100)
            baseline = median_ask(client, QUESTIONS * 100)
            report("median /ask", f"{baseline:.2f} ms")
    seconds = command(f"load {count:,} facts ({big.stat().st_size >> 20} MB)", environment, "import", str(big))
    if address:
        rate = merge_rate(address)
        report(
            "against one MERGE a fact", f"{count / seconds:,.0f} / {rate:,.0f} facts/s = {count / seconds / rate:.0f}x"
        )
    if with_service:
        with service("restart with them loaded", environment) as client:
            median_ask(client, QUESTIONS * 100)
            about_big = [f"{name}的颜色是什么" for name in names(count // 5, seed=1)[-500:]]
            for what, questions in ("the same questions", QUESTIONS * 100), ("on the large source", about_big):
                median = median_ask(client, questions)
                report(f"median /ask, {what}", f"{median:.2f} ms = {median / baseline:.2f}x")
            upload(
                "ten-row upload", client, "sources/small", "s,p,o\n" + "".join(f"矿{n},硬度,{n}\n" for n in range(10))
            )
            upload("500,000-term dictionary", client, "dictionaries/d", "\tGENT\n".join(names(500_000, seed=2)))
    command("withdraw one of them", environment, "fact", "withdraw", *next(facts(count)))
    command("replace them", environment, "import", str(big))
    command("delete them, which drops the older version", environment, "delete", "big")
    store = open_store(folder / "data", address)
    report(
        "versions left that cannot be restored",
        str(len(set(store.engine.versions()) - store.engine.manifest().held_ids())),
    )
    store.close()
    report("load average after", f"{os.getloadavg()[0]:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=["embedded", "neo4j"], default="embedded")
    parser.add_argument("--facts", type=int, default=1_000_000)
    parser.add_argument("--no-service", action="store_true", help="measure the commands only")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address = None
        if arguments.engine == "neo4j":
            address = (
                neo4j_server.external_address()
                or stack.enter_context(neo4j_server.running_server(folder / "neo4j")).address
            )
            neo4j_server.empty(address)
        run(folder, address, arguments.facts, not arguments.no_service)


if __name__ == "__main__":
    main()
