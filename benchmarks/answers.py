"""How many answers are right, and whether `confidence` says so: python -m benchmarks.answers [--test] [--fit]

The development sets have been studied, and settings are chosen on them. The test sets are only ever counted.
"""

import argparse
import asyncio
import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from geoqa.kg.starter import starter_files
from geoqa.qa import reply
from geoqa.training import grading
from geoqa.training.grading import Case, Graded

OURS = Path(__file__).parent / "questions"
PUBLIC = Path(__file__).parents[2] / "shared" / "data"
STUDIED = 400  # the first so many of people's questions are for development
BINS = (0, 0.5, 0.7, 0.8, 0.9, 0.95, 1.001)


@dataclass(frozen=True)
class Suite:
    name: str
    graph: Sequence[Path]
    cases: Sequence[Case]

    def graded(self, model: Path | None = None) -> list[Graded]:
        with grading.scratch_store(self.graph) as store:
            return asyncio.run(grading.grade(self.cases, store, model))


@contextmanager
def suites(split: str) -> Iterator[list[Suite]]:
    with TemporaryDirectory() as scratch:
        yield [
            Suite("second graph", [OURS / split / "graph.csv"], grading.read_cases(OURS / split / "questions.jsonl")),
            Suite("course", starter_files(), grading.read_cases(OURS / "course" / f"{split}.jsonl")),
            *(public_suites(split, Path(scratch)) if PUBLIC.is_dir() else ()),
        ]


def public_suites(split: str, scratch: Path) -> Iterator[Suite]:
    people = PUBLIC / "questions" / "people"
    cases = grading.read_cases(people / "questions.jsonl")
    cases = cases[STUDIED:] if split == "test" else cases[:STUDIED]
    yield Suite("people", [people / "graph.csv"], cases)

    def is_asked(subject: str, object_: str) -> bool:
        return any(subject.lower() in case.question.lower() for case in asking.get(object_, ()))

    asking: dict[str, list[Case]] = {}
    for case in cases:
        for value in case.values or ():
            asking.setdefault(value, []).append(case)
    with (
        (people / "graph.csv").open(encoding="utf-8") as whole,
        (scratch / "less.csv").open("w", encoding="utf-8") as less,
    ):
        csv.writer(less).writerows(row for row in csv.reader(whole) if not is_asked(row[0], row[2]))
    yield Suite("people, fact removed", [scratch / "less.csv"], [Case(question=c.question, values=[]) for c in cases])

    lines = (PUBLIC / "classify" / "smp2017" / ("dev.tsv" if split == "test" else "train.tsv")).read_text("utf-8")
    yield Suite(
        "smp2017", starter_files(), [Case(question=each.split("\t")[0], values=[]) for each in lines.splitlines()]
    )


def outcomes(graded: Sequence[Graded], *, answered: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each reply's confidence, and whether it was right."""
    some = [each for each in graded if (each.reply.status == "answered") == answered]
    return np.array([each.reply.confidence for each in some]), np.array([each.verdict == "right" for each in some])


def refitted(scale: tuple[float, float], confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Logistic regression on the log-odds that `scale` was applied to, by Newton's method."""
    clipped = confidence.clip(1e-3, 1 - 1e-3)
    inputs = np.stack([(np.log(clipped / (1 - clipped)) - scale[1]) / scale[0], np.ones(len(right))], 1)
    weights = np.zeros(2)
    for _ in range(30):
        shares = 1 / (1 + np.exp(-inputs @ weights))
        weights += np.linalg.solve(inputs.T * (shares * (1 - shares)) @ inputs, inputs.T @ (right - shares))
    return weights.round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--test", action="store_true", help="the test sets")
    parser.add_argument("--fit", action="store_true", help="print the scales for geoqa.qa.reply")
    arguments = parser.parse_args()
    if arguments.fit and arguments.test:
        parser.error("nothing is fitted on the test sets")
    pooled: list[Graded] = []
    print("| set | questions | right | wrong | refused | unanswerable, answered | reason right |\n" + "|---" * 7 + "|")
    with suites("test" if arguments.test else "development") as all_:
        for suite in all_:
            scores = grading.summary(graded := suite.graded())
            keys = (*grading.VERDICTS, "unanswerable_answered", "reason_right")
            shares = " | ".join(f"{scores[key]:.1%}" if key in scores else "" for key in keys)
            print(f"| {suite.name} | {len(graded)} | {shares} |")
            for kind, each in scores["kinds"].items() if suite.name == "second graph" else ():
                print(
                    f"| … {kind} | {each['questions']} | "
                    + " | ".join(f"{each[v]:.1%}" for v in grading.VERDICTS)
                    + " | | |"
                )
            pooled += graded if suite.name != "smp2017" else []
    print("\n| replies | confidence | count | mean confidence | right |\n" + "|---" * 5 + "|")
    for name, scale in (("answers", reply.ANSWER_SCALE), ("refusals", reply.REFUSAL_SCALE)):
        confidence, right = outcomes(pooled, answered=name == "answers")
        for place in np.unique(bins := np.digitize(confidence, BINS)):
            inside, span = bins == place, f"{BINS[place - 1]} to {BINS[place]:.2g}"
            print(
                f"| {name} | {span} | {inside.sum()} | {confidence[inside].mean():.2f} | {right[inside].mean():.2f} |"
            )
        if arguments.fit:
            print(f"{name}: scale {refitted(scale, confidence, right)}")


if __name__ == "__main__":
    main()
