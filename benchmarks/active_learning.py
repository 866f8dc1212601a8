"""Accuracy against labels, for random sampling and each strategy of the labelling queue. A few minutes on one core.

    python -m benchmarks.active_learning ../shared/data/classify/smp2017 [--plot FILE] [--tune]

The folder holds train.tsv, whose labels stay hidden until a strategy asks for them, and test.tsv or dev.tsv. The
learner is logistic regression on character 1- and 2-grams and the shipped word vectors: each run trains hundreds of
models, which the character CNN could not do in minutes.
"""

import argparse
from pathlib import Path
from random import Random

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from geoqa.core.text import fold
from geoqa.training.corpora import read_classified
from geoqa.usage.selection import STRATEGIES, Pool, sentence_vectors

RANDOM = "random"


class Task:
    def __init__(self, pool, test):
        texts = [fold(text) for text, _ in pool + test]
        grams = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), min_df=2, sublinear_tf=True, dtype=np.float32)
        vectors = sentence_vectors(texts)
        features = sparse.hstack([grams.fit(texts[: len(pool)]).transform(texts), vectors], "csr")
        labels = np.array([label for _, label in pool + test])
        self.vectors, self.features, self.labels = vectors[: len(pool)], features[: len(pool)], labels[: len(pool)]
        self.test = features[len(pool) :], labels[len(pool) :]

    def curve(self, strategy, sizes, seed):
        """Test accuracy at each size. With one seed, all strategies start from the same random labels."""
        order = np.random.default_rng(seed).permutation(len(self.labels))
        labelled, rest, scores = order[: sizes[0]], order[sizes[0] :], []
        for step in np.diff(sizes, append=sizes[-1]):
            model = LogisticRegression(C=30, max_iter=300).fit(self.features[labelled], self.labels[labelled])
            scores.append(model.score(*self.test))
            chosen = np.arange(step)
            if step and strategy != RANDOM:
                pool = Pool(model.predict_proba(self.features[rest]), self.vectors[rest], self.vectors[labelled])
                chosen = STRATEGIES[strategy](pool, step)
            labelled, rest = np.concatenate([labelled, rest[chosen]]), np.delete(rest, chosen)
        return scores


def labels_needed(scores, sizes, goal):
    return next((size for size, score in zip(sizes, scores, strict=False) if score >= goal - 1e-9), None)


def report(curves, sizes):
    """`curves` holds (seeds, sizes) accuracies. The saving is read off the mean curves, and off each seed's own."""
    baseline = curves[RANDOM]
    goal = baseline.mean(0).max()
    usual = labels_needed(baseline.mean(0), sizes, goal)
    print(f"random's best: {goal:.4f} with {usual} labels")
    for name, runs in curves.items():
        needed = labels_needed(runs.mean(0), sizes, goal)
        saving = f"{needed:5} labels, {1 - needed / usual:4.0%} fewer" if needed else "does not reach it"
        seeds = [labels_needed(run, sizes, own.max()) for run, own in zip(runs, baseline, strict=True)]
        print(f"{name:17}{saving:26} by seed {seeds}  " + " ".join(f"{score:.3f}" for score in runs.mean(0)))


def plot(curves, sizes, title, path):
    from matplotlib.figure import Figure

    figure = Figure((7.5, 4.5), layout="constrained")
    axes, goal = figure.subplots(), curves[RANDOM].mean(0).max()
    for name, runs in curves.items():
        style = {"color": "black", "linewidth": 2} if name == RANDOM else {"linewidth": 1.3}
        (line,) = axes.plot(sizes, 100 * runs.mean(0), label=name, marker=".", **style)
        axes.fill_between(sizes, 100 * runs.min(0), 100 * runs.max(0), color=line.get_color(), alpha=0.12, linewidth=0)
    axes.axhline(100 * goal, color="black", linestyle=":", linewidth=1, label="random's best")
    axes.set(xlabel="labels", ylabel="accuracy, %", title=title)
    axes.set_ylim(bottom=100 * curves[RANDOM].mean(0)[min(2, len(sizes) - 1)] - 2, top=100 * goal + 2.5)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110, metadata={"Software": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--pool", type=int, default=10_000, help="at most this many rows of train.tsv")
    parser.add_argument("--step", type=int, default=150, help="labels in each round")
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=list(STRATEGIES))
    parser.add_argument("--tune", action="store_true", help="score on a quarter of train.tsv, to choose settings")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    rows = read_classified(options.folder / "train.tsv")
    Random(0).shuffle(rows)
    if options.tune:
        rows, test = rows[len(rows) // 4 :], rows[: len(rows) // 4]
    else:
        test = read_classified(next(filter(Path.exists, (options.folder / "test.tsv", options.folder / "dev.tsv"))))
    rows = rows[: options.pool]
    task, sizes = Task(rows, test), [*range(options.step, len(rows) - options.step // 2, options.step), len(rows)]
    print(f"{len(rows)} texts to label, {len(test)} to score on; labels: {sizes}")
    curves = {
        name: np.array([task.curve(name, sizes, seed) for seed in range(options.seeds)])
        for name in (RANDOM, *options.strategies)
    }
    report(curves, sizes)
    if options.plot:
        plot(curves, sizes, f"{options.folder.name}: mean and range of {options.seeds} seeds", options.plot)


if __name__ == "__main__":
    main()
