"""Text to candidate facts, and their review."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, File, Query, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from geoqa.app.admin import bearer
from geoqa.app.admin_files import received
from geoqa.app.services import Services, Worker
from geoqa.core import limits
from geoqa.extract import review
from geoqa.extract.candidates import CONFIDENCE, LARGEST_ID, LEAST_HELP, SUBJECT_HELP, Candidate
from geoqa.extract.documents import read_documents
from geoqa.extract.marks import marked
from geoqa.extract.pipeline import Pipeline
from geoqa.extract.queue import ReviewQueue
from geoqa.extract.sentences import Line, lines_of
from geoqa.kg.options import HELP

REQUEST_CHARS = 500_000
PAGE = 1_000
DOCUMENT_NAME_CHARS = 200

Id = Annotated[int, Field(ge=0, le=LARGEST_ID)]
Documents = Callable[[], Iterable[tuple[str, Iterable[Line]]]]


class TextBody(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = Field(min_length=1, examples=["青石沟组分布于鄂西，主要由白云岩组成。该组厚120～350米。"])
    subject: str | None = Field(None, max_length=limits.NAME_CHARS, description=SUBJECT_HELP, examples=["青石沟组"])
    min_confidence: float = Field(CONFIDENCE, ge=0, le=1, description=LEAST_HELP)


class DocumentBody(TextBody):
    document: str | None = Field(None, max_length=DOCUMENT_NAME_CHARS, description="The name that its facts cite")


class ChoiceBody(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: Id
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None
    object_type: str | None = Field(None, description="A type makes the fact a relation, and an empty one an attribute")


class AcceptBody(BaseModel):
    model_config = ConfigDict(extra="forbid")

    source: str = Field(examples=["reports"])
    candidates: list[ChoiceBody] = Field(min_length=1)


class RejectBody(BaseModel):
    model_config = ConfigDict(extra="forbid")

    ids: list[Id]


class Candidates(BaseModel):
    candidates: list[Candidate]


class Waiting(Candidates):
    total: int


class Rejected(BaseModel):
    rejected: int


def mount_extract(app: FastAPI, services: Services) -> None:
    router = APIRouter(tags=["extraction"])
    store, knowledge_of = services.store, services.answerer.knowledge
    pipeline, queue = Pipeline(services.settings.model_dir), ReviewQueue(services.settings.data_dir)
    reader, clerk = Worker(store), Worker(store)  # so that a long document holds up neither uploads nor review

    async def found(documents: Documents, subject: str | None, least: float) -> list[Candidate]:
        knowledge = knowledge_of(await store.graph())
        return await reader.run(
            lambda: [
                each
                for name, lines in documents()
                for each in pipeline.candidates(lines, knowledge, subject, name, least)
            ]
        )

    async def queued(candidates: Sequence[Candidate]) -> Candidates:
        return Candidates(candidates=await marked(await clerk.run(partial(queue.add, candidates)), store, knowledge_of))

    @router.post("/extract", summary="Find candidate facts in a text, and store nothing")
    async def extract_text(body: TextBody) -> Candidates:
        candidates = await found(lambda: [("", lines_of(body.text))], body.subject, body.min_confidence)
        return Candidates(candidates=await marked(candidates, store, knowledge_of))

    @router.post("/review", summary="Queue the candidate facts of a text")
    async def queue_text(body: DocumentBody) -> Candidates:
        name = (body.document or "").strip()
        return await queued(await found(lambda: [(name, lines_of(body.text))], body.subject, body.min_confidence))

    @router.post("/review/files", summary="Queue the candidate facts of text, Markdown, docx or PDF files")
    async def queue_files(
        file: Annotated[list[UploadFile], File(description="One file or several")],
        subject: Annotated[str | None, Query(max_length=limits.NAME_CHARS, description=SUBJECT_HELP)] = None,
        min_confidence: Annotated[float, Query(ge=0, le=1, description=LEAST_HELP)] = CONFIDENCE,
        encoding: Annotated[str | None, Query(description=HELP["encoding"])] = None,
    ) -> Candidates:
        def documents() -> list[tuple[str, list[Line]]]:
            with received(file) as files:
                return read_documents(files, encoding or None, REQUEST_CHARS)

        return await queued(await found(documents, subject, min_confidence))

    @router.get("/review", summary="List the candidates that wait, marked against the graph as it is now")
    async def list_waiting(
        limit: Annotated[int, Query(ge=0, le=PAGE)] = 100, offset: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0
    ) -> Waiting:
        total, candidates = await clerk.run(partial(queue.page, limit, offset))
        return Waiting(total=total, candidates=await marked(candidates, store, knowledge_of))

    @router.post("/review/accept", summary="Add candidates, edited or not, to a source")
    async def accept(body: AcceptBody) -> review.Accepted:
        choices = [review.Choice(**each.model_dump()) for each in body.candidates]
        knowledge = knowledge_of(await store.graph())
        return await services.worker.change(partial(review.accept, queue, store, knowledge, body.source, choices))

    @router.post("/review/reject", summary="Drop candidates from the queue")
    async def reject(body: RejectBody) -> Rejected:
        return Rejected(rejected=await clerk.run(partial(queue.reject, body.ids)))

    app.include_router(router, prefix="/admin", dependencies=[Depends(bearer)])
