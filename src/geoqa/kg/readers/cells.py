"""The text of one cell: the cleaning that every name and value gets, and what can be told from it alone."""

import re
import unicodedata

from geoqa.core import limits
from geoqa.kg.readers.report import Log, shown

UNTYPED = "ENTITY"  # as an object_type: a relation, to an entity that has no type
TYPES = frozenset(
    {"GARE", "GEHE", "GEFF", "GENT", "GLOC", "GMET", "GSCI", "BENT", "BFUN", "BMET", "BPAL", "BBOT", "BINS", "RELA"}
)

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\xa0\ud800-\udfff\ufffe\uffff]")
_UNUSUAL = re.compile(_CONTROL.pattern[:-1] + "\u0300-\u036f]")
_ACCENTED = re.compile(".[\u0300-\u036f]+")
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_INVISIBLE = "\ufeff\u200b\u2060"
_FORMULA = re.compile("'*[=+\\-@＝＋－＠]")
_CHINESE = re.compile("[\u3400-\u9fff\U00020000-\U0003134f]")
_ALIAS_SEPARATORS = re.compile(r"[、，;；|\n]|, ")
_NUMBER = re.compile(r"[-+]?[\d,.]*\d")


def clean(text: str, line: int, log: Log) -> str:
    if len(text) > limits.CELL_CHARS:
        raise log.too_large(line, f"the cell {shown(text)} is longer than {limits.CELL_CHARS:,} characters")
    if _UNUSUAL.search(text):
        if _NOT_TEXT.search(text):
            raise log.refusal(line, f"{shown(text)} holds a character that is not text")
        text = _CONTROL.sub(" ", text.replace("\r\n", "\n").replace("\r", "\n"))
        # macOS stores é as two characters. NFC of the whole text would also respell rare Chinese ones.
        text = _ACCENTED.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)
    text = text.strip()
    while text and (text[0] in _INVISIBLE or text[-1] in _INVISIBLE):
        text = text.strip(_INVISIBLE).strip()
    return text


def type_name(text: str) -> str:
    """One of the 14 types in any letter case and width; a user's own type as it is."""
    plain = unicodedata.normalize("NFKC", text).upper().rstrip(".。")
    return plain if plain in TYPES else text


def escape_formula(text: str) -> str:
    """So that a spreadsheet does not run it."""
    return "'" + text if _FORMULA.match(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def split_aliases(cell: str) -> list[str]:
    """A list may trail off in 等."""
    aliases = [alias.strip() for alias in _ALIAS_SEPARATORS.split(cell)]
    if len(aliases) > 1 and len(aliases[-1]) > 2:
        aliases[-1] = aliases[-1].removesuffix("等")
    return [alias for alias in aliases if alias]


def is_chinese(text: str) -> bool:
    return _CHINESE.search(text) is not None


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None
