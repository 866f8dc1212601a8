"""The command line. Each command imports what it needs, to keep `--help` instant."""

import logging
from typing import Annotated

import typer

from geoqa.app import data_commands, extract_commands, model_commands, terminal, usage_commands
from geoqa.core.errors import GeoqaError

app = typer.Typer(
    help="Answers Chinese geology questions from a knowledge graph.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 serves other machines too.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes; one for each core.")] = 1,
) -> None:
    """Run the HTTP service."""
    import uvicorn

    # No access log: it would cost a tenth of an answer's time.
    uvicorn.run("geoqa.app.api:create_app", factory=True, host=host, port=port, workers=workers, access_log=False)


@app.command()
def ask(question: str, as_json: data_commands.AsJson = False) -> None:
    """Answer one question. No server is needed."""
    import asyncio
    from dataclasses import asdict

    from geoqa.app.settings import Settings
    from geoqa.qa.answerer import Answerer
    from geoqa.qa.reply import Reply

    async def answer() -> Reply:
        settings = Settings()
        store = settings.open_store()
        try:
            return await Answerer(store, settings.model_dir).ask(question.encode(errors="replace").decode())
        finally:
            await store.aclose()

    reply = asyncio.run(answer())
    hints = [] if reply.status == "answered" else [f"  {each}" for each in reply.suggestions]
    terminal.show(asdict(reply) if as_json else iter([reply.answer, *hints]))


data_commands.register(app)
extract_commands.register(app)
usage_commands.register(app)
model_commands.register(app)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("geoqa").setLevel(logging.INFO)
    try:
        app()
    except GeoqaError as error:
        typer.echo(f"Error: {error}", err=True)
        raise SystemExit(1) from None
