"""The closed word classes of `data/words.tsv`."""

from geoqa.core.text import read_table

WORDS = {use: frozenset(words.split()) for use, words in read_table("geoqa.qa", "words.tsv")}


def asks(question: str, *kinds: str) -> bool:
    """Whether it has a question word of one of these kinds, such as why, where or number."""
    return any(word in question for kind in kinds for word in WORDS[f"asks_{kind}"])
