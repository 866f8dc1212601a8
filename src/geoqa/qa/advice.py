"""What the loaded graph and the spacing say of a question's spans, beyond what the tagger has seen. In log-odds."""

import re
from collections.abc import Mapping, Sequence
from itertools import product

from geoqa.core.text import Folded
from geoqa.ner.decode import Bounds, Chart
from geoqa.qa.knowledge import Knowledge, Meanings
from geoqa.qa.mentions import longest_matches
from geoqa.qa.words import WORDS

KNOWN = 2.0  # for a word of the graph
MARKED = 4.0  # for what can hardly be anything but a span
APART = 6.0  # against reading two known words as one unknown name
_CODE = re.compile(r"[a-z]+-?\d[-a-z\d]*")
_ASKED_KIND = re.compile(f"(?:{'|'.join(sorted(WORDS['which']))})(\\w{{1,3}}?)(?:[?。呢啊呀]|$)")


def advise(
    chart: Chart, question: Folded, found: Mapping[Bounds, Meanings], named: Sequence[Bounds], knowledge: Knowledge
) -> None:
    text = question.text
    for start, end in named:
        if end - start > 2:  # a long name is seldom spelt by accident
            chart.favour(start, end, min(end - start - 2, 6))
    # 平均半径 is a stored number, like 半径, and not a mean to compute.
    found = {
        (start - 2, end): meanings
        for (start, end), meanings in found.items()
        if meanings.predicates and start > 1 and text[start - 2 : start] in WORDS["mean"]
    } | dict(found)
    known = {bounds: meanings for bounds, meanings in found.items() if meanings and bounds[1] - bounds[0] > 1}
    numbers = [
        (a, b) for (a, b), each in known.items() if each.quantity and b - a > (2 if text[b - 1].isdigit() else 3)
    ]
    for start, end in numbers:
        chart.favour(start, end, MARKED)
    # A value with 的 in it is a phrase, which a question may well have by accident.
    phrases = {(a, b) for (a, b), each in known.items() if "的" in text[a:b] and not (each.names or each.aliased)}
    for start, end in set(longest_matches(known.keys() - phrases)).difference(numbers):
        chart.favour(start, end, KNOWN)
    for particle in re.finditer("(?<=.)的(?=.)", text):  # seldom inside a name that the graph lacks
        if not any(start < particle.start() < end for start, end in known):
            chart.favour(particle.start() - 1, particle.end() + 1, -MARKED)
    for cut in {edge for bounds in named for edge in bounds if 1 < edge < len(text) - 1}:  # and so is a space
        if question.origins[cut] - question.origins[cut - 1] > 1 and not any(a < cut < b for a, b in known):
            chart.favour(cut - 1, cut + 1, -MARKED)
    for code in _CODE.finditer(text):
        chart.favour(*code.span(), MARKED)
    if (asked := _ASKED_KIND.search(text)) and knowledge.names_a_kind(asked[1]):
        chart.favour(*asked.span(1), MARKED)
    for ((start, middle), left), ((after, end), right) in product(known.items(), found.items()):
        listed = start == 0 and left.names and right.names and text[middle:after] in WORDS["and"]
        if listed and (whole := known.get((start, end))) and not (whole.names or whole.aliased):
            chart.discourage(start, end, APART)  # 片岩和片麻岩 is some rock's 岩性 too
        if not 0 <= after - middle <= 1 or end - after < 2 or (start, end) in known:
            continue
        if after == middle and end - after == 2 and (start, middle + 1) not in known:  # 黄河流入 is not 黄河流, 入
            chart.discourage(start, middle + 1, MARKED)
        spaced = question.origins[after] - question.origins[middle - 1] > 1 + after - middle
        apart = spaced or text[middle:after] in ("的", "中", "里") or text[start:middle] in WORDS["home"]
        # 石英砂岩 may be a thing that the graph lacks; 石英 砂岩 and 石英硬度 are not.
        if right and (apart or (after == middle and (left.predicates or right.predicates))):
            chart.discourage(start, end, APART)
