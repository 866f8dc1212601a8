"""`geoqa ask`: one question, or a file of them, with no server."""

import asyncio
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from pydantic_core import to_jsonable_python

from geoqa.app import terminal
from geoqa.app.questions import AskBody, Rejection, parse
from geoqa.app.settings import Settings
from geoqa.core import limits
from geoqa.core.errors import InvalidInputError
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers.report import Log, printable
from geoqa.kg.readers.text import open_text
from geoqa.qa.answerer import Answerer
from geoqa.qa.reply import Reply


def ask_one(question: str, *, as_json: bool) -> None:
    async def run() -> Reply:
        async with _answerer() as answerer:
            return await answerer.ask(question.encode(errors="replace").decode())

    reply = asyncio.run(run())
    hints = [] if reply.status == "answered" else [f"  {each}" for each in reply.suggestions]
    terminal.show(to_jsonable_python(reply) if as_json else iter([reply.answer, *hints]))


def ask_file(path: Path, encoding: str | None, *, as_json: bool) -> None:
    """Prints as it goes. A line that is no question gets a message in its place, and an error at the end."""
    log = Log(ReadOptions(encoding=encoding))
    log.begin("the input" if str(path) == "-" else printable(path.name))
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(_ask_lines(_copy(path, Path(folder, "questions")), log, as_json))


def _copy(path: Path, copy: Path) -> Path:
    """Finding the encoding reads a file twice, which a pipe does not allow."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as given, copy.open("wb") as out:
            shutil.copyfileobj(given, out)
    except OSError as error:
        raise InvalidInputError(f"{printable(str(path))} cannot be read: {error.strerror}.") from error
    return copy


async def _ask_lines(path: Path, log: Log, as_json: bool) -> None:
    file = open_text(path, log)
    if not sum(bool(line.strip()) for line in file.lines(limits.ASK_BODY_BYTES)):  # a bad byte is found before any work
        raise log.refusal(1, "it is empty, or has no questions")
    rejected, first = 0, ""
    async with _answerer() as answerer:
        for number, line in enumerate(file.lines(limits.ASK_BODY_BYTES), 1):
            if not line.strip():
                continue
            question, reply = await _ask_line(answerer, line.strip())
            if isinstance(reply, Rejection):
                rejected, first = rejected + 1, first or log.message(number, reply.detail.rstrip("."))
            if as_json:
                terminal.show({"line": number, "question": question, **to_jsonable_python(reply)})
            else:
                terminal.show(iter([question, f"  {reply.answer if isinstance(reply, Reply) else reply.detail}"]))
    if rejected:
        raise InvalidInputError(f"{first} Lines without a reply: {rejected:,}.")


async def _ask_line(answerer: Answerer, line: str) -> tuple[str, Reply | Rejection]:
    question = line
    try:
        body = parse(AskBody, line.encode()) if line.startswith("{") and line.endswith("}") else AskBody(question=line)
        question = body.question
        return question, await answerer.ask(question, body.remembered())
    except InvalidInputError as error:
        return question, Rejection(str(error))


@asynccontextmanager
async def _answerer() -> AsyncIterator[Answerer]:
    settings = Settings()
    async with aclosing(settings.open_store()) as store:
        yield Answerer(store, settings.model_dir)
