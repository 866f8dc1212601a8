"""The models, put together: from a question to its best reading."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from geoqa.core.errors import InvalidInputError
from geoqa.core.stages import lap
from geoqa.core.text import Folded
from geoqa.intent import vectors
from geoqa.intent.classifier import Classifier
from geoqa.intent.labels import LABELS
from geoqa.intent.matcher import Matcher
from geoqa.kg.graph import Graph
from geoqa.ner import tagger
from geoqa.qa import beam
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.parse import Parser
from geoqa.qa.passages import PassageJudge
from geoqa.qa.predicates import PredicateChooser
from geoqa.qa.reading import Reading, Refusal, Tools

MOST_READS = 60  # of the questions that a chain unfolds into


class Reader:
    def __init__(self, model_dir: Path | None = None) -> None:
        """`model_dir` may hold any of the models; the shipped ones stand in for the rest."""
        if model_dir and not any(model_dir.glob("*.onnx")):
            raise InvalidInputError(
                f"{model_dir} holds no model. GEOQA_MODEL_DIR takes the --out folder of `geoqa train`."
            )
        self._model_dir = model_dir
        classifier = Classifier(self._folder("intent"))
        if set(classifier.labels) != set(LABELS):
            raise InvalidInputError(
                f"The intent model in {model_dir} has classes of its own, so it cannot read questions."
            )
        self._parser = Parser(tagger.Tagger(self._folder("ner", tagger.SHIPPED)), classifier)
        self._matcher = Matcher(self._folder("predicates"))

    @cached_property
    def judge(self) -> PassageJudge:
        return PassageJudge(self._folder("passages"))

    def understand(self, question: str, pinned: Mapping[str, str], tools: Tools) -> beam.Found:
        found = beam.search(self._parser.parse(Folded.of(question), tools.knowledge, pinned), tools)
        lap("search")
        return found

    def tools(self, graph: Graph, knowledge: Knowledge) -> Tools:
        reads = iter(range(MOST_READS))

        def read(question: str, pinned: Mapping[str, str]) -> Reading:
            if next(reads, None) is None:
                graph.truncated = True
                return Refusal()
            return self.understand(question, pinned, tools).reading

        tools = Tools(graph, knowledge, PredicateChooser(self._matcher, knowledge), read)
        return tools

    def _folder(self, name: str, shipped: Path = vectors.SHIPPED) -> Path:
        return self._model_dir if self._model_dir and (self._model_dir / f"{name}.onnx").exists() else shipped
