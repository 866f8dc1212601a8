"""Which texts to label next: the query strategies of 58.com's article on active learning, and a mix of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from geoqa.core.models import Floats, Ints
from geoqa.intent.vectors import shipped_vectors

BAND = (0.3, 0.8)  # of the likeliest class's probability; the article's
SHORTLIST = 3  # times as many uncertain texts as are wanted, for diversity to choose from


@dataclass(frozen=True)
class Pool:
    probabilities: Floats  # (unlabelled, classes), by the current model
    vectors: Floats  # (unlabelled, width)
    labelled: Floats  # (labelled, width)


def sentence_vectors(texts: Sequence[str]) -> Floats:
    """The mean of each folded text's pretrained word vectors, at length 1."""
    table = shipped_vectors()
    sums = np.zeros((len(texts), table.table.shape[1]), np.float32)
    for row, text in zip(sums, texts, strict=True):
        row += table.look_up(np.array([table.rows.get(word, 0) for word in table.split(text)], np.int64)).sum(0)
    units: Floats = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return units


def least_confidence(pool: Pool, count: int) -> Ints:
    return _lowest(pool.probabilities.max(1), count)


def margin(pool: Pool, count: int) -> Ints:
    ranked = np.sort(pool.probabilities, 1)
    return _lowest(ranked[:, -1] - ranked[:, -2], count)


def entropy(pool: Pool, count: int) -> Ints:
    return _lowest((pool.probabilities * np.log(pool.probabilities + 1e-12)).sum(1), count)


def band(pool: Pool, count: int) -> Ints:
    """Those inside the band in the pool's own order, then those nearest to it."""
    best = pool.probabilities.max(1)
    return _lowest(np.abs(best - best.clip(*BAND)), count)


def diversity(pool: Pool, count: int) -> Ints:
    """The lowest mean similarity to the labelled texts."""
    return _lowest(pool.vectors @ pool.labelled.sum(0), count)


def mixed(pool: Pool, count: int) -> Ints:
    """Of the smallest margins, each time the text least like any that is labelled or already chosen."""
    shortlist = margin(pool, SHORTLIST * count)
    vectors = pool.vectors[shortlist]  # (shortlist, width)
    nearest = (vectors @ pool.labelled.T).max(1, initial=-1.0)  # (shortlist,)
    doubt = np.linspace(1, 0, len(shortlist), endpoint=False)  # by rank, which suits any model's calibration
    free, chosen = np.ones(len(shortlist), bool), []
    for _ in range(min(count, len(shortlist))):
        chosen.append(best := int(np.where(free, doubt * (1.001 - nearest), -1).argmax()))
        free[best] = False
        nearest = np.maximum(nearest, vectors @ vectors[best])
    return shortlist[chosen]


# Each gives up to `count` rows of the pool, best first.
STRATEGIES: dict[str, Callable[[Pool, int], Ints]] = {
    each.__name__: each for each in (mixed, margin, least_confidence, entropy, band, diversity)
}


def _lowest(scores: Floats, count: int) -> Ints:
    return np.argsort(scores, kind="stable")[:count]
