"""A spreadsheet cell as the spreadsheet shows it: 7 under the format 000 is 007, and 0.5 under ?/? is 1/2."""

import calendar
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

_TOKEN = re.compile(
    r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|general|g/通用格式|am/pm|(?:[#0]+ +)?[#0?]+/[#\d?]+|'
    r"\.?[#0?][#0?,]*(?:\.[#0?]*)?,*(?:e[+-]0+)?|y+|m+|d+|h+|s+|.",
    re.IGNORECASE | re.DOTALL,
)
_SYSTEM_DATES = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}  # shown by the reader's locale
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def displayed(value: object, number_format: str | None) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    code = number_format or "General"
    if isinstance(value, int | float):
        return _number(value, code) if abs(value) < 1e100 else str(value)
    if isinstance(value, date | time):
        return _moment(value, _SYSTEM_DATES.get(code, code))
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if "s" in code.lower() else "")
    return str(value)


def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency sign, then a locale
        return token[2:-1].partition("-")[0]
    return (
        token.strip('"') if token[0] == '"' else token[1:] if token[0] == "\\" else "" if token[0] in "[_*" else token
    )


def _general(value: float) -> str:
    return (
        str(value)
        if isinstance(value, int)
        else format(Decimal(f"{value:.15g}"), "f" if 1e-9 <= abs(value) < 1e21 or not value else "E")
    )


def _number(value: float, code: str) -> str:
    sections = _sections(code)  # for positive numbers, negative ones and zero
    if any(token[:2] in ("[<", "[>", "[=") for section in sections for token in section):
        return _general(value)
    chosen = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
    tokens = sections[chosen]
    size = Decimal(_general(abs(value))) * 100 ** tokens.count("%")
    numeric = [token for token in tokens if token.lstrip(".")[:1] in ("#", "0", "?")]
    if len(numeric) > 1:  # digits spread among literals, as in 000-0000
        digits = f"{_rounded(size, 0):f}".zfill(sum(token.count("0") for token in numeric))
    parts = []
    for position in reversed(range(len(tokens))):
        token = tokens[position]
        if token.lower() in ("general", "g/通用格式", "@"):
            parts.append(_general(abs(value)))
        elif token not in numeric:
            parts.append(_literal(token))
        elif len(numeric) > 1:
            if any("." in token for token in numeric) or set(tokens) & {"\\.", '"."', "!"}:
                return _general(value)
            cut = max(len(digits) - len(token), 0) if any(t in numeric for t in tokens[:position]) else 0
            digits, part = digits[:cut], digits[cut:]
            parts.append(part)
        else:
            parts.append(_fraction(size, token) if "/" in token else _digits(size, token))
    return ("-" if value < 0 and chosen == 0 else "") + "".join(reversed(parts))


def _rounded(size: Decimal, places: int) -> Decimal:
    return size.quantize(Decimal(1).scaleb(-places), context=_ROUNDING)


def _digits(size: Decimal, pattern: str) -> str:
    mantissa, _, exponent = pattern.upper().partition("E")
    whole, _, fraction = mantissa.rstrip(",").partition(".")
    if exponent:
        digits, _, power = f"{float(size):.{len(fraction)}E}".partition("E")
        return f"{digits}E{int(power):+0{len(exponent)}}"
    size = _rounded(size.scaleb(-3 * (len(mantissa) - len(mantissa.rstrip(",")))), len(fraction))
    before, _, after = (f"{size:,f}" if "," in whole else f"{size:f}").partition(".")
    after = after.rstrip("0").ljust(fraction.count("0"), "0")
    return before.zfill(whole.count("0")) + ("." + after if after else "")


def _fraction(size: Decimal, pattern: str) -> str:
    above, _, below = pattern.partition("/")
    whole = int(size) if " " in above else 0
    rest = Fraction(size) - whole
    if below.isdecimal() and int(below):
        numerator, denominator = round(rest * int(below)), int(below)
    else:
        numerator, denominator = rest.limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    if numerator % denominator == 0:
        return str(whole + numerator // denominator)
    return f"{whole or ''} {numerator}/{denominator}".strip()


def _moment(value: date | time, code: str) -> str:
    if isinstance(value, time):
        value = datetime.combine(date(1900, 1, 1), value)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    tokens = _sections(code)[0]
    letters = [(position, token[0].lower()) for position, token in enumerate(tokens) if token[0].lower() in "ymdhs"]
    if not letters:
        return moment.isoformat(sep=" ").removesuffix(" 00:00:00")
    twelve = any(token.lower() == "am/pm" for token in tokens)
    fields = {"y": moment.year, "m": moment.month, "d": moment.day, "s": moment.second}
    fields["h"] = (moment.hour % 12 or 12) if twelve else moment.hour
    parts = [("PM" if moment.hour >= 12 else "AM") if t.lower() == "am/pm" else _literal(t) for t in tokens]
    for index, (position, letter) in enumerate(letters):
        width = len(tokens[position])
        neighbours = [other for _, other in letters[max(index - 1, 0) : index + 2]]
        if letter == "m" and (neighbours[0] == "h" or neighbours[-1] == "s"):
            parts[position] = f"{moment.minute:0{min(width, 2)}}"
        elif letter == "y":
            parts[position] = str(moment.year) if width > 2 else f"{moment.year % 100:02}"
        elif width > 2 and letter in "md":
            name = calendar.month_name[moment.month] if letter == "m" else calendar.day_name[moment.weekday()]
            parts[position] = name[:3] if width == 3 else name
        else:
            parts[position] = f"{fields[letter]:0{min(width, 2)}}"
    return "".join(parts)
