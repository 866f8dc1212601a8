"""The results of one generation's latest look-ups. A generation never changes, so none of them can go stale."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from geoqa.kg.model import Fact, Query

_BYTES = 32 << 20
_RESULT_BYTES, _NAME_BYTES, _FACT_BYTES = 1000, 100, 400  # roughly, besides the text of objects and citations


@dataclass(frozen=True, slots=True)
class Result:
    facts: Sequence[Fact]
    queries: Sequence[Query]
    truncated: bool


class Memo:
    """Forgets the least recently used."""

    def __init__(self) -> None:
        self._results: dict[Hashable, tuple[Result, int]] = {}
        self._bytes = 0

    def get(self, key: Hashable) -> Result | None:
        if (entry := self._results.pop(key, None)) is None:
            return None
        self._results[key] = entry
        return entry[0]

    def put(self, key: Hashable, result: Result, names: int) -> None:
        """`names` is how many the key holds."""
        size = _RESULT_BYTES + names * _NAME_BYTES
        size += sum(_FACT_BYTES + 2 * (len(fact.object) + len(fact.citation)) for fact in result.facts)
        if size > _BYTES // 2 or key in self._results:
            return
        self._results[key] = result, size
        self._bytes += size
        while self._bytes > _BYTES:
            self._bytes -= self._results.pop(next(iter(self._results)))[1]
