"""One question, from text to reply."""

from collections.abc import Awaitable, Callable
from functools import lru_cache, partial
from pathlib import Path

from geoqa.core import limits
from geoqa.core.errors import StoreUnavailableError
from geoqa.core.stages import lap
from geoqa.core.text import check_question, fold
from geoqa.kg.graph import Graph, StaleCatalogError
from geoqa.kg.store import Store
from geoqa.qa import dialogue
from geoqa.qa.beam import Found
from geoqa.qa.dialogue import Context
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.passages import leaves_open
from geoqa.qa.reader import Reader
from geoqa.qa.reading import Outcome, Tools
from geoqa.qa.reply import Reply, compose
from geoqa.qa.wording import say

ATTEMPTS = 4  # a question is answered again if an upload lands while it runs


class Answerer:
    def __init__(self, store: Store, model_dir: Path | None = None) -> None:
        self.reader = Reader(model_dir)
        self._store = store
        self._knowledge = store.on_catalog = lru_cache(maxsize=2)(Knowledge)

    async def ask(self, question: str, context: Context | None = None) -> Reply:
        check_question(question)
        return await self.on_current_graph(partial(self._answer, question, context))

    def knowledge(self, graph: Graph) -> Knowledge:
        return self._knowledge(graph.catalog)

    async def check_store(self) -> None:
        await self.on_current_graph(Graph.confirm)

    async def warm_up(self) -> None:
        """So that no user's question waits for the graph, a model or an index to load."""
        for name in self.knowledge(await self._store.graph()).examples[:1]:
            for question in say("probe:warm_up", name=name[:50]).split("|"):
                await self.ask(question)

    async def on_current_graph[T](self, action: Callable[[Graph], Awaitable[T]]) -> T:
        for _ in range(ATTEMPTS):
            try:
                return await action(await self._store.graph())
            except StaleCatalogError:
                continue
        raise StoreUnavailableError("The graph keeps changing. Ask again in a moment.")

    async def _answer(self, question: str, context: Context | None, graph: Graph) -> Reply:
        tools = self.reader.tools(graph, self.knowledge(graph))
        as_sent = self.reader.understand(question, {}, tools)
        found, outcome = await self._follow_up(as_sent, context, tools) or await self._run(as_sent, tools)
        await graph.confirm()  # a refusal, too, must come from the current graph
        lap("store")
        reply = compose(as_sent, found, outcome, dialogue.remember(found, outcome, context, tools.knowledge), tools)
        lap("wording")
        return reply

    async def _run(self, found: Found, tools: Tools) -> tuple[Found, Outcome]:
        """Where the operators find no fact, or doubt it, the graph's prose may still say it."""
        outcome = await found.reading.run(tools)
        for parse in filter(None, (found.parse, found.description)) if leaves_open(found, outcome) else ():
            if passage := self.reader.judge.best(parse, tools):
                return passage, await passage.reading.run(tools)
        return found, outcome

    async def _follow_up(self, as_sent: Found, context: Context | None, tools: Tools) -> tuple[Found, Outcome] | None:
        for rewrite in dialogue.rewrites(as_sent, context, tools.knowledge) if context else ():
            if 0 < len(fold(rewrite.text)) <= 2 * limits.QUESTION_CHARS:
                found = self.reader.understand(rewrite.text, rewrite.pinned, tools)
                if not rewrite.tentative:
                    return await self._run(found, tools)
                if found.weight >= rewrite.least and (outcome := await found.reading.run(tools)).status == "answered":
                    return found, outcome
        return None
