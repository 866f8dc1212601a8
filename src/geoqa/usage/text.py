"""A question as it is kept."""

from geoqa.core.printable import blanked
from geoqa.core.text import check_question, fold

CLOSING = "?!.。"


def key_of(question: str) -> str:
    """Spellings that differ in case, width, script, spacing or a closing mark are one question."""
    folded = fold(question)
    return folded.rstrip(CLOSING) or folded


def one_line(text: str) -> str:
    return blanked(text).strip()


def checked(question: str) -> str:
    check_question(question)
    return one_line(question)
