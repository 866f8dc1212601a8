"""The entities and facts that were asked for most, and that the graph still lacks."""

import asyncio
from dataclasses import dataclass

from geoqa.core.text import fold
from geoqa.qa.answerer import Answerer
from geoqa.qa.knowledge import Knowledge, bare
from geoqa.usage.log import Missing, QuestionLog

CANDIDATES = 2_000  # of each kind are held against the graph


@dataclass(frozen=True, slots=True)
class WantedEntity:
    name: str
    count: int
    example: str


@dataclass(frozen=True, slots=True)
class Wanted:
    entities: list[WantedEntity]
    facts: list[Missing]


async def most_wanted(log: QuestionLog, answerer: Answerer, knowledge: Knowledge, limit: int) -> Wanted:
    entities = [
        WantedEntity(gap.subject, gap.count, gap.example)
        for gap in await asyncio.to_thread(log.missing, facts=False, limit=CANDIDATES)
        if not knowledge.spelt(fold(gap.subject), "names", "aliased")
    ]
    facts: list[Missing] = []
    for gap in await asyncio.to_thread(log.missing, facts=True, limit=CANDIDATES):
        if len(facts) == limit:
            break
        # The fact may have come under another name (熔点 for 熔化温度), which only asking again can tell.
        if not _held(gap, knowledge) and (await answerer.ask(gap.example)).status != "answered":
            facts.append(gap)
        await asyncio.sleep(0)  # users' questions go first
    return Wanted(entities[:limit], facts)


def _held(gap: Missing, knowledge: Knowledge) -> bool:
    return bare(gap.predicate) in map(bare, knowledge.outgoing(gap.subject))
