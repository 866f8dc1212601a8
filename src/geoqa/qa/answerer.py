"""One question, from text to reply."""

from collections.abc import Awaitable, Callable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, StoreUnavailableError, TooLargeError
from geoqa.core.text import Folded, fold
from geoqa.intent import vectors
from geoqa.intent.classifier import Classifier
from geoqa.intent.labels import LABELS
from geoqa.intent.matcher import Matcher
from geoqa.kg.graph import Graph, StaleCatalogError
from geoqa.kg.store import Store
from geoqa.ner import tagger
from geoqa.qa import beam, dialogue
from geoqa.qa.dialogue import Context
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.parse import Parser
from geoqa.qa.predicates import PredicateChooser
from geoqa.qa.reading import Outcome, Reading, Refusal, Tools
from geoqa.qa.reply import Reply, compose
from geoqa.qa.suggestions import suggest

T = TypeVar("T")

ATTEMPTS = 4  # a question is answered again if an upload lands while it runs
MOST_READS = 60  # of the questions that a chain unfolds into


class Answerer:
    def __init__(self, store: Store, model_dir: Path | None = None) -> None:
        """`model_dir` may hold any of the three models; the shipped ones stand in for the rest."""
        if model_dir and not any(model_dir.glob("*.onnx")):
            raise InvalidInputError(f"GEOQA_MODEL_DIR={model_dir} holds no model. Give the --out folder of `geoqa train`.")

        def folder(name: str, shipped: Path) -> Path:
            return model_dir if model_dir and (model_dir / f"{name}.onnx").exists() else shipped

        classifier = Classifier(folder("intent", vectors.SHIPPED))
        if set(classifier.labels) != set(LABELS):
            raise InvalidInputError(f"The intent model in {model_dir} has classes of its own, so it cannot read questions.")
        self._parser = Parser(tagger.Tagger(folder("ner", tagger.SHIPPED)), classifier)
        self._matcher = Matcher(folder("predicates", vectors.SHIPPED))
        self._store = store
        self._knowledge = store.on_catalog = lru_cache(maxsize=2)(Knowledge)

    async def ask(self, question: str, context: Context | None = None) -> Reply:
        if len(question) > limits.QUESTION_CHARS:
            raise TooLargeError(f"The question has {len(question)} characters; the limit is {limits.QUESTION_CHARS}.")
        if not fold(question):
            raise InvalidInputError("The question is empty.")
        return await self._on_current_graph(partial(self._answer, question, context))

    async def check_store(self) -> None:
        await self._on_current_graph(Graph.confirm)

    async def warm_up(self) -> None:
        """So that the first question does not wait for the graph to load."""
        knowledge = self._knowledge((await self._store.graph()).catalog)
        for question in suggest(Refusal(), None, knowledge)[:1]:
            await self.ask(question[: limits.QUESTION_CHARS])

    async def _on_current_graph(self, action: Callable[[Graph], Awaitable[T]]) -> T:
        for _ in range(ATTEMPTS):
            try:
                return await action(await self._store.graph())
            except StaleCatalogError:
                continue
        raise StoreUnavailableError("The graph keeps changing. Ask again in a moment.")

    async def _answer(self, question: str, context: Context | None, graph: Graph) -> Reply:
        tools = self._tools(graph)
        as_sent = self._understand(question, {}, tools)
        found, outcome = await self._follow_up(as_sent, context, tools) or (as_sent, await as_sent.reading.run(tools))
        await graph.confirm()  # a refusal, too, must come from the current graph
        return compose(as_sent, found, outcome, dialogue.remember(found, outcome, context, tools.knowledge), tools)

    def _understand(self, question: str, pinned: Mapping[str, str], tools: Tools) -> beam.Found:
        return beam.search(self._parser.parse(Folded.of(question), tools.knowledge, pinned), tools)

    async def _follow_up(self, as_sent: beam.Found, context: Context | None, tools: Tools) -> tuple[beam.Found, Outcome] | None:
        for rewrite in dialogue.rewrites(as_sent, context, tools.knowledge) if context else ():
            if 0 < len(fold(rewrite.text)) <= 2 * limits.QUESTION_CHARS:
                found = self._understand(rewrite.text, rewrite.pinned, tools)
                outcome = await found.reading.run(tools)
                if outcome.status == "answered" or not rewrite.tentative:
                    return found, outcome
        return None

    def _tools(self, graph: Graph) -> Tools:
        knowledge = self._knowledge(graph.catalog)
        reads = iter(range(MOST_READS))

        def read(question: str, pinned: Mapping[str, str]) -> Reading:
            if next(reads, None) is None:
                graph.truncated = True
                return Refusal()
            return self._understand(question, pinned, tools).reading

        tools = Tools(graph, knowledge, PredicateChooser(self._matcher, knowledge), read)
        return tools
