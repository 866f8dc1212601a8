"""The labelling queue: the questions whose labels would teach the intent model most."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from geoqa.kg.graph import Graph
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.parse import masked
from geoqa.qa.reader import Reader
from geoqa.usage.labels import CHOICES, Labels
from geoqa.usage.log import Counted, QuestionLog
from geoqa.usage.selection import STRATEGIES, Pool, sentence_vectors
from geoqa.usage.text import CLOSING, key_of

# The model reads this many unlabelled questions of each view, and this many of the latest labels.
POOL = {"flagged": 100, "unsure": 300, "hot": 200}
RECENT_LABELS = 300


@dataclass(frozen=True, slots=True)
class Queued:
    question: str
    count: int
    suggested: str
    confidence: float  # the model's probability for `suggested`
    flags: int


@dataclass(frozen=True, slots=True)
class _Read:
    pattern: str  # the question with its names masked, which is all that the model sees
    probabilities: list[float]


class LabelQueue:
    def __init__(self, log: QuestionLog, labels: Labels, reader: Callable[[], Reader]) -> None:
        self._log, self._labels, self._reader = log, labels, cache(reader)
        self._cache: tuple[Knowledge, Callable[[str], _Read]] | None = None

    def next(self, graph: Graph, knowledge: Knowledge, limit: int, strategy: str = "mixed") -> list[Queued]:
        """Flagged questions take up to half of the places: a model that is wrong and sure shows no doubt."""
        read = self._reading(graph, knowledge)
        labelled = [each.question for each in self._labels.listed()]
        patterns = [read(question).pattern for question in labelled[-RECENT_LABELS:]]
        # 石英的硬度 and 萤石的硬度 are one question to the model, so one label serves both.
        seen, rows = set(patterns), []
        for row in self._unlabelled(set(map(key_of, labelled))):
            if (pattern := read(row.question).pattern) not in seen:
                seen.add(pattern)
                rows.append(row)
        flagged = [row for row in rows if row.flags][: (limit + 1) // 2]
        rows = [row for row in rows if row not in flagged]
        if rows:
            pool = Pool(
                np.array([read(row.question).probabilities for row in rows], np.float32),
                sentence_vectors([read(row.question).pattern for row in rows]),
                sentence_vectors(patterns + [read(row.question).pattern for row in flagged]),
            )
            rows = [rows[index] for index in STRATEGIES[strategy](pool, limit - len(flagged))]
        return [_queued(row, read(row.question)) for row in flagged + rows]

    def forget(self) -> None:
        self._cache = None

    def _unlabelled(self, labelled: set[str]) -> list[Counted]:
        rows = []
        for view, size in POOL.items():
            listed = self._log.listed(view, size + len(labelled))
            rows += [row for row in listed if row.count and key_of(row.question) not in labelled][:size]
        return rows

    def _reading(self, graph: Graph, knowledge: Knowledge) -> Callable[[str], _Read]:
        """Remembered until the graph changes, since the queue is fetched again after every few labels."""
        reader = self._reader()

        @lru_cache(maxsize=2 * (sum(POOL.values()) + RECENT_LABELS))
        def read(question: str) -> _Read:
            parse = reader.understand(question, {}, reader.tools(graph, knowledge)).parse
            shares = [parse.labels[label] for label in CHOICES]
            total = sum(shares) or 1
            return _Read(masked(parse.text, parse.mentions).text.rstrip(CLOSING), [share / total for share in shares])

        kept = self._cache
        if kept is None or kept[0] is not knowledge:
            kept = self._cache = knowledge, read
        return kept[1]


def _queued(row: Counted, read: _Read) -> Queued:
    best = max(read.probabilities)
    return Queued(row.question, row.count, CHOICES[read.probabilities.index(best)], round(best, 3), row.flags)
