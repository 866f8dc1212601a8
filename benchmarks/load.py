"""Loading at scale: a million facts in, replaced and deleted, and what that leaves of start-up and answer times.

    python -m benchmarks.load [--engine embedded|neo4j] [--facts N]

It prints the table of docs/storage.md. Loads run as `geoqa` commands, so their times include starting Python, with
bytecode cached as after `pip install`. CPU seconds are geoqa's own, then Neo4j's; they are what is left to go by on a
busy machine. It needs Linux.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

import neo4j

from benchmarks import rig
from benchmarks.rig import TOKEN
from geoqa.kg.starter import starter_facts
from geoqa.kg.store import open_store
from tests import neo4j_server
from tests.neo4j_server import Neo4jServer
from tests.service import GEOQA, Service, neo4j_environment

CHARACTERS = [chr(code) for code in range(0x4E00, 0x4E00 + 2500)]
ASKED = 300
TERMS = 500_000
MERGED = 3000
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


@cache
def starter_questions() -> list[str]:
    """Each is asked once, so no look-up is remembered. Those after the first ASKED warm the service up."""
    defined = [fact.subject for fact in starter_facts() if fact.predicate == "定义"]
    return [f"{name}的定义是什么" for name in random.Random(0).sample(defined, ASKED + 100)]


def row(*cells: str) -> None:
    print("| " + " | ".join([*cells, *[""] * (4 - len(cells))]) + " |", flush=True)


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_memory(pid: int) -> str:
    return f"{int(Path(f'/proc/{pid}/status').read_text().partition('VmHWM:')[2].split()[0]) >> 10} MB"


class Bench:
    def __init__(self, folder: Path, server: Neo4jServer | None) -> None:
        self.server = server
        self.environment = {"GEOQA_DATA_DIR": str(folder / "data"), "GEOQA_ADMIN_TOKEN": TOKEN}
        self.environment |= {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
        with rig.service(self.environment | {"GEOQA_DATA_DIR": str(folder / "compiling")}):
            pass
        self.environment |= neo4j_environment(server.address) if server else {}

    def command(self, what: str, *arguments: str) -> float:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GEOQA_")}
        began, database = time.perf_counter(), self._database_cpu()
        with subprocess.Popen(
            [GEOQA, *arguments], env=inherited | self.environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as process:
            errors = process.stderr.read() if process.stderr else b""
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(errors.decode())
        seconds = time.perf_counter() - began
        row(
            what,
            f"{seconds:.1f} s",
            self._cpu(usage.ru_utime + usage.ru_stime, database),
            f"{usage.ru_maxrss >> 10} MB",
        )
        return seconds

    @contextmanager
    def service(self, what: str) -> Iterator[Service]:
        database = self._database_cpu()
        with rig.service(self.environment) as service:
            pid = service.process.pid
            row(what, f"{service.ready_seconds:.1f} s", self._cpu(cpu_seconds(pid), database), peak_memory(pid))
            yield service

    def ask(self, what: str, service: Service, questions: Sequence[str]) -> float:
        """The median in milliseconds, and the mean CPU time beside it."""
        for question in starter_questions()[ASKED:]:
            service.ask(question)
        times, answered, cpu = [], 0, cpu_seconds(service.process.pid)
        for question in questions:
            began = time.perf_counter()
            reply = service.ask(question)
            times.append((time.perf_counter() - began) * 1000)
            answered += reply.json().get("status") == "answered"
        cpu = (cpu_seconds(service.process.pid) - cpu) / len(questions) * 1000
        median = statistics.median(times)
        row(f"median `/ask`, {what} ({answered} of {len(questions)} answered)", f"{median:.1f} ms", f"{cpu:.1f} ms")
        return median

    def upload(self, what: str, service: Service, path: str, content: str) -> None:
        """Until a question has been answered with it."""
        pid, headers = service.process.pid, {"Authorization": f"Bearer {TOKEN}"}
        began, cpu, database = time.perf_counter(), cpu_seconds(pid), self._database_cpu()
        service.client.put(
            f"/admin/{path}", files={"file": content.encode()}, headers=headers, timeout=600
        ).raise_for_status()
        service.ask("石英的硬度是多少").raise_for_status()
        row(what, f"{time.perf_counter() - began:.1f} s", self._cpu(cpu_seconds(pid) - cpu, database), peak_memory(pid))

    def _database_cpu(self) -> float:
        return cpu_seconds(self.server.pid) if self.server else 0

    def _cpu(self, own: float, database_before: float) -> str:
        return f"{own:.1f}" + (f" + {self._database_cpu() - database_before:.1f} s" if self.server else " s")


def merge_rate(server: Neo4jServer) -> float:
    """The usual way: one statement and one transaction a fact, with an index."""
    address = server.address
    neo4j_server.run_cypher(address, "CREATE INDEX baseline IF NOT EXISTS FOR (n:Baseline) ON (n.name)")
    neo4j_server.run_cypher(address, "CALL db.awaitIndexes()")
    rows = list(facts(MERGED))
    with neo4j.GraphDatabase.driver(address.uri, auth=(address.user, address.password or "")) as driver:
        began = time.perf_counter()
        for s, p, o in rows:
            driver.execute_query(MERGE, s=s, p=p, o=o, database_=address.database)
        return len(rows) / (time.perf_counter() - began)


def run(folder: Path, server: Neo4jServer | None, count: int) -> None:
    bench, big = Bench(folder, server), folder / "big.csv"
    with big.open("w", encoding="utf-8") as file:
        file.write("subject,predicate,object\n")
        file.writelines(",".join(fact) + "\n" for fact in facts(count))
    row("step", "wall clock", "CPU", "peak memory")
    row(*["---"] * 4)

    with bench.service("first start, which installs the starter graph"):
        pass
    with bench.service("later start") as service:
        bench.ask("starter graph", service, starter_questions()[:ASKED])
    seconds = bench.command(f"load {count:,} facts ({big.stat().st_size >> 20} MB of CSV)", "import", str(big))
    if server:
        rate = merge_rate(server)
        row(f"against one `MERGE` a fact ({rate:,.0f} a second)", f"{count / seconds / rate:.0f} times the rate")
    with bench.service("restart with them loaded") as service:
        bench.ask("the same questions", service, starter_questions()[:ASKED])
        bench.ask("the large source", service, [f"{name}的颜色是什么" for name in names(count // 5, seed=1)[-ASKED:]])
        small = "s,p,o\n" + "".join(f"矿{n},硬度,{n}\n" for n in range(10))
        bench.upload("ten-row upload", service, "sources/small", small)
        bench.upload(f"{TERMS:,}-term dictionary", service, "dictionaries/d", "\tGENT\n".join(names(TERMS, seed=2)))
    bench.command("withdraw one of the facts", "fact", "withdraw", *next(facts(count)))
    bench.command("replace them", "import", str(big))
    bench.command("delete them, which drops the older version", "delete", "big")
    with closing(open_store(folder / "data", server.address if server else None)) as store:
        row(
            "versions left that cannot be restored",
            str(len({*store.engine.versions()} - store.engine.manifest().held_ids())),
        )
    print(f"\nLoad average over the last 5 minutes: {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=rig.ENGINES, default="embedded")
    parser.add_argument("--facts", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        on_neo4j = arguments.engine == "neo4j"
        run(
            folder,
            stack.enter_context(neo4j_server.running_server(folder / "neo4j")) if on_neo4j else None,
            arguments.facts,
        )


if __name__ == "__main__":
    main()
