"""Tables that were laid out for the eye, put into the shape of a header and one record a row."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from geoqa.kg.readers.cells import is_number
from geoqa.kg.readers.delimited import Row
from geoqa.kg.readers.layout import HEADER_ROWS, SAMPLE_ROWS, Columns
from geoqa.kg.readers.report import Log
from geoqa.kg.readers.vocabulary import fold, words

_RULE = re.compile(r":?-{2,}:?|")  # a cell of the line under a Markdown header
_UNIT = re.compile(r"(.*?)\s*([(（\[][^(（\[]*[)）\]])?", re.DOTALL)
_UNIT_CHARS = 12


def reshaped(sample: Sequence[Row], log: Log) -> list[Row]:
    """`sample` is the table's first rows."""
    options, whole = log.options, len(sample) < SAMPLE_ROWS
    rows = [row for n, row in enumerate(sample) if not (n and n < HEADER_ROWS and all(map(_RULE.fullmatch, row[1])))]
    top = next((n for n, (_, cells) in enumerate(rows[:HEADER_ROWS]) if sum(map(bool, cells)) > 1), None)
    if top is None or top + 2 >= len(rows) or options.header is False or options.layout == "triples":
        return rows
    (line, upper), (next_line, lower) = rows[top : top + 2]
    if header := _joined(upper, lower, Columns([cells for _, cells in rows[top + 2 :]])):
        log.infer(f"lines {line} and {next_line} are one header")
        return [*rows[:top], (line, header), *rows[top + 2 :]]
    if whole and not (options.layout or options.columns) and _is_on_its_side([cells for _, cells in rows[top:]]):
        log.infer("each column is an entity, and each row a predicate")
        columns = zip_longest([words("name")[0], *upper[1:]], *(cells for _, cells in rows[top + 1 :]), fillvalue="")
        return [*rows[:top], *((line, list(cells)) for cells in columns if any(cells))]
    return rows


def _joined(upper: Sequence[str], lower: Sequence[str], below: Columns) -> list[str] | None:
    """The names of the columns, if the second row holds units, or the parts of headers that span several columns."""
    pairs = [(up, "" if low in (up, "-", "/") else low) for up, low in zip_longest(upper, lower, fillvalue="")]
    names = next((column for column in below.used() if not below.numeric(column)), len(pairs))
    if names >= len(pairs) or not pairs[names][0] or pairs[names][1] or any(map(is_number, upper)):
        return None
    spans: list[str] = []
    for up, low in pairs:
        spans.append(up or (spans[-1] if low and spans else ""))
    parts = {column: low for column, (_, low) in enumerate(pairs) if low}
    widths, repeats = Counter(spans[column] for column in parts), Counter(parts.values())
    grouped = {column for column in parts if spans[column] and widths[spans[column]] > 1}
    units = {c for c, low in parts.items() if below.numeric(c) and not is_number(low) and len(low) <= _UNIT_CHARS}
    if not parts or parts.keys() - grouped - units or any(low in below[column] for column, low in parts.items()):
        return None
    for column, low in parts.items():
        if column in grouped:
            spans[column] = _part_name(spans[column], low, clear=repeats[low] == 1 and not is_number(low))
        elif spans[column]:
            spans[column] += f"({low.strip('()（）[]')})"
    return spans


def _part_name(span: str, part: str, *, clear: bool) -> str:
    """Under 化学成分(%), SiO2 is SiO2(%); under 厚度(m), 最大 is 最大厚度(m)."""
    (base, unit), (name, own_unit) = (match.groups("") for text in (span, part) if (match := _UNIT.fullmatch(text)))
    if fold(name) in words("statistics"):
        name += base
    elif not clear:
        name = base + name
    return name + (own_unit or unit)


def _is_on_its_side(rows: Sequence[Sequence[str]]) -> bool:
    known = set(words("predicates"))
    corner, *heads = map(fold, rows[0])
    return (
        corner in ("", *words("corner"))
        and not known.union(words("only_triples"), words("pair_value")).intersection(heads)
        and sum(fold(cells[0]) in known for cells in rows[1:]) >= max(2, (len(rows) - 1) / 2)
    )
