"""Numbers as people write them (2.5亿年, 6.5-7, 大于18%, 1976年7月) as intervals that can be compared."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf, isfinite

from geoqa.core.text import fold, read_table

DATE, TIME, BARE = "date", "time", ""
LAST_YEAR = 2200  # 1912年 is a date, 5730年 a length of time
LONGEST_REMARK = 6  # 平均海拔4000米 is a quantity; a sentence with a number in it is not

_WORDS = {role: words.split() for role, words in read_table("geoqa.core", "quantity_words.tsv")}
_ROLES = {(word, role.endswith("after")): role for role, words in _WORDS.items() if "_" in role for word in words}
_UNITS = {
    unit: (dimension, float(size))
    for dimension, size, units in read_table("geoqa.core", "units.tsv")
    for unit in units.split()
}
DIMENSIONS = {DATE, *(dimension for dimension, _ in _UNITS.values())}
_DIGITS = {char: digit for digit, char in enumerate("零一二三四五六七八九")} | {"两": 2}
_POWERS = {"十": 10, "百": 100, "千": 1e3, "万": 1e4, "亿": 1e8}


def _any(*words: str) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


def _side(name: str) -> str:
    arabic = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:(?:[×x*]10\^?|e)[-+]?\d{1,2}(?!\d))?"
    digit = "一二两三四五六七八九"
    chinese = f"[{digit}十][零{digit}十百千万]*?(?:点[零{digit}]+)?(?![零{digit}十百千])"
    chinese += "|半(?=[米年天吨斤]|公[里斤]|小时)"
    return (
        rf"(?P<{name}_minus>{_any(*_WORDS['minus'])})?(?P<{name}>{arabic}|{chinese})"
        rf"(?:±[\d.]+)?[多余]?(?P<{name}_power>[十百千]?[万亿]+|[百千](?![米克瓦帕巴]))?[多余]?"
        rf"(?:(?P<{name}_unit>{_any(*_UNITS)})(?![a-z/]))?(?:(?<=年)(?P<{name}_month>\d\d?)月(?:(?P<{name}_day>\d\d?)[日号])?)?"
    )


_QUANTITY = re.compile(
    rf"(?P<before>{_any(*(word for word, after in _ROLES if not after))})?(?:{_any(*_WORDS['idle_before'])})?"
    rf"(?<![a-z\d.]){_side('low')}"
    rf"(?:前?(?:{_any(*_WORDS['range'])}|(?:{_any(*_WORDS['between'])})(?=.{{1,16}}之间)){_side('high')})?"
    rf"(?P<after>{_any(*(word for word, after in _ROLES if after))})?",
    re.ASCII,
)
_ISO_DATE = re.compile(r"(?<![\d.])(\d{4})([-/.])(\d\d?)\2(\d\d?)(?![\d.])", re.ASCII)
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")


@dataclass(frozen=True, slots=True)
class Quantity:
    """An interval in its dimension's base unit. `unit` is the size of the unit that it was written in."""

    low: float
    high: float
    dimension: str = BARE
    unit: float = 1.0
    open: bool = False  # the finite end of 大于7 is not part of it

    def measured_like(self, other: Quantity) -> Quantity | None:
        """This in the other's dimension: a bare number takes the other's unit. None if they cannot be compared."""
        if self.dimension == other.dimension:
            return self
        if self.dimension == BARE:
            return replace(self, low=_round(self.low * other.unit), high=_round(self.high * other.unit))
        loose = {self.dimension, other.dimension}
        return self if loose in ({"angle", "temperature"}, {"grade", BARE}, {"pieces", BARE}) else None

    def overlaps(self, other: Quantity) -> bool:
        if self.open or other.open:
            return self.low < other.high and other.low < self.high
        return self.low <= other.high and other.low <= self.high

    def covers(self, other: Quantity) -> bool:
        edge = (self.low == other.low != -inf) or (self.high == other.high != inf)
        return self.low <= other.low and other.high <= self.high and not (edge and self.open and not other.open)

    def admits(self, stored: Quantity) -> bool | None:
        """Whether a stored quantity meets this condition. None where it may or may not, or is of another kind."""
        asked = self.measured_like(stored)
        if asked is None:
            return None
        if not asked.overlaps(stored):
            return False
        return True if asked.covers(stored) or (stored.covers(asked) and stored.high - stored.low < inf) else None


def is_span_of_time(predicate: str) -> bool:
    return any(word in predicate for word in _WORDS["span"])


