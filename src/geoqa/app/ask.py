"""POST /ask and POST /ask/batch."""

from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from geoqa.app.access import route_path
from geoqa.app.admission import Places, Turnstile
from geoqa.app.metrics import Metrics
from geoqa.app.problems import refusal
from geoqa.app.questions import AskBody, Rejection, parse
from geoqa.app.usage_routes import Record
from geoqa.core import limits, stages
from geoqa.core.errors import GeoqaError, InvalidInputError, TooLargeError
from geoqa.qa.answerer import Answerer
from geoqa.qa.reply import Reply

RUNNING_BATCHES = 4  # in one worker
RUNNING_QUESTIONS = 256  # in one worker; only a wait for the database lets a second begin

_EXAMPLES = (
    "青藏高原的简介是什么",
    "青藏高原与火山机构存在什么关系",
    "细菌与浸出的知识推理是什么",
    "石英和萤石哪个硬",
    "地壳和地幔的分界面叫什么",
)
_QUESTION = {"type": "string", "minLength": 1, "maxLength": limits.QUESTION_CHARS}
_REQUEST = {
    "type": "object",
    "required": ["question"],
    "properties": {
        "question": _QUESTION,
        "context": {"type": ["object", "null"], "description": "The last reply's `context`, for a follow-up"},
    },
}
_BATCH = {
    "type": "object",
    "required": ["questions"],
    "properties": {
        "questions": {
            "type": "array",
            "maxItems": limits.BATCH_QUESTIONS,
            "items": {"description": "A question as a string, or an object such as /ask takes"},
        }
    },
}


class BatchBody(BaseModel):
    questions: list[Any]  # each is checked in its turn, so that a bad one spoils no other


@dataclass(frozen=True)
class BatchReply:
    replies: list[Reply | Rejection]


class _Shortcut:
    """Calls one POST endpoint past FastAPI's router and solving of parameters, which would double a request's cost."""

    def __init__(self, app: ASGIApp, route: APIRoute) -> None:
        self._app = app
        self._route = route

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or route_path(scope) != self._route.path:
            await self._app(scope, receive, send)
            return
        scope["route"] = self._route
        try:
            response = await self._route.endpoint(Request(scope, receive))
        except (GeoqaError, HTTPException, ClientDisconnect) as error:
            response = refusal(error)
        await response(scope, receive, send)


def mount_ask(app: FastAPI, answerer: Answerer, record: Record, turnstile: Turnstile, metrics: Metrics) -> None:
    questions, batches = Places(RUNNING_QUESTIONS), Places(RUNNING_BATCHES)

    async def answer(body: AskBody, *, admitted: bool) -> bytes:
        with stages.Timer() as seconds:
            await turnstile.enter(admitted=admitted)
            stages.lap("queue")
            reply = await answerer.ask(body.question, body.remembered())
            record(body.question, reply)
            encoded = to_json(reply)
            stages.lap("reply")
        metrics.answered(reply, seconds)
        return encoded

    async def ask(request: Request) -> Response:
        body = parse(AskBody, await request.body())
        with questions.taken():
            return Response(await answer(body, admitted=False), media_type="application/json")

    async def ask_batch(request: Request) -> Response:
        """Replies come in the order of the questions. Each question takes its turn with other clients' questions."""
        items = parse(BatchBody, await request.body()).questions
        if len(items) > limits.BATCH_QUESTIONS:
            raise TooLargeError(f"The batch has {len(items):,} questions; the limit is {limits.BATCH_QUESTIONS:,}.")
        replies, size = [], 0
        with batches.taken():
            await turnstile.enter()
            for number, item in enumerate(items, 1):
                try:
                    body = parse(AskBody, {"question": item} if isinstance(item, str) else item)
                    replies.append(await answer(body, admitted=True))
                except InvalidInputError as error:
                    replies.append(to_json(Rejection(str(error))))
                if (size := size + len(replies[-1])) > limits.BATCH_REPLY_BYTES:
                    raise TooLargeError(
                        f"The replies pass {limits.BATCH_REPLY_BYTES:,} bytes at question {number}. Ask fewer."
                    )
                if number % 16 == 0 and await request.is_disconnected():
                    return Response(status_code=400)
        return Response(b'{"replies":[%b]}' % b",".join(replies), media_type="application/json")

    one_each = {question: {"question": question} for question in _EXAMPLES}
    for path, endpoint, summary, model, schema, examples in (
        ("/ask", ask, "Answer a question", Reply, _REQUEST, one_each),
        ("/ask/batch", ask_batch, "Answer many questions", BatchReply, _BATCH, {"batch": {"questions": _EXAMPLES}}),
    ):
        content = {"schema": schema, "examples": {name: {"value": value} for name, value in examples.items()}}
        app.router.add_api_route(
            path,
            endpoint,
            methods=["POST"],
            tags=["ask"],
            summary=summary,
            response_model=model,
            openapi_extra={"requestBody": {"required": True, "content": {"application/json": content}}},
        )
    (single,) = (route for route in app.routes if isinstance(route, APIRoute) and route.endpoint is ask)
    app.add_middleware(_Shortcut, single)
