"""A question as it is kept."""

import unicodedata

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, TooLargeError
from geoqa.core.text import fold

CLOSING = "?!.。"


def key_of(question: str) -> str:
    """Spellings that differ in case, width, script, spacing or a closing mark are one question."""
    folded = fold(question)
    return folded.rstrip(CLOSING) or folded


def one_line(text: str) -> str:
    """Without tabs, line ends and control codes, which would break a training file or move a terminal's cursor."""
    if not text.isprintable():
        text = "".join(" " if unicodedata.category(char)[0] in "CZ" else char for char in text)
    return text.strip()


def checked(question: str) -> str:
    if len(question) > limits.QUESTION_CHARS:
        raise TooLargeError(f"The question has {len(question)} characters; the limit is {limits.QUESTION_CHARS}.")
    if not fold(question):
        raise InvalidInputError("The question is empty.")
    return one_line(question)
