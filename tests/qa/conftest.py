import asyncio
from pathlib import Path

import pytest

from geoqa.kg.store import open_store
from geoqa.qa.answerer import Answerer

GRAPH = Path(__file__).with_name("graph.csv")


def _asking(store):
    answerer = Answerer(store)
    with asyncio.Runner() as runner:
        yield lambda question, context=None: runner.run(answerer.ask(question, context))
        runner.run(store.aclose())


@pytest.fixture(scope="session")
def ask(tmp_path_factory):
    """Asks a small graph that no model was trained on."""
    store = open_store(tmp_path_factory.mktemp("small"), starter=False)
    store.put_source("small", GRAPH)
    yield from _asking(store)


@pytest.fixture(scope="session")
def ask_starter(tmp_path_factory):
    yield from _asking(open_store(tmp_path_factory.mktemp("starter")))


@pytest.fixture
def ask_store(store):
    """Asks the `store` fixture, on each engine in turn."""
    yield from _asking(store)
