"""The written phrasings, and the split that keeps some of them, and some names, out of training."""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from random import Random
from typing import Literal
from zlib import crc32

from geoqa.core.text import read_table

Split = Literal["train", "dev", "test"]
_DATA = files("geoqa.training") / "data"
_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
BLANK = "{W}"
MARK = re.compile(r"\{([A-Z])\d?:([^{}]+)\}")


def split_of(text: str) -> Split:
    """By hash, so that adding a line moves no other."""
    bucket = crc32(text.encode()) % 100
    return "test" if bucket < 8 else "dev" if bucket < 12 else "train"


def choose(phrasing: str, rng: Random) -> str:
    """One of the texts that `(a|b|)` allows."""
    return _CHOICE.sub(lambda match: rng.choice(match[1].split("|")), phrasing)


@dataclass(frozen=True, eq=False)
class Concept:
    """One predicate: its spellings, and ways of asking for it without them."""

    names: list[str] = field(default_factory=list)
    verbs: list[str] = field(default_factory=list)
    asks: list[str] = field(default_factory=list)
    reverse: list[str] = field(default_factory=list)
    verify: list[str] = field(default_factory=list)
    hops: list[str] = field(default_factory=list)  # phrases that stand for the value: 给{E}命名的{C:人}
    more: list[str] = field(default_factory=list)
    less: list[str] = field(default_factory=list)
    earlier: list[str] = field(default_factory=list)
    later: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    near: list[str] = field(default_factory=list)  # predicates whose value would answer these questions too
    word: str = ""  # what fills {W} in a compound such as {W}时间
    pattern: Concept | None = None  # and the compound itself

    @property
    def spellings(self) -> list[str]:
        return self.names + self.verbs

    @property
    def adjectives(self) -> list[str]:
        return self.more + self.less + self.earlier + self.later

    def compound(self, word: str) -> Concept:
        lists = {
            key: [each.replace(BLANK, word) for each in texts]
            for key, texts in vars(self).items()
            if isinstance(texts, list)
        }
        return Concept(**lists, word=word, pattern=self)


@cache
def phrasings() -> dict[str, list[str]]:
    """Label -> its lines."""
    return {path.name.removesuffix(".txt"): _lines(path.read_text("utf-8")) for path in _files("phrasings")}


@cache
def concepts() -> dict[str, list[Concept]]:
    """File name -> its predicates."""
    return {
        path.name.removesuffix(".jsonl"): [Concept(**json.loads(line)) for line in _lines(path.read_text("utf-8"))]
        for path in _files("predicates")
    }


def written_concepts() -> list[Concept]:
    return [each for name, some in concepts().items() if name != "compounds" for each in some]


@cache
def concept_named(predicate: str) -> Concept | None:
    """The starter graph's predicate of this name."""
    return next(
        (each for each in concepts()["reserved"] + concepts()["geology"] if each.spellings[0] == predicate), None
    )


@dataclass(frozen=True, slots=True)
class CourseQuestion:
    """A question as a student would put it, with its slots marked in place: {E:石英}{P:硬度}是几."""

    marked: str
    label: str
    predicate: str  # what holds the answer; ~ before it if the answer is only within its text, ! if nothing does
    key: str  # a string within the right answer

    @property
    def text(self) -> str:
        return MARK.sub(r"\2", self.marked)


@cache
def course_questions() -> list[CourseQuestion]:
    return [CourseQuestion(*line.split("\t")) for path in _files("course") for line in _lines(path.read_text("utf-8"))]


@cache
def quiz_questions() -> list[tuple[str, str]]:
    """Course questions with no marks, which only the judge of passages trains on, and the key of each."""
    rows = (line.partition("\t") for path in _files("quiz") for line in _lines(path.read_text("utf-8")))
    return [(text, key) for text, _, key in rows]


@dataclass(frozen=True, slots=True)
class CardQuestion:
    """A question about a kind of entity, beside the predicates that a real table might give it."""

    card: str  # the header, by which cards are split
    text: str  # with {E} and {V}
    predicates: tuple[str, ...]
    right: tuple[str, ...]  # the best first


@cache
def card_questions() -> list[CardQuestion]:
    questions, header = [], ""
    for path in _files("cards"):
        for line in filter(None, path.read_text("utf-8").splitlines()):
            text, _, answers = line.partition("\t")
            if text.startswith("#"):
                header = line
            else:
                right = tuple(answers.split("|")) if answers != "-" else ()
                questions.append(CardQuestion(header, text, tuple(header.partition("\t")[2].split()), right))
    return questions


@cache
def politeness() -> list[str]:
    return _lines((_DATA / "politeness.txt").read_text("utf-8"))


@cache
def fillers(use: str) -> list[str]:
    return next(words for name, words in read_table("geoqa.training", "fillers.tsv") if name == use).split(" ")


def _files(folder: str) -> list[Traversable]:
    return sorted((_DATA / folder).iterdir(), key=lambda path: path.name)


def _lines(text: str) -> list[str]:
    return list(dict.fromkeys(line for line in text.splitlines() if line.strip()))
