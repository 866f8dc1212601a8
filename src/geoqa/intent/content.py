"""The words of a question that say something: not those that only ask or are polite, nor punctuation and masks."""

from geoqa.core.text import read_table
from geoqa.intent.vectors import shipped_vectors

_WORDS = {name: frozenset(words.split()) for name, words in read_table("geoqa.intent", "idle.tsv")}
PARTICLES = _WORDS["particles"]
_IDLE = _WORDS["asking"] | _WORDS["polite"]


def blanked(folded: str) -> str:
    """Of the same length, with spaces for the words that only ask."""
    return "".join(" " * len(word) if word in _IDLE else word for word in shipped_vectors().split(folded))


def content(folded: str) -> list[str]:
    return [
        word
        for word in shipped_vectors().split(folded)
        if word.isalnum() and word not in _IDLE and word not in PARTICLES
    ]
