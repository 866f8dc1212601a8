"""How long /ask takes for each kind of question, against a bare async FastAPI route in the same run.

    python -m benchmarks.latency [--engine embedded|neo4j] [--facts 1000000] [--each N]

One client on a kept-alive socket asks distinct questions, in turn with the bare route. With --facts, a generated graph
of that size is loaded beside the starter graph, and the questions are about it. Linux only.
"""

import argparse
import json
import socket
import subprocess
from collections import defaultdict
from statistics import median

from prometheus_client.parser import text_string_to_metric_families

from benchmarks import rig, workload
from tests.service import GEOQA, Service

BLOCK = 50  # questions, and then as many calls of the bare route
ALL = "**all of the above**"


def stage_seconds(service: Service) -> dict[str, float]:
    families = text_string_to_metric_families(service.client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return {each.labels["stage"]: each.value for each in samples if each.name == "geoqa_stage_seconds_total"}


def measure(title: str, service: Service, baseline: Service, asked: workload.Asked) -> None:
    usual = [each for each in asked if each[0] not in workload.EXTREMES]
    warming, timed = usual[: len(usual) // 3], usual[len(usual) // 3 :]
    results: dict[str, list[tuple[float, bool, int]]] = defaultdict(list)
    bare: list[float] = []

    def run(some: workload.Asked) -> None:
        for start in range(0, len(some), BLOCK):
            trips = [(kind, *rig.round_trip(ours, question)) for kind, question in some[start : start + BLOCK]]
            with socket.create_connection(("127.0.0.1", baseline.port)) as theirs:
                bare.extend([rig.round_trip(theirs, "")[0] for _ in range(BLOCK + 1)][1:])
            for kind, seconds, body in trips:
                reply = json.loads(body)
                results[kind].append((seconds, reply["status"] == "answered", len(reply["queries"])))

    for question in dict(warming).values():  # a cold Neo4j may plan a query too slowly, and give 503
        service.ask(question)
    with socket.create_connection(("127.0.0.1", service.port)) as ours:
        run(warming)  # for the database's JIT
        results.clear()
        bare.clear()
        before = stage_seconds(service)
        run(timed)
        stages = {stage: seconds - before.get(stage, 0) for stage, seconds in stage_seconds(service).items()}
        kinds = sorted(results, key=str.lower)
        results[ALL] = [result for kind in kinds for result in results[kind]]
        run([each for each in asked if each[0] in workload.EXTREMES])

    unit, rows = median(bare), []
    for kind in *kinds, ALL, *workload.EXTREMES:
        times, answered, queries = zip(*results[kind], strict=True)
        middle, tail = median(times), rig.percentile(times, 99)
        figures = f"{middle * 1e3:.2f}", f"{middle / unit:.1f}", f"{tail * 1e3:.1f}", f"{tail / unit:.0f}"
        rows.append((kind, len(times), f"{sum(answered) / len(times):.0%}", f"{median(queries):g}", *figures))
    means = ", ".join(f"{stage} {seconds / len(timed) * 1e3:.2f}" for stage, seconds in stages.items())
    rig.print_table(
        f"{title}. The bare route takes {unit * 1e3:.3f} ms. The service was ready in {service.ready_seconds:.1f} s, "
        f"and ended at {rig.resident_megabytes(service.process.pid):.0f} MB resident. Mean ms by stage: {means}.",
        ["question", "asked", "answered", "queries", "median, ms", "× bare", "p99, ms", "× bare"],
        rows,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--engine", choices=rig.ENGINES, help="default: both, or with --facts the embedded one")
    parser.add_argument("--facts", type=int, default=0)
    parser.add_argument("--each", type=int, help="questions of a kind; default: 120, or with --facts 40")
    given = parser.parse_args()
    with rig.bare_service() as baseline:
        for engine in [given.engine] if given.engine else rig.ENGINES[: 1 if given.facts else 2]:
            with rig.scratch(engine) as (folder, environment):
                if given.facts:
                    path = folder / "generated.csv"
                    asked = workload.questions(workload.generated_graph(path, given.facts), "属性3", given.each or 40)
                    subprocess.run([GEOQA, "import", path], env=environment, check=True, capture_output=True)
                else:
                    asked = workload.starter_questions(given.each or 120)
                with rig.service(environment) as service:
                    graph = f"{given.facts:,} facts" if given.facts else "Starter graph"
                    measure(f"{graph}, {engine} store", service, baseline, asked)


if __name__ == "__main__":
    main()
