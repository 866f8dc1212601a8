"""POST /ask: its request, and its reply as JSON."""

from typing import Annotated

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from geoqa.app.usage_routes import Record
from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, TooLargeError
from geoqa.qa.answerer import Answerer
from geoqa.qa.dialogue import REMEMBERED, Context
from geoqa.qa.reply import Reply

_EXAMPLES = (
    "青藏高原的简介是什么",
    "青藏高原与火山机构存在什么关系",
    "细菌与浸出的知识推理是什么",
    "石英和萤石哪个硬",
    "地壳和地幔的分界面叫什么",
)

Fragment = Annotated[str, Field(max_length=limits.QUESTION_CHARS)]
Names = Annotated[list[Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARS)]], Field(max_length=REMEMBERED)]


class ContextBody(BaseModel):
    model_config = ConfigDict(extra="forbid")

    before: Fragment = ""
    after: Fragment = ""
    subjects: Names = []
    earlier: Names = []
    answers: Names = []
    choices: Names = []


class AskBody(BaseModel):
    question: str
    context: ContextBody | None = None


def mount_ask(app: FastAPI, answerer: Answerer, record: Record) -> None:
    schema = {
        "type": "object",
        "required": ["question"],
        "properties": {
            "question": {"type": "string", "minLength": 1, "maxLength": limits.QUESTION_CHARS},
            "context": {"type": ["object", "null"], "description": "The last reply's `context`, for a follow-up"},
        },
    }
    examples = {question: {"value": {"question": question}} for question in _EXAMPLES}

    # The body is read here, not by FastAPI, so that an oversized one is refused before it is all in memory.
    @app.post(
        "/ask",
        tags=["ask"],
        summary="Answer a question",
        response_model=Reply,
        responses={
            413: {"description": "Too long"},
            422: {"description": "Malformed"},
            503: {"description": "No database"},
        },
        openapi_extra={
            "requestBody": {"required": True, "content": {"application/json": {"schema": schema, "examples": examples}}}
        },
    )
    async def ask(request: Request) -> Response:
        try:
            body = AskBody.model_validate_json((await _read(request)).removeprefix(b"\xef\xbb\xbf"))
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        context = Context(**body.context.model_dump()) if body.context else None
        reply = await answerer.ask(body.question, context)
        record(body.question, reply)
        return Response(to_json(reply), media_type="application/json")


async def _read(request: Request) -> bytes:
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limits.ASK_BODY_BYTES:
                raise TooLargeError(f"The request has more than {limits.ASK_BODY_BYTES:,} bytes.")
    except ClientDisconnect:
        raise InvalidInputError("The request was cut short.") from None
    return body
