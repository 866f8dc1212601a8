"""`geoqa extract`, `geoqa review`, and training and measuring the extractor. They work while a server is running."""

import json
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import asdict
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from geoqa.app import model_commands, terminal
from geoqa.app.data_commands import AsJson
from geoqa.core.errors import InvalidInputError, NotFoundError
from geoqa.extract.candidates import CONFIDENCE, LARGEST_ID, LEAST_HELP, SUBJECT_HELP, Candidate
from geoqa.kg.options import HELP

if TYPE_CHECKING:
    from geoqa.extract.desk import Desk

Files = Annotated[list[Path], typer.Argument(help="Text, Markdown, docx or PDF.", metavar="FILE...")]
Subject = Annotated[str | None, typer.Option(help=f"{SUBJECT_HELP}.")]
Least = Annotated[float, typer.Option("--min-confidence", min=0, max=1, help=f"{LEAST_HELP}.")]
Encoding = Annotated[str | None, typer.Option(help=HELP["encoding"])]
Ids = Annotated[list[int], typer.Argument(min=0, max=LARGEST_ID, help="From `geoqa review list`.", metavar="ID...")]
Edit = Annotated[str | None, typer.Option(help="Accept it with this in place of what was extracted.")]

review = typer.Typer(help="Queue candidate facts, and accept or reject them.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.command("extract")(extract)
    app.add_typer(review, name="review")


def extract(
    files: Files,
    subject: Subject = None,
    least: Least = CONFIDENCE,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Find candidate facts in documents. Nothing is stored: `geoqa review add` queues them."""
    with _desk() as desk:
        _show(desk.marked(each for path in files for each in desk.found(path, subject, least, encoding)), as_json)


@review.command()
def add(
    files: Files,
    subject: Subject = None,
    least: Least = CONFIDENCE,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Queue the candidate facts of documents."""
    with _desk() as desk:
        found = (each for path in files for each in desk.found(path, subject, least, encoding))
        _show(desk.marked(desk.queue.add(found)), as_json)


@review.command("list")
def list_waiting(
    limit: Annotated[int, typer.Option(min=0, max=LARGEST_ID, help="At most this many.")] = 100,
    offset: Annotated[int, typer.Option(min=0, max=LARGEST_ID, help="Skip this many.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List the candidates that wait, each with its sentence, marked against the graph as it is now."""
    with _desk() as desk:
        total, page = desk.queue.page(limit, offset)
        candidates = list(desk.marked(page))
    if as_json:
        terminal.show({"total": total, "candidates": list(map(asdict, candidates))})
    else:
        terminal.show(_lines(candidates))
        typer.echo(f"{len(candidates):,} of {total:,} waiting.")


@review.command()
def accept(
    ids: Ids,
    source: Annotated[str, typer.Option(help="The source that gets the facts. It is made if it is new.")],
    subject: Edit = None,
    predicate: Edit = None,
    value: Annotated[str | None, typer.Option("--object", help="Likewise.")] = None,
    object_type: Annotated[str | None, typer.Option(help="A type makes a relation, and '' an attribute.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add candidates to a source, all or none. Each fact cites its sentence."""
    from geoqa.extract.review import Choice

    with _desk() as desk:
        done = desk.accept(source, [Choice(number, subject, predicate, value, object_type) for number in ids])
    summary = f"source {done.source}: {done.accepted:,} accepted, {done.added:,} new, {done.size:,} facts in all"
    terminal.show(asdict(done) if as_json else iter([summary]))


@review.command()
def reject(ids: Ids) -> None:
    """Drop candidates from the queue."""
    from geoqa.app.settings import Settings
    from geoqa.extract.queue import ReviewQueue

    if not (rejected := ReviewQueue(Settings().data_dir).reject(ids)):
        raise NotFoundError("No candidate waits under these ids.")
    typer.echo(f"{rejected:,} rejected.")


@model_commands.train.command("extract")
def train_extract(
    train: Annotated[
        list[Path] | None,
        typer.Option(
            "--train",
            exists=True,
            dir_okay=False,
            help="A .jsonl or .csv file of texts and their facts; or a document, to label from your graph. Repeatable.",
        ),
    ] = None,
    dev: model_commands.Dev = None,
    out: model_commands.Out = model_commands.MODELS,
    epochs: model_commands.Epochs = None,
    seed: model_commands.Seed = 0,
) -> None:
    """The model that finds facts in prose. With files, it goes on from the shipped one."""
    from geoqa.app.settings import Settings
    from geoqa.training import extract_recipes
    from geoqa.training.extract_corpora import LABELLED

    labelled = {path.suffix.lower() in LABELLED for path in train or ()}
    if len(labelled) > 1:
        raise InvalidInputError("Give either labelled files or documents, not both.")
    if not train:
        if dev:
            raise InvalidInputError("--dev goes with --train.")
        score = extract_recipes.shipped_extractor(out, epochs, seed)
    elif all(labelled):
        score = extract_recipes.from_labels(train, dev, out, epochs, seed)
    else:
        with closing(Settings().open_store()) as store:
            facts = (fact for table in store.tables().values() for fact in table.triples())
        score = extract_recipes.from_graph(train, facts, dev, out, epochs, seed)
    typer.echo(f"Best dev F1 {score:.4f}. The model is in {out}.")


@model_commands.evaluate.command("extract")
def eval_extract(
    model: model_commands.ModelDir = None,
    test: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Default: held-out paragraphs of the bundled prose."),
    ] = None,
    least: Least = CONFIDENCE,
    as_json: AsJson = False,
) -> None:
    """Precision, recall and F1 of extracted facts."""
    from geoqa.extract.infobox import SHIPPED, Infobox
    from geoqa.training.extract_corpora import read_passages
    from geoqa.training.extract_prose import Prose
    from geoqa.training.extract_scores import extraction_scores

    passages = read_passages(test) if test else Prose().held_out()
    scores = extraction_scores(Infobox.load(model or SHIPPED), passages, least)
    terminal.show(scores if as_json else (f"{name}: {round(value, 4)}" for name, value in scores.items()))


def _show(candidates: Iterable[Candidate], as_json: bool) -> None:
    """Neither form holds the candidates in memory. JSON is printed whole or not at all."""

    def write(out: IO[bytes]) -> None:
        out.write(b'{"candidates": [')
        for n, each in enumerate(candidates):
            out.write(b", " * bool(n) + json.dumps(asdict(each), ensure_ascii=False).encode())
        out.write(b"]}\n")

    if as_json:
        terminal.write_file(None, write)
    else:
        terminal.show(_lines(candidates))


def _lines(candidates: Iterable[Candidate]) -> Iterator[str]:
    cited = None
    for each in candidates:
        if each.citation != cited:
            yield (cited := each.citation)
        held = f"  (the graph has {'、'.join(each.existing)})" * (each.mark == "conflict")
        fact = f"{each.subject} | {each.predicate} | {each.object}"
        yield f"{each.id or '':>6}  {each.confidence:.2f}  {each.mark:<9}  {fact}{held}"
    if cited is None:
        yield "No candidates."


def _desk() -> AbstractContextManager[Desk]:
    from geoqa.app.settings import Settings
    from geoqa.extract.desk import open_desk

    settings = Settings()
    return open_desk(settings.open_store(), settings.data_dir, settings.model_dir)
