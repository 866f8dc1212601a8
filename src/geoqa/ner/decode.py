"""Exact n-best decoding of the CRF, under the BIOES constraints.

Transitions depend on a tag's position part (B, I, E, S, O) and on staying within one type. A path's score therefore
splits over its spans, types can be summed out, and the n best are n different segmentations, not one segmentation
with n typings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest

import numpy as np

from geoqa.core.models import Floats
from geoqa.ner.lattice import BEGIN, END, INSIDE, OUTSIDE, SINGLE

LONGEST_SPAN = 64
Bounds = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Segmentation:
    spans: tuple[Bounds, ...]
    score: float


class Chart:
    """The score of every span of one sentence.

    `emissions` is (length, 4 * types + 1): B, I, E and S of each type, then O. `transitions` is (5, 5) over position
    parts; a sentence starts and ends as if beside an O.
    """

    def __init__(self, emissions: Floats, transitions: Sequence[Sequence[float]]) -> None:
        self._moves = transitions
        self._length = length = len(emissions)
        self._outside: list[float] = emissions[:, -1].tolist()
        begin, inside, end, single = emissions[:, :-1].astype(np.float64).reshape(length, 4, -1).transpose(1, 0, 2)
        running = np.cumsum(inside + transitions[INSIDE][INSIDE], 0)  # (length, types)
        extra = np.arange(min(length, LONGEST_SPAN))
        last = np.minimum(np.arange(length)[:, None] + extra, length - 1)  # (length, extra); clipped ones go unused
        typed = (begin - running)[:, None] + (running - inside + end)[last]  # (length, extra, types)
        typed[:, 2:] += transitions[BEGIN][INSIDE] + transitions[INSIDE][END] - 2 * transitions[INSIDE][INSIDE]
        typed[:, 1:2] += transitions[BEGIN][END] - transitions[INSIDE][INSIDE]
        typed[:, 0] = single
        peak = typed.max(2)
        self._odds = np.exp(typed - peak[..., None])
        self._spans: list[list[float]] = (peak + np.log(self._odds.sum(2))).tolist()

    def favour(self, start: int, end: int, bonus: float) -> None:
        """Raise every span that keeps this stretch in one piece."""
        for first in range(max(end - LONGEST_SPAN, 0), start + 1):
            scores, shortest = self._spans[first], end - first - 1
            scores[shortest:] = [score + bonus for score in scores[shortest:]]

    def discourage(self, start: int, end: int, penalty: float) -> None:
        """Lower this one span."""
        if end - start <= LONGEST_SPAN:
            self._spans[start][end - start - 1] -= penalty

    def types(self, start: int, end: int) -> list[float]:
        """The probability of each type, given that this is a span."""
        odds = self._odds[start, end - start - 1]
        shares: list[float] = (odds / odds.sum()).tolist()
        return shares

    def n_best(self, n: int, margin: float = float("inf")) -> list[Segmentation]:
        """The n best segmentations, best first, none more than `margin` below the best."""
        ahead = self._best_ahead()
        floor = ahead[0][OUTSIDE] - margin - 1e-9
        # Per position: (best score of a whole path through this prefix, score so far, last part, spans).
        open_: list[list[tuple[float, float, int, tuple[Bounds, ...]]]] = [[] for _ in ahead]
        open_[0].append((ahead[0][OUTSIDE], 0.0, OUTSIDE, ()))
        for start in range(self._length):
            for _, score, previous, spans in nlargest(n, open_[start]):
                moves = self._moves[previous]
                for end, first, last, gain in self._steps(start):
                    reached = score + moves[first] + gain
                    if (whole := reached + ahead[end][last]) >= floor:
                        open_[end].append((whole, reached, last, spans if last == OUTSIDE else (*spans, (start, end))))
        return [Segmentation(spans, whole) for whole, _, _, spans in nlargest(n, open_[-1])]

    def _steps(self, start: int) -> list[tuple[int, int, int, float]]:
        """Each way on from a position: where it ends, its first and last part, and its score."""
        scores = self._spans[start][: self._length - start]
        return [
            (start + 1, OUTSIDE, OUTSIDE, self._outside[start]),
            (start + 1, SINGLE, SINGLE, scores[0]),
            *[(end, BEGIN, END, score) for end, score in enumerate(scores[1:], start + 2)],
        ]

    def _best_ahead(self) -> list[dict[int, float]]:
        """Viterbi, backwards: the best score from each position to the end, after each part that can close a step."""
        moves = self._moves
        ahead = [{part: moves[part][OUTSIDE] for part in (END, SINGLE, OUTSIDE)}] * (self._length + 1)
        for start in reversed(range(self._length)):
            scores = self._spans[start][: self._length - start]
            outside = self._outside[start] + ahead[start + 1][OUTSIDE]
            single = scores[0] + ahead[start + 1][SINGLE]
            longer = max([score + ahead[end][END] for end, score in enumerate(scores[1:], start + 2)], default=-np.inf)
            ahead[start] = {
                part: max(moves[part][OUTSIDE] + outside, moves[part][SINGLE] + single, moves[part][BEGIN] + longer)
                for part in (END, SINGLE, OUTSIDE)
            }
        return ahead
