"""Scores, as fractions."""

from collections import Counter
from collections.abc import Iterable, Sequence

from geoqa.ner.tagger import Span


def span_scores(pairs: Iterable[tuple[Sequence[Span], Sequence[Span]]]) -> dict[str, float]:
    """Exact bounds and type, over (expected, found) for each sentence."""
    counts = Counter[str]()
    for expected, found in pairs:
        counts.update(right=len(set(expected) & set(found)), expected=len(expected), found=len(found))
    return {
        "f1": 2 * counts["right"] / max(counts["expected"] + counts["found"], 1),
        "precision": counts["right"] / max(counts["found"], 1),
        "recall": counts["right"] / max(counts["expected"], 1),
        "entities": counts["expected"],
    }
