"""The closed word classes of `data/words.tsv`."""

import re
from functools import lru_cache

from geoqa.core.text import read_table

WORDS = {use: frozenset(words.split()) for use, words in read_table("geoqa.qa", "words.tsv")}
WHICH = tuple(WORDS["which"] | WORDS["asks_what"] | WORDS["asks_which"])

_RIVALS = [
    *([side.split("/") for side in sides] for name, sides in WORDS.items() if name.startswith("rivals_")),
    [[element] for element in WORDS["elements"]],
]
_SIDES = {
    word: (group, side) for group, sides in enumerate(_RIVALS) for side, words in enumerate(sides) for word in words
}
_QUALIFIER = re.compile("|".join(_SIDES))


@lru_cache(maxsize=1 << 14)
def _qualifiers(text: str) -> frozenset[tuple[int, int]]:
    return frozenset(map(_SIDES.__getitem__, _QUALIFIER.findall(text)))


def excludes(question: str, predicate: str) -> bool:
    """Whether the predicate has a qualifier where the question has only a rival one: 金含量 for 银含量."""
    asked = _qualifiers(question)
    return any(group == other for group, _ in _qualifiers(predicate) - asked for other, _ in asked)


def asks(question: str, *kinds: str) -> bool:
    """Whether it has a question word of one of these kinds, such as why, where or number."""
    return any(word in question for kind in kinds for word in WORDS[f"asks_{kind}"])
