"""Looking around the graph without a question: completions, examples, entities and their neighbours."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Annotated
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from geoqa.app.services import Services
from geoqa.core import limits
from geoqa.kg.graph import Graph
from geoqa.qa.completion import Completer, Completion
from geoqa.qa.examples import Example, examples
from geoqa.qa.knowledge import Knowledge
from geoqa.qa.neighbours import Neighbourhoods, Neighbours

NAMES = 200  # in one request to /entities


class Completions(BaseModel):
    completions: list[Completion]


class Examples(BaseModel):
    examples: list[Example]


class NamesBody(BaseModel):
    names: list[str] = Field(max_length=NAMES, examples=[["石英", "7"]])


class Types(BaseModel):
    types: dict[str, str]


def explore_routes(services: Services) -> APIRouter:
    router, answerer = APIRouter(tags=["explore"]), services.answerer
    completer, neighbourhoods = Completer(), Neighbourhoods()
    shown: WeakKeyDictionary[Knowledge, list[Example]] = WeakKeyDictionary()
    choosing = asyncio.Lock()

    async def current[T](look: Callable[[Graph, Knowledge], Awaitable[T]]) -> T:
        async def confirmed(graph: Graph) -> T:
            await graph.confirm()  # most of these run no query, which would show a replica its catalog to be old
            return await look(graph, answerer.knowledge(graph))

        return await answerer.on_current_graph(confirmed)

    @router.get("/complete", summary="Complete the name or predicate that a half-typed question ends in")
    async def complete(
        q: Annotated[str, Query(max_length=limits.QUESTION_CHARS, examples=["石英和萤"])],
    ) -> Completions:
        return Completions(completions=await current(lambda _, knowledge: completer.complete(q, knowledge)))

    @router.get("/examples", summary="List some questions that the loaded graph answers")
    async def list_examples() -> Examples:
        async def chosen(_: Graph, knowledge: Knowledge) -> list[Example]:
            async with choosing:
                if knowledge not in shown:
                    shown[knowledge] = await examples(answerer, knowledge)
                return shown[knowledge]

        return Examples(examples=await current(chosen))

    @router.get("/neighbours", summary="List an entity's relations")
    async def neighbours(name: Annotated[str, Query(max_length=limits.NAME_CHARS, examples=["石英"])]) -> Neighbours:
        return await current(lambda graph, knowledge: neighbourhoods.around(name, graph, knowledge))

    @router.post("/entities", summary="Tell which of some texts are entities, and their types")
    async def entities(body: NamesBody) -> Types:
        async def typed(_: Graph, knowledge: Knowledge) -> Types:
            return Types(types={name: knowledge.type_of(name) for name in body.names if knowledge.has(name)})

        return await current(typed)

    return router
