"""The shipped extractor on real text: speed, memory, and a seeded sample of candidates to judge.

    python benchmarks/extraction_real.py ../shared/data/extract > sample.tsv

Each stratigraphy paragraph is given its unit's name as the subject. The reports are given none.
"""

import argparse
import csv
import sys
import time
import tracemalloc
from itertools import chain, repeat
from pathlib import Path
from random import Random

from geoqa.extract.extractor import extract
from geoqa.extract.infobox import SHIPPED, Infobox
from geoqa.extract.sentences import lines_of


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, default=SHIPPED)
    parser.add_argument("--half", type=int, choices=(0, 1), default=0, help="1 is the half to develop on")
    parser.add_argument("--sample", type=int, default=100, help="from each of the two sets")
    arguments = parser.parse_args()
    model, rng = Infobox.load(arguments.model), Random(0)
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
            print(name, each.confidence, each.subject, each.predicate, each.object, each.sentence, sep="\t")
    for copies in 1, 20:
        tracemalloc.start()
        lines = chain.from_iterable(map(lines_of, repeat(reports[0][1][:1000], copies)))
        count = sum(1 for _ in extract(model, lines))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{copies * 1000:,} characters: {count} candidates, Python's peak {peak / 1e6:.1f} MB", file=sys.stderr)


if __name__ == "__main__":
    main()
