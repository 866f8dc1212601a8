"""The shipped extractor on real text: speed, memory, and a seeded sample of candidates to judge.

    python benchmarks/extraction_real.py ../shared/data/extract > sample.tsv

Each stratigraphy paragraph is given its unit's name as the subject. The reports are given none. Times are CPU time.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from geoqa.extract.extractor import extract
from geoqa.extract.infobox import SHIPPED, Infobox
from geoqa.extract.sentences import lines_of

COMMAND_CHARS = 30_000


def command_cost(text, model):
    """CPU seconds and peak resident megabytes (on Linux) of `geoqa extract`, with start-up and the graph's marks."""
    with tempfile.TemporaryDirectory() as folder:
        geoqa = Path(sys.executable).with_name("geoqa")
        settings = os.environ | {"GEOQA_DATA_DIR": folder, "GEOQA_MODEL_DIR": str(model)}
        for content in "。", text:  # the first run builds the store
            (path := Path(folder, "report.txt")).write_text(content, "utf-8")
            child = subprocess.Popen([geoqa, "extract", path, "--json"], stdout=subprocess.DEVNULL, env=settings)
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                sys.exit("geoqa extract failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, default=SHIPPED)
    parser.add_argument("--half", type=int, choices=(0, 1), default=0, help="1 is the half to develop on")
    parser.add_argument("--sample", type=int, default=100, help="from each of the two sets")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    model, rng = Infobox.load(arguments.model), Random(arguments.seed)
    with (arguments.data / "strakg-paragraphs.csv").open(encoding="utf-8-sig", newline="") as file:
        units = [(name, text) for name, text in list(csv.reader(file))[1:][1 - arguments.half :: 2] if text]
    reports = [("", path.read_text("utf-8")) for path in sorted((arguments.data / "reports").iterdir())]
    for name, texts in ("paragraphs", rng.sample(units, 100)), ("reports", reports[1 - arguments.half :: 2]):
        began = time.process_time()
        found = [each for subject, text in texts for each in extract(model, lines_of(text), subject)]
        chars, seconds = sum(len(text) for _, text in texts), time.process_time() - began
        print(
            f"{name}: {chars:,} characters, {len(found):,} candidates, {chars / seconds:,.0f} a second", file=sys.stderr
        )
        for each in rng.sample(found, min(arguments.sample, len(found))):
            print(name, each.confidence, each.subject, each.predicate, each.object, each.sentence, sep="\t", flush=True)
    whole = "\n".join(text for _, text in reports)
    for text in whole[:COMMAND_CHARS], whole[: 10 * COMMAND_CHARS]:
        seconds, peak = command_cost(text, arguments.model)
        print(f"command: {len(text):,} characters, {len(text) / seconds:,.0f} a second, {peak:.0f} MB", file=sys.stderr)


if __name__ == "__main__":
    main()
