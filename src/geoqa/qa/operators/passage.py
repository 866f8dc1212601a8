"""An answer that stands in one sentence of the graph."""

from dataclasses import dataclass

from geoqa.qa.reading import Outcome, Reading, Tools
from geoqa.qa.wording import say, statements


@dataclass(frozen=True)
class Passage(Reading):
    text: str = ""
    described: bool = False  # the answer is the entity that the sentence is about, not the sentence

    async def run(self, tools: Tools) -> Outcome:
        fetched = await tools.graph.outgoing(self.subjects, self.predicates)
        facts = [fact for fact in fetched if fact.object == self.text]
        if self.described:
            text = say("described", name=self.subjects[0]) + statements(facts)
            return Outcome("answered", text, self.subjects, facts)
        return Outcome("answered", statements(facts), [self.text], facts)
