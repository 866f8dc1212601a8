"""Scores, as fractions, and the confusion plot."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from geoqa.core.errors import InvalidInputError
from geoqa.ner.tagger import Span

Spans = tuple[Sequence[Span], Sequence[Span]]  # expected and found, in one sentence
Labels = tuple[str, str]  # expected and found

NONE = "(none)"  # no entity has these bounds
PLOTTED = 40  # labels; those with the most mistakes
CHINESE_FONTS = ("Noto Sans CJK SC", "Source Han Sans SC", "Microsoft YaHei", "PingFang SC", "WenQuanYi Zen Hei")


def span_scores(pairs: Iterable[Spans]) -> dict[str, float]:
    """Exact bounds and type."""
    counts = Counter[str]()
    for expected, found in pairs:
        counts.update(right=len(set(expected) & set(found)), expected=len(expected), found=len(found))
    return _scores(counts["right"], counts["expected"], counts["found"], "entities")


def scores_by_type(pairs: Iterable[Spans]) -> dict[str, dict[str, float]]:
    scores = scores_by_class([types for pair in pairs for _, types in aligned(*pair)], "entities")
    return {type_: each for type_, each in scores.items() if type_ != NONE}


def scores_by_class(pairs: Sequence[Labels], unit: str = "examples") -> dict[str, dict[str, float]]:
    expected, found = (Counter(pair[side] for pair in pairs) for side in (0, 1))
    right = Counter(first for first, second in pairs if first == second)
    return {label: _scores(right[label], expected[label], found[label], unit) for label in sorted(expected | found)}


def aligned(expected: Sequence[Span], found: Sequence[Span]) -> Iterator[tuple[tuple[int, int], Labels]]:
    """Each stretch that either side marks, with the type that each gives it."""
    wanted, got = ({(span.start, span.end): span.type for span in spans} for spans in (expected, found))
    for bounds in sorted(wanted | got):
        yield bounds, (wanted.get(bounds, NONE), got.get(bounds, NONE))


def accuracy(pairs: Sequence[Labels]) -> float:
    return sum(expected == found for expected, found in pairs) / max(len(pairs), 1)


def likeliest(shares: Mapping[str, float]) -> str:
    return max(shares, key=shares.__getitem__)


def _scores(right: int, expected: int, found: int, unit: str) -> dict[str, float]:
    return {
        "f1": 2 * right / max(expected + found, 1),
        "precision": right / max(found, 1),
        "recall": right / max(expected, 1),
        unit: expected,
    }


def plot_confusions(pairs: Sequence[Labels], path: Path) -> None:
    """Counts, shaded by their share of the row."""
    if not find_spec("matplotlib"):
        raise InvalidInputError("--plot needs matplotlib: run pip install matplotlib.")
    from matplotlib import font_manager, rc_context
    from matplotlib.figure import Figure

    counts = Counter(pairs)
    mistakes = Counter(label for pair in pairs if pair[0] != pair[1] for label in pair)
    labels = sorted(sorted({label for pair in counts for label in pair}, key=lambda x: (-mistakes[x], x))[:PLOTTED])
    labels = labels or [NONE]
    table = np.array([[counts[expected, found] for found in labels] for expected in labels])
    shares = table / table.sum(1, keepdims=True).clip(1)
    fonts = [name for name in CHINESE_FONTS if name in font_manager.get_font_names()]
    with rc_context({"font.family": ["DejaVu Sans", *fonts], "text.parse_math": False}), warnings.catch_warnings():
        warnings.simplefilter("ignore" if fonts else "once")
        figure = Figure(figsize=(3 + 0.4 * len(labels),) * 2, layout="constrained")
        axes = figure.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(labels)), [label[:30] for label in labels], rotation=90)
        axes.set_yticks(range(len(labels)), [label[:30] for label in labels])
        axes.set(xlabel="found", ylabel="expected")
        for row, column in np.argwhere(table).tolist():
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(table[row, column]), ha="center", va="center", size=8, color=colour)
        try:
            figure.savefig(path)
        except (OSError, ValueError) as error:
            raise InvalidInputError(f"The plot cannot be written to {path}: {error}.") from error
