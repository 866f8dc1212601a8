"""The command line. Each command imports what it needs, to keep `--help` instant."""

import gc
import logging
from pathlib import Path
from typing import Annotated

import typer

from geoqa.app import data_commands, extract_commands, model_commands, process, usage_commands
from geoqa.core.errors import GeoqaError
from geoqa.kg.options import HELP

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
    from geoqa.app import server

    server.serve(host, port, workers)


@app.command()
def ask(
    question: Annotated[str | None, typer.Argument(metavar="[QUESTION]")] = None,
    file: Annotated[
        Path | None, typer.Option(help="A question a line, as text or as the JSON that /ask takes; - is the input.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help=HELP["encoding"])] = None,
    as_json: data_commands.AsJson = False,
) -> None:
    """Answer one question, or a file of them. No server is needed."""
    if (question is None) == (file is None):
        raise typer.BadParameter("Give either a question or --file.")
    process.prepare(answering=True)
    from geoqa.app import ask_command

    if file is not None:
        ask_command.ask_file(file, encoding, as_json=as_json)
    elif question is not None:
        ask_command.ask_one(question, as_json=as_json)


data_commands.register(app)
extract_commands.register(app)
usage_commands.register(app)
model_commands.register(app)


def main() -> None:
    process.prepare()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("geoqa").setLevel(logging.INFO)
    try:
        app()
    except GeoqaError as error:
        typer.echo(f"Error: {error}", err=True)
        raise SystemExit(1) from None
    finally:
        gc.freeze()  # else Python walks every object once more on its way out