def find_quantities(folded: str) -> Iterator[tuple[int, int]]:
    for match in _QUANTITY.finditer(folded):
        if match[0] not in _WORDS["article"]:
            yield match.span()


@lru_cache(maxsize=1 << 17)
def parse_quantity(text: str, predicate: str = "") -> Quantity | None:
    """The one quantity that a value states. The predicate may give its unit, as in 海拔（米）."""
    text = _ISO_DATE.sub(r"\1年\3月\4日", _BRACKETS.sub("", fold(text))).rstrip("。.")
    matches = [match for match in _QUANTITY.finditer(text) if match["low"].isascii() or match[0] == text]
    if len(matches) != 1:
        return None
    (match,) = matches
    lead, tail = text[: match.start()], text[match.end() :]
    if len(lead + tail) > LONGEST_REMARK or re.search("[a-z不非无未]", lead) or re.search(r"\d", tail):
        return None
    predicate = fold(predicate)
    stated = next((unit for unit in _BRACKETS.findall(predicate) if unit), "")
    if (
        stated
        and not tail
        and not (match["low_unit"] or match["high_unit"])
        and (fuller := parse_quantity(text + stated))
    ):
        return fuller
    return _interval(match, tail, is_span_of_time(predicate) or any(word in predicate for word in _WORDS["age"]))


def _interval(match: re.Match[str], unknown_unit: str, duration: bool) -> Quantity | None:
    last = "high" if match["high"] else "low"
    ends: list[float] = []
    dimensions, size = set(), 1.0
    for side in dict.fromkeys(["low", last]):
        unit = match[f"{side}_unit"] or match[f"{last}_unit"]
        dimension, size = _UNITS[unit] if unit else (unknown_unit, 1.0)
        number = _number(match[side])
        power = match[f"{side}_power"]
        # 2-3万 shares its 万; 8000-1万 does not.
        if not power and not match[f"{side}_unit"] and number <= 100 * _number(match[last]):
            power = match[f"{last}_power"]
        for char in power or "":
            number *= _POWERS[char]
        number *= -1 if match[f"{side}_minus"] else 1
        ago = "距今" in match[0] or match["after"] == "前"
        if unit == "年" and number.is_integer() and abs(number) <= LAST_YEAR and not (duration or ago or power):
            month, day = int(match[f"{side}_month"] or 0), int(match[f"{side}_day"] or 0)
            first = number + (month * 32 + day) / 420
            dimension, ends = DATE, [*ends, first, first + (0 if day else 31 if month else 419) / 420]
        else:
            ends.append(number * size)
        dimensions.add(dimension)
    if dimensions == {DATE, TIME}:  # 2000-5000年
        return _interval(match, unknown_unit, duration=True)
    if len(dimensions) > 1 or not all(map(isfinite, ends)):
        return None
    low, high, (dimension,) = _round(min(ends)), _round(max(ends)), dimensions
    roles = {_ROLES.get((match[side], side == "after"), "").partition("_")[0] for side in ("before", "after")}
    # Earlier is a smaller year but a larger age.
    earlier, later = ("above", "below") if dimension == TIME else ("below", "above")
    roles = {{"earlier": earlier, "later": later}.get(role, role) for role in roles}
    if roles & {"above", "from"}:
        return Quantity(high if "above" in roles else low, inf, dimension, size, "above" in roles)
    if roles & {"below", "upto"}:
        return Quantity(-inf, low if "below" in roles else high, dimension, size, "below" in roles)
    return Quantity(low, high, dimension, size)


def _number(text: str) -> float:
    if text[0].isascii():
        return float(re.sub(r"[×x*]10\^?", "e", text.replace(",", "")))
    if text == "半":
        return 0.5
    whole, _, decimals = text.partition("点")
    total = section = digit = 0.0
    for char in whole:
        if char in _DIGITS:
            digit = digit * 10 + _DIGITS[char]
        elif char == "万":
            total, section, digit = (total + section + digit) * 1e4, 0, 0
        else:
            section, digit = section + (digit or 1) * _POWERS[char], 0
    if len(whole) > 2 and whole[-2] in "百千万":  # 三千五
        digit *= _POWERS[whole[-2]] / 10
    return total + section + digit + sum(_DIGITS[char] / 10**place for place, char in enumerate(decimals, 1))


def _round(number: float) -> float:
    """So that 2.5亿年 equals 250 Ma."""
    return float(f"{number:.12g}")
