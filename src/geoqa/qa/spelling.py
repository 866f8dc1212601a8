"""Names typed with the right sounds and the wrong characters."""

import json
import unicodedata
from collections import defaultdict
from functools import cache
from importlib.metadata import distribution
from itertools import combinations, product

from geoqa.intent.vectors import shipped_vectors
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.words import WORDS

LONGEST_NAME = 12


def correct(typed: str, knowledge: Knowledge, *kinds: str) -> str | None:
    """The one known spelling that sounds the same. A real word is left alone: 陕西 is not a slip for 山西."""
    if not 1 < len(typed) <= LONGEST_NAME or typed in shipped_vectors().words:
        return None
    options = [() if char in WORDS["elements"] else homophones(char) & knowledge.characters for char in typed]
    for slips in (1, 2) if 2 < len(typed) < 7 else (1,):
        spellings: set[str] = set()
        for places in combinations(range(len(typed)), slips):
            choices = [options[place] if place in places else (char,) for place, char in enumerate(typed)]
            spellings.update(map("".join, product(*choices)))
        if known := knowledge.known_among(spellings, *kinds):
            return known.pop() if len(known) == 1 else None
    return None


@cache
def homophones(char: str) -> frozenset[str]:
    syllables, chars = _sounds()
    return frozenset(chars.get(syllables.get(char, ""), ())) - {char}


@cache
def _sounds() -> tuple[dict[str, str], dict[str, list[str]]]:
    """The usual syllable of each common character, and the characters that can have each syllable, without tones."""
    # Importing pypinyin builds a word segmenter, which takes half a second. Only this table is needed.
    table = json.loads(distribution("pypinyin").locate_file("pypinyin/pinyin_dict.json").read_bytes())
    syllables, chars = {}, defaultdict(list)
    for char in shipped_vectors().rows:
        if len(char) == 1 and (readings := table.get(str(ord(char)))):
            toneless = unicodedata.normalize("NFD", readings).encode("ascii", "ignore").decode()
            syllables[char] = toneless.partition(",")[0]
            for syllable in set(toneless.split(",")[:2]):
                chars[syllable].append(char)
    return syllables, chars
