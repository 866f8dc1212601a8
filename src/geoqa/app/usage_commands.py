"""`geoqa questions` and `geoqa train corrections`. They work while a server is running on the same data folder."""

from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from geoqa.app import model_commands, terminal
from geoqa.app.data_commands import AsJson
from geoqa.core.errors import InvalidInputError, NotFoundError
from geoqa.usage.options import LISTED, MOST_LISTED, MOST_QUEUED, QUEUED, Strategy, View

if TYPE_CHECKING:
    from geoqa.app.settings import Settings
    from geoqa.training.corrections import Comparison
    from geoqa.usage.desk import Usage

Limit = Annotated[int, typer.Option(min=1, max=MOST_LISTED, help="At most this many.")]

questions = typer.Typer(help="What users asked: counts, gaps in the graph, and labels.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(questions, name="questions")


@questions.command("list")
def list_questions(
    view: Annotated[View, typer.Option(help="Which questions, in what order.")] = "hot",
    limit: Limit = LISTED,
    as_json: AsJson = False,
) -> None:
    """List the questions that the service was asked."""
    settings, usage = _open()
    rows = usage.log.listed(view, limit)
    lines = [
        f"{row.count:>7,} {row.flags:>5,}  {row.status or '-':<14}  {row.confidence or 0:>10.2f}  {row.question}"
        for row in rows
    ]
    shown = _table("  asked flags  status          confidence  question", lines, "No questions.")
    terminal.show({"questions": list(map(asdict, rows)), "recording": settings.keep_questions} if as_json else shown)


@questions.command()
def wanted(limit: Limit = LISTED, as_json: AsJson = False) -> None:
    """List the entities and facts that were asked for most and that the graph lacks."""
    import asyncio

    from geoqa.qa.answerer import Answerer
    from geoqa.usage.wanted import Wanted, most_wanted

    settings, usage = _open()

    async def find() -> Wanted:
        async with aclosing(settings.open_store()) as store:
            answerer = Answerer(store, settings.model_dir)
            return await most_wanted(usage.log, answerer, answerer.knowledge(await store.graph()), limit)

    found = asyncio.run(find())
    lines = [f"{each.count:>7,}  entity  {each.name}  ({each.example})" for each in found.entities]
    lines += [f"{each.count:>7,}  fact    {each.subject} | {each.predicate}  ({each.example})" for each in found.facts]
    terminal.show(asdict(found) if as_json else _table("  asked  kind    wanted", lines, "Nothing is wanted."))


@questions.command()
def queue(
    limit: Annotated[int, typer.Option(min=1, max=MOST_QUEUED, help="At most this many.")] = QUEUED,
    strategy: Annotated[Strategy, typer.Option(help="How to choose them.")] = "mixed",
    as_json: AsJson = False,
) -> None:
    """List the questions most worth labelling, and what the model takes them for."""
    import asyncio

    from geoqa.qa.knowledge import Knowledge
    from geoqa.usage.labels import choices
    from geoqa.usage.queue import Queued

    settings, usage = _open()

    async def choose() -> list[Queued]:
        async with aclosing(settings.open_store()) as store:
            graph = await store.graph()
            return usage.queue.next(graph, Knowledge(graph.catalog), limit, strategy)

    rows = asyncio.run(choose())
    lines = [f"{r.count:>7,} {r.flags:>5,}  {r.suggested:<12}  {r.confidence:>10.2f}  {r.question}" for r in rows]
    shown = _table("  asked flags  suggested     confidence  question", lines, "Nothing to label.")
    terminal.show({"labels": list(map(asdict, choices())), "questions": list(map(asdict, rows))} if as_json else shown)


@questions.command()
def classes() -> None:
    """List the labels that a question can be given."""
    from geoqa.usage.labels import choices

    terminal.show(f"{each.name:<13} {each.description}" for each in choices())


@questions.command()
def label(question: str, label: str) -> None:
    """Give a question one of the labels of `geoqa questions classes`."""
    correction = _open()[1].labels.put(question, label)
    typer.echo(f"Labelled {correction.question} as {correction.label}.")


@questions.command()
def unlabel(question: str) -> None:
    """Take a label back."""
    _open()[1].unlabel(question)
    typer.echo("The label is deleted.")


@questions.command()
def labels(out: Annotated[Path | None, typer.Option("--out", "-o", help="Default: standard output.")] = None) -> None:
    """Write the labels as a file for `geoqa train intent --train`."""
    from geoqa.usage.labels import training_file

    content = training_file(_open()[1].labels.listed())
    terminal.write_file(out, lambda file: file.writelines([content]))


@questions.command()
def flag(question: str) -> None:
    """Report that a question got a wrong answer."""
    from geoqa.usage.log import Flag
    from geoqa.usage.text import checked

    settings, usage = _open()
    if not settings.keep_questions:
        raise InvalidInputError("No flags are kept while GEOQA_KEEP_QUESTIONS is off.")
    usage.log.add([], [Flag(checked(question), usage.log.clock())])
    typer.echo("Flagged.")


@questions.command()
def dismiss(question: str) -> None:
    """Clear a question's flags."""
    _open()[1].dismiss(question)
    typer.echo("The flags are cleared.")


@questions.command()
def erase(
    question: Annotated[str | None, typer.Argument(help="Its count, its flags and its label go.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="All counts and flags go. Labels stay.")] = False,
) -> None:
    """Erase questions, for good."""
    if everything == (question is not None):
        raise InvalidInputError("Give one question, or --all.")
    if not _open()[1].erase(question).erased:
        raise NotFoundError(f"{question!r} is not among the questions.")
    typer.echo("All counts and flags are erased. Labels were kept." if everything else "Erased.")


@model_commands.train.command("corrections")
def train_corrections(
    out: model_commands.Out = Path("corrected-models"),
    epochs: model_commands.Epochs = None,
    seed: model_commands.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """The intent model, with the labels of `geoqa questions`. Then says whether it beats the served one."""
    from geoqa.training.corrections import train_and_compare

    settings, usage = _open()
    comparison = train_and_compare(usage.labels.listed(), settings.model_dir, out, epochs, seed)
    terminal.show(asdict(comparison) | {"out": str(out.resolve())} if as_json else _verdict(comparison, out))


def _verdict(comparison: Comparison, out: Path) -> Iterator[str]:
    yield f"{'accuracy on':<24} {'examples':>8} {'served':>7} {'new':>7}"
    for name, row in (
        ("corrections, trained on", comparison.trained_corrections),
        ("corrections, held out", comparison.held_out_corrections),
        ("generated, held out", comparison.held_out_generated),
    ):
        yield f"{name:<24} {row.examples:>8,} {row.served:>7.1%} {row.new:>7.1%}"
    if comparison.serve_new:
        yield f"Serve the new model: {comparison.reason}. Set GEOQA_MODEL_DIR={out.resolve()} and restart."
    else:
        yield f"Keep the served model. The new one is in {out}, but {comparison.reason}."


def _table(heading: str, lines: list[str], empty: str) -> Iterator[str]:
    return iter([heading, *lines] if lines else [empty])


def _open() -> tuple[Settings, Usage]:
    from geoqa.app.settings import Settings
    from geoqa.qa.reader import Reader
    from geoqa.usage.desk import Usage

    settings = Settings()
    return settings, Usage(settings.data_dir, settings.keep_questions_days, lambda: Reader(settings.model_dir))
