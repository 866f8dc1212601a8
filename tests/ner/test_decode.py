import re
from collections import defaultdict
from itertools import pairwise, product

import numpy as np
import pytest

from geoqa.ner.decode import Chart
from geoqa.ner.lexicon import Substrings


def spans_of(tags, types):
    """(start, end, type) of each span, or None if BIOES forbids the sequence."""
    parts = "".join("BIESO"[tag // types] for tag in tags)
    if not re.fullmatch("(BI*E|S|O)*", parts):
        return None
    spans = [
        (*match.span(), {tag % types for tag in tags[slice(*match.span())]}) for match in re.finditer("BI*E|S", parts)
    ]
    return None if any(len(kinds) > 1 for *_, kinds in spans) else [(start, end, *kinds) for start, end, kinds in spans]


def path_score(tags, emissions, moves, types):
    parts = [4, *(tag // types for tag in tags), 4]
    return sum(row[tag] for row, tag in zip(emissions, tags, strict=True)) + sum(
        moves[a][b] for a, b in pairwise(parts)
    )


@pytest.mark.parametrize(("length", "seed"), list(product([1, 2, 3, 5], range(3))))
def test_n_best_agrees_with_brute_force(length, seed):
    rng = np.random.default_rng(seed)
    emissions, moves = rng.normal(0, 2, (length, 9)).astype(np.float32), rng.normal(0, 1, (5, 5)).tolist()
    typings = defaultdict(list)
    for tags in product(range(9), repeat=length):
        if (spans := spans_of(tags, 2)) is not None:
            typings[tuple(span[:2] for span in spans)].append((path_score(tags, emissions, moves, 2), spans))
    totals = {bounds: np.logaddexp.reduce([score for score, _ in some]) for bounds, some in typings.items()}
    expected = sorted(totals, key=totals.get, reverse=True)

    chart = Chart(emissions, moves)
    found = chart.n_best(6)
    assert [each.spans for each in found] == expected[:6]
    assert [each.score for each in found] == pytest.approx([totals[each] for each in expected[:6]], abs=1e-4)
    close = [each for each in expected if totals[each] >= totals[expected[0]] - 1.5]
    assert [each.spans for each in chart.n_best(100, margin=1.5)] == close
    for start, end, type_ in max(typings[expected[0]])[1]:
        assert np.argmax(chart.types(start, end)) == type_


def test_a_favoured_stretch_is_not_split():
    emissions = np.zeros((4, 5), np.float32)
    emissions[:, 3] = 2  # each character would rather be a span of its own
    chart = Chart(emissions, np.zeros((5, 5)).tolist())
    assert chart.n_best(1)[0].spans == ((0, 1), (1, 2), (2, 3), (3, 4))
    chart.favour(1, 4, 10)
    assert chart.n_best(1)[0].spans == ((0, 1), (1, 4))


def test_every_occurrence_of_a_term_is_found():
    terms = {"40ar/39ar定年": 1, "ar": 2, "石英": 3}
    assert sorted(Substrings("40ar/39ar定年", 64).found_in(terms)) == [(0, 11, 1), (2, 4, 2), (7, 9, 2)]
