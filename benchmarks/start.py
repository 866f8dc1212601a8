"""How long the commands and the service take to start, against a Python that does nothing.

    python -m benchmarks.start [--runs N]

Bytecode is cached, as it is after `pip install`. Linux only.
"""

import argparse
import resource
import subprocess
import sys
import time
from statistics import median

from benchmarks import rig, workload
from tests.service import GEOQA

FILE_QUESTIONS = 1_000


def timed(command: list[object], environment: dict[str, str]) -> tuple[float, float]:
    """On the clock, and on the CPU."""
    began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - began, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=3)
    runs, rows = parser.parse_args().runs, []
    with rig.scratch("embedded") as (folder, environment):
        environment |= {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
        with rig.service(environment | {"GEOQA_DATA_DIR": str(folder / "compiling")}):
            pass
        ask, file = [GEOQA, "ask", "石英的硬度是多少"], folder / "questions.txt"
        timed(ask, environment | {"GEOQA_DATA_DIR": str(folder / "compiling")})
        file.write_text("\n".join(workload.usual(workload.starter_questions(120))[:FILE_QUESTIONS]), "utf-8")
        for name, command, count in (
            ("`python -c pass`", [sys.executable, "-c", "pass"], runs),
            ("`geoqa --help`", [GEOQA, "--help"], runs),
            ("the first `geoqa ask`, which builds the store", ask, 1),
            ("`geoqa ask`, for a fact", ask, runs),
            ("`geoqa ask`, searching the definitions", [GEOQA, "ask", "地壳和地幔的分界面叫什么"], runs),
            (f"`geoqa ask --file`, {FILE_QUESTIONS:,} questions", [GEOQA, "ask", "--file", file], 1),
        ):
            clock, cpu = zip(*(timed(command, environment) for _ in range(count)), strict=True)
            rows.append((name, f"{median(clock):.2f}", f"{median(cpu):.2f}", ""))
        for name, data in ("the first `geoqa serve`", "new"), ("`geoqa serve`", "data"):
            with rig.service(environment | {"GEOQA_DATA_DIR": str(folder / data)}) as service:
                memory = rig.resident_megabytes(service.process.pid)
                rows.append((f"{name}, until `/readyz`", f"{service.ready_seconds:.2f}", "", f"{memory:.0f}"))
    rig.print_table("Starter graph, embedded store.", ["command", "seconds", "CPU seconds", "MB resident"], rows)


if __name__ == "__main__":
    main()
