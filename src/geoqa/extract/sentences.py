"""Lines of a document to sentences, each of which remembers where its characters came from."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

SENTENCE_CHARS = 200  # a longer one is read in pieces
_WRAPPED_CHARS = 24  # a shorter line was ended by its writer, not by the margin
_WIDEST_PAGE = 130
_STOPS = "。！？!?"
_BREAKS = (_STOPS, "；;", "，,", "、 ")  # where to cut, best first

# Markdown's marks, HTML's inline tags, citation marks such as [1], and invisible characters.
_MARKUP = re.compile(
    r"\*\*|__|`|!\[[^\[\]]{0,200}\]\([^()\s]{0,500}\)|\[(?=[^\[\]]{1,200}\]\([^()\s]{0,500}\))|\]\([^()\s]{0,500}\)"
    r"|</?(?:su[bp]|b|i|u|em|strong|br|p) ?/?>|(?<![A-Za-z])\[\d{1,2}(?:[-,，]\d{1,2})?\]"
    r"|[\x00-\x08\x0e-\x1f\u200b-\u200d\u2060\ufeff\ud800-\udfff\ufffe]"
)
_OPENING = re.compile(r"\s*(?:(?:#{1,6}|>|[-*+•]|\d{1,2}(?:\.\d{1,2}){0,3}\.?)\s+)?")
_HEADING = re.compile(r"\s*(#{1,6}|\d{1,2}(?:\.\d{1,2}){0,3})\s")
_ITEM = re.compile(r"\s|[#>|*•-]|[（(]?[\d一二三四五六七八九十]{1,2}[)）、]|\d{1,2}[.\d]*\s|[^，。：:]{1,8}[：:]")
# The number of a section or an item, which starts a paragraph even where a converter has dropped the line break.
_NUMBERING = re.compile(
    r"(?P<section>\d{1,2}(?:\.\d{1,2}){2,3}(?![\d.号])|\d\.\d{1,2}(?=[\u4e00-\u9fff])(?![米公千万亿吨克厘毫倍度级个年至到号]))\s*"
    r"|(?:[（(]?(?:\d{1,2}|[a-h]|[一二三四五六七八九十])[)）]、?|\d{1,2}、(?!\d)|[①-⑳])\s*"
)
_SENTENCE_END = re.compile(f"[{_STOPS[:3]}]+[”’]?(?![)）])|(?<=[\u4e00-\u9fff])\\.(?=\\s)")


@dataclass(frozen=True, slots=True)
class Line:
    text: str  # with its line end
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    origins: tuple[int, ...]
    opens: bool  # a paragraph
    page: int | None = None
    level: int = 0  # of the heading that it is, or begins with: 1 is the highest, and 0 is none


def lines_of(text: str) -> Iterator[Line]:
    return (Line(match[0]) for match in re.finditer(r"[^\r\n]*(?:\r\n?|\n|$)", text))


def sentences_of(lines: Iterable[Line]) -> Iterator[Sentence]:
    """Lines that a margin wrapped are joined. At most one unfinished sentence is held at a time."""
    held, offset, wrapped = _Unfinished(), 0, False
    for line in lines:
        body = line.text.rstrip()
        joins = wrapped and bool(body) and not _ITEM.match(body)
        if not joins:
            yield from held.take(final=True)
            held.level = _level(heading[1]) if (heading := _HEADING.match(body)) else 0
        for start, end in _without_markup(body, opening=not joins):
            for at in range(start, end, SENTENCE_CHARS):
                held.add(body[at : min(at + SENTENCE_CHARS, end)], offset + at, line.page)
                yield from held.take(final=False)
        wrapped = _WRAPPED_CHARS <= len(body) <= _WIDEST_PAGE and body[-1] not in f"{_STOPS}|" and body[0] != "#"
        offset += len(line.text)
    yield from held.take(final=True)


def _level(mark: str) -> int:
    """A numbered heading ranks below any of Markdown's."""
    return len(mark) if mark[0] == "#" else 7 + mark.count(".")


def _without_markup(body: str, *, opening: bool) -> Iterator[tuple[int, int]]:
    start = match.end() if opening and (match := _OPENING.match(body)) else 0
    for mark in _MARKUP.finditer(body, start):
        yield start, mark.start()
        start = mark.end()
    yield start, len(body)


class _Unfinished:
    def __init__(self) -> None:
        self._text, self._opens, self.level = "", True, 0
        self._places: list[tuple[int, int | None]] = []  # each character's offset and page

    def add(self, text: str, offset: int, page: int | None) -> None:
        self._text += text
        self._places += [(offset + n, page) for n in range(len(text))]

    def take(self, *, final: bool) -> Iterator[Sentence]:
        while end := self._cut(final):
            text, places = self._text[:end], self._places[:end]
            self._text, self._places = self._text[end:], self._places[end:]
            start = len(text) - len(text.lstrip())
            if number := _NUMBERING.match(text, start):
                start, self._opens = number.end(), True
                self.level = self.level or (_level(number["section"]) if number["section"] else 0)
            if stripped := text[start:].rstrip():
                origins = tuple(offset for offset, _ in places[start : start + len(stripped)])
                yield Sentence(stripped, origins, self._opens, places[start][1], self.level)
                self._opens, self.level = False, 0
        self._opens |= final

    def _cut(self, final: bool) -> int:
        head = self._text[:SENTENCE_CHARS]
        if match := _SENTENCE_END.search(head):
            return match.end()
        if len(self._text) <= SENTENCE_CHARS:
            return len(head) if final else 0
        cuts = (max(map(head.rfind, marks)) + 1 for marks in _BREAKS)
        return next((cut for cut in cuts if cut > SENTENCE_CHARS // 4), SENTENCE_CHARS)
