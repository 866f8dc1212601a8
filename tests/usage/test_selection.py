"""The query strategies."""

from typing import get_args

import numpy as np
import pytest

from geoqa.usage.options import Strategy
from geoqa.usage.selection import STRATEGIES, Pool, sentence_vectors


def pool(probabilities, vectors=None, labelled=()):
    vectors = np.eye(len(probabilities)) if vectors is None else np.array(vectors)
    return Pool(np.array(probabilities), vectors, np.array(labelled).reshape(len(labelled), vectors.shape[1]))


@pytest.mark.parametrize(
    ("strategy", "order"),
    [("least_confidence", [2, 1, 3, 0]), ("margin", [1, 2, 3, 0]), ("entropy", [2, 3, 1, 0]), ("band", [1, 2, 3, 0])],
)
def test_each_measure_of_doubt_has_its_own_order(strategy, order):
    shares = [[0.97, 0.01, 0.01, 0.01], [0.5, 0.5, 0, 0], [0.4, 0.2, 0.2, 0.2], [0.55, 0.15, 0.15, 0.15]]
    assert STRATEGIES[strategy](pool(shares), 4).tolist() == order


def test_diversity_takes_what_is_least_like_the_labelled_texts():
    vectors = sentence_vectors(["花岗岩的硬度", "今天的电影好看吗", "玄武岩的密度"])
    chosen = STRATEGIES["diversity"](Pool(np.ones((3, 2)), vectors, sentence_vectors(["石灰岩的硬度"])), 1)
    assert chosen.tolist() == [1]


def test_the_mix_passes_over_twins_of_what_is_chosen_or_labelled():
    shares = [[0.5, 0.5], [0.51, 0.49], [0.52, 0.48], [0.6, 0.4]]
    vectors = [[1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1]]
    assert STRATEGIES["mixed"](pool(shares, vectors, labelled=[[1, 0, 0]]), 2).tolist() == [1, 3]


@pytest.mark.parametrize("strategy", get_args(Strategy))
@pytest.mark.parametrize("count", [0, 2, 9])
def test_rows_come_once_even_with_no_labels_and_no_vectors(strategy, count):
    vectors = sentence_vectors(["", "\ue000", "石英"])
    chosen = STRATEGIES[strategy](pool([[0.5, 0.5]] * 3, vectors), count).tolist()
    assert len(chosen) == len(set(chosen)) == min(count, 3)
