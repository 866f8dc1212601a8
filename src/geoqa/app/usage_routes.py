"""Flags, and what admins learn from the questions."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from geoqa.app.admin import bearer
from geoqa.app.questions import parse
from geoqa.app.services import Services
from geoqa.core import limits
from geoqa.qa.reply import Reply
from geoqa.usage.desk import Erased, Usage
from geoqa.usage.labels import Choice, Correction, choices, training_file
from geoqa.usage.log import Counted
from geoqa.usage.options import LISTED, MOST_LISTED, MOST_QUEUED, QUEUED, Strategy, View
from geoqa.usage.queue import Queued
from geoqa.usage.recorder import Recorder
from geoqa.usage.wanted import Wanted, most_wanted

Record = Callable[[str, Reply], None]

Limit = Annotated[int, Query(ge=1, le=MOST_LISTED)]


class FlagBody(BaseModel):
    question: str = Field(examples=["石英的硬度是多少"], json_schema_extra={"maxLength": limits.QUESTION_CHARS})


class LabelBody(FlagBody):
    label: str = Field(examples=["End2Rel"], description="One of those that GET /admin/labels/queue lists")


class Erasure(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt parameter must not erase everything

    question: str | None = Field(None, description="Default: all counts and flags")


@dataclass(frozen=True)
class Flagged:
    flagged: bool  # false while questions are not kept


@dataclass(frozen=True)
class Questions:
    questions: list[Counted]
    recording: bool


@dataclass(frozen=True)
class Queue:
    labels: list[Choice]
    questions: list[Queued]


def mount_usage(app: FastAPI, services: Services) -> Record:
    """Returns what /ask calls with each question and its reply."""
    settings = services.settings
    usage = Usage(settings.data_dir, settings.keep_questions_days, lambda: services.answerer.reader)
    recorder = Recorder(usage.log, enabled=settings.keep_questions)

    def flush() -> None:
        """So that an admin sees, and can erase, what this worker was asked a moment ago."""
        recorder.flush()

    app.include_router(_flags(recorder))
    for router in _questions(usage, recorder, services), _labels(usage, services):
        app.include_router(router, prefix="/admin", dependencies=[Depends(bearer), Depends(flush)])
    return recorder.record


def _flags(recorder: Recorder) -> APIRouter:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with recorder.running():
            yield

    router = APIRouter(tags=["ask"], lifespan=lifespan)
    content = {"application/json": {"schema": FlagBody.model_json_schema()}}

    # The body is parsed as that of /ask is, whatever its content type.
    @router.post(
        "/flag",
        summary="Report that a question got a wrong answer",
        openapi_extra={"requestBody": {"required": True, "content": content}},
    )
    async def flag(request: Request) -> Flagged:
        recorder.flag(parse(FlagBody, await request.body()).question)
        return Flagged(recorder.enabled)

    return router


def _questions(usage: Usage, recorder: Recorder, services: Services) -> APIRouter:
    router, answerer = APIRouter(prefix="/questions", tags=["questions"]), services.answerer

    @router.get("", summary="List the questions that were asked")
    def list_questions(view: View = "hot", limit: Limit = LISTED) -> Questions:
        return Questions(usage.log.listed(view, limit), recorder.enabled)

    @router.delete("", summary="Erase one question everywhere, or all counts and flags")
    def erase_questions(erasure: Annotated[Erasure, Query()]) -> Erased:
        return usage.erase(erasure.question)

    @router.get("/wanted", summary="List the most wanted entities and facts that the graph lacks")
    async def list_wanted(limit: Limit = LISTED) -> Wanted:
        return await most_wanted(usage.log, answerer, answerer.knowledge(await services.store.graph()), limit)

    @router.delete("/flags", summary="Clear a question's flags")
    def dismiss_flags(question: str) -> dict[str, bool]:
        usage.dismiss(question)
        return {"dismissed": True}

    return router


def _labels(usage: Usage, services: Services) -> APIRouter:
    router = APIRouter(prefix="/labels", tags=["labels"])

    @router.get("/queue", summary="List the questions most worth labelling")
    async def label_queue(
        limit: Annotated[int, Query(ge=1, le=MOST_QUEUED)] = QUEUED, strategy: Strategy = "mixed"
    ) -> Queue:
        graph = await services.store.graph()
        job = partial(usage.queue.next, graph, services.answerer.knowledge(graph), limit, strategy)
        return Queue(choices(), await services.worker.run(job))

    @router.put("", summary="Label a question")
    def put_label(body: LabelBody) -> Correction:
        return usage.labels.put(body.question, body.label)

    @router.get("", summary="Download the labels as a training file", response_class=Response)
    def get_labels() -> Response:
        headers = {"Content-Disposition": 'attachment; filename="labels.tsv"'}
        return Response(training_file(usage.labels.listed()), 200, headers, "text/tab-separated-values")

    @router.delete("", summary="Take a label back")
    def delete_label(question: str) -> dict[str, bool]:
        usage.unlabel(question)
        return {"deleted": True}

    return router
