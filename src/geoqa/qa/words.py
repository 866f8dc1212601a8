"""The closed word classes of `data/words.tsv`."""

from geoqa.core.text import read_table

WORDS = {use: frozenset(words.split()) for use, words in read_table("geoqa.qa", "words.tsv")}
