"""The commands that manage data. They share the store's writer lock, so they work while a server is running.

The store is imported inside each command, to keep `--help` instant.
"""

from contextlib import AbstractContextManager, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from geoqa.app import terminal
from geoqa.core.errors import InvalidInputError
from geoqa.kg.options import HELP, ReadOptions, parse_pairs

if TYPE_CHECKING:
    from geoqa.kg.engine import Progress
    from geoqa.kg.manifest import Kind
    from geoqa.kg.readers.report import Report
    from geoqa.kg.store import Store

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OfDictionary = Annotated[bool, typer.Option("--dictionary", help="A dictionary, not a source.")]
SubjectType = Annotated[str, typer.Option(help="The subject's type.")]
ObjectType = Annotated[str, typer.Option(help="The object's type, which makes the fact a relation.")]
Citation = Annotated[str, typer.Option(help="Where the fact comes from.")]


def register(app: typer.Typer) -> None:
    app.command("import")(import_files)
    app.command("export")(export)
    app.command("check")(check)
    app.command("list")(list_all)
    app.command("delete")(delete)
    app.command("restore")(restore)
    app.command("backup")(backup)
    facts = typer.Typer(help="Add, correct or withdraw one fact.", no_args_is_help=True)
    facts.command("add")(add_fact)
    facts.command("correct")(correct_fact)
    facts.command("withdraw")(withdraw_fact)
    facts.command("list")(list_facts)
    app.add_typer(facts, name="fact")


def import_files(
    files: Annotated[list[Path] | None, typer.Argument(help="Files, or folders of them.", metavar="FILE...")] = None,
    name: Annotated[
        str | None, typer.Option(help="Load all the files under this name. Default: each under its own.")
    ] = None,
    dictionary: Annotated[bool, typer.Option("--dictionary", help="The files are term lists.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help=HELP["dry_run"])] = False,
    starter: Annotated[bool, typer.Option("--starter", help="Bring back the bundled graph.")] = False,
    neo4j: Annotated[
        str | None,
        typer.Option(
            help="Read the graph at this Bolt URI. The password is asked for, or taken from GEOQA_IMPORT_PASSWORD.",
            metavar="URI",
        ),
    ] = None,
    user: Annotated[str, typer.Option(help="The user, for --neo4j.")] = "neo4j",
    database: Annotated[str, typer.Option(help="The database, for --neo4j.")] = "neo4j",
    encoding: Annotated[str | None, typer.Option(help=HELP["encoding"])] = None,
    delimiter: Annotated[str | None, typer.Option(help=HELP["delimiter"])] = None,
    sheet: Annotated[str | None, typer.Option(help=HELP["sheet"])] = None,
    layout: Annotated[str | None, typer.Option(help=HELP["layout"])] = None,
    header: Annotated[bool | None, typer.Option("--header/--no-header", help=HELP["header"])] = None,
    column: Annotated[list[str] | None, typer.Option(help=HELP["column"])] = None,
    predicate: Annotated[list[str] | None, typer.Option(help=HELP["predicate"])] = None,
    map_type: Annotated[list[str] | None, typer.Option(help=HELP["map_type"])] = None,
    default_type: Annotated[str, typer.Option("--type", help=HELP["type"])] = "",
    skip_bad_rows: Annotated[bool, typer.Option("--skip-bad-rows", help=HELP["skip_bad_rows"])] = False,
    as_json: AsJson = False,
) -> None:
    """Load sources or dictionaries. Each replaces the one of its name, whole or not at all."""
    if sum(map(bool, (files, starter, neo4j))) != 1:
        raise InvalidInputError("Give files to import, or --starter, or --neo4j URI.")
    options = ReadOptions(
        encoding=encoding,
        delimiter=delimiter,
        sheet=sheet,
        layout=layout,
        header=header,
        columns=parse_pairs(column, "--column"),
        predicates=parse_pairs(predicate, "--predicate"),
        types=parse_pairs(map_type, "--map-type"),
        type=default_type,
        skip_bad_rows=skip_bad_rows,
    )

    def show(report: Report) -> None:
        terminal.show(asdict(report) if as_json else terminal.report_lines(report))

    with _store() as store:
        if starter:
            show(store.put_starter(dry_run=dry_run))
        elif neo4j:
            from geoqa.kg.engine import Neo4jAddress
            from geoqa.kg.readers.neo4j_graph import read_neo4j

            address = Neo4jAddress(neo4j, user, terminal.password("GEOQA_IMPORT_PASSWORD"), database)
            with _announced(name or database) as progress:
                table, report = read_neo4j(address, options, progress)
                show(store.put_table(name or database, table, report, dry_run=dry_run, progress=progress))
        else:
            from geoqa.kg.batch import batches, import_batch

            for each, batch in batches(files or [], name, options).items():
                with _announced(each) as progress:
                    show(
                        import_batch(
                            store, each, batch, options, dictionary=dictionary, dry_run=dry_run, progress=progress
                        )
                    )


def export(
    names: Annotated[
        list[str] | None, typer.Argument(help="Default: every source, merged.", metavar="[NAME]...")
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Default: standard output.")] = None,
    file_format: Annotated[
        str | None, typer.Option("--format", help=HELP["format"] + " Default: by --out, or csv.")
    ] = None,
    dictionary: OfDictionary = False,
) -> None:
    """Write sources, or one dictionary, to a file that imports back the same."""
    from geoqa.kg.export import export_format, write_dictionary
    from geoqa.kg.table import merge_tables

    if dictionary and len(names or ()) != 1:
        raise InvalidInputError("Name one dictionary to export.")
    with _store() as store:
        if dictionary and names:
            terminal.write_file(out, partial(write_dictionary, store.dictionary(names[0])))
        else:
            chosen = export_format(file_format or (out.suffix[1:] if out else "") or "csv")
            terminal.write_file(out, partial(chosen.write, merge_tables(store.tables(names or None).values())))


def check(
    targets: Annotated[
        list[str] | None,
        typer.Argument(help="Loaded sources, or files. Default: every source.", metavar="[NAME|FILE]..."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Report what is probably wrong in a source. The exit status is 1 if there is an error."""
    from geoqa.kg.batch import together
    from geoqa.kg.check import check_source, check_table
    from geoqa.kg.readers import read_source

    with _store() as store:
        loaded = [listing.name for listing in store.listing("source")]
        if targets and not set(targets) <= set(loaded) and any(Path(target).exists() for target in targets):
            batch = together(list(map(Path, targets)))
            for note in batch.left_out:
                typer.echo(f"skipped: {note.reason}", err=True)
            table, _ = read_source(batch.files)
            findings = {targets[0] + (" …" if targets[1:] else ""): check_table(table, store.tables().values())}
        else:
            findings = {name: check_source(store, name) for name in targets or loaded}
    if as_json:
        terminal.show([{"source": name, **asdict(finding)} for name, found in findings.items() for finding in found])
    else:
        terminal.show(terminal.finding_lines(findings))
    if any(finding.error for found in findings.values() for finding in found):
        raise typer.Exit(1)


def list_all(as_json: AsJson = False) -> None:
    """List the sources and dictionaries, and what can be restored."""
    with _store() as store:
        sources, dictionaries = store.listing("source", deleted=True), store.listing("dictionary", deleted=True)
    if as_json:
        terminal.show({"sources": list(map(asdict, sources)), "dictionaries": list(map(asdict, dictionaries))})
    else:
        terminal.show(terminal.listing_lines(sources, dictionaries))


def delete(
    name: str,
    dictionary: OfDictionary = False,
    purge: Annotated[bool, typer.Option("--purge", help=HELP["purge"])] = False,
) -> None:
    """Delete a source or a dictionary. `geoqa restore` brings it back."""
    with _store() as store:
        store.delete(_kind(dictionary), name, purge=purge)
    typer.echo(f"Deleted the {_kind(dictionary)} {name}.")


def restore(
    name: Annotated[str | None, typer.Argument(help="Swap this for the version that it displaced.")] = None,
    dictionary: OfDictionary = False,
    backup_file: Annotated[
        Path | None, typer.Option("--backup", help="Make the store hold what this backup holds.")
    ] = None,
) -> None:
    """Bring back the version that an import or a delete displaced, or a whole backup."""
    from geoqa.kg.backup import restore_backup

    if (name is None) == (backup_file is None):
        raise InvalidInputError("Give the name of a source or a dictionary, or --backup FILE.")
    with _store() as store:
        if backup_file is not None:
            with _announced("backup") as progress:
                restore_backup(store, backup_file, progress)
            terminal.show(terminal.listing_lines(store.listing("source"), store.listing("dictionary")))
        elif name is not None:
            store.restore(_kind(dictionary), name)
            typer.echo(f"Restored the {_kind(dictionary)} {name}.")


def backup(file: Path) -> None:
    """Save every source, dictionary and correction in one zip file, which restores into either store."""
    from geoqa.kg.backup import write_backup

    with _store() as store:
        terminal.write_file(file, partial(write_backup, store))
    typer.echo(f"Saved {file}. To restore it: geoqa restore --backup {file}")


def add_fact(
    subject: str,
    predicate: str,
    object: str,
    subject_type: SubjectType = "",
    object_type: ObjectType = "",
    citation: Citation = "",
) -> None:
    """Add a fact to the source `corrections`, or take its withdrawal back."""
    from geoqa.kg import corrections

    fact = corrections.NewFact(subject, predicate, object, subject_type, object_type, citation)
    with _store() as store:
        terminal.show(terminal.change_lines(corrections.add_fact(store, fact)))


def correct_fact(
    subject: str,
    predicate: str,
    object: str,
    old: Annotated[str | None, typer.Option(help="The object to replace; needed only if there are several.")] = None,
    subject_type: SubjectType = "",
    object_type: ObjectType = "",
    citation: Citation = "",
) -> None:
    """Withdraw what the graph says, and add this in its place."""
    from geoqa.kg import corrections

    fact = corrections.NewFact(subject, predicate, object, subject_type, object_type, citation)
    with _store() as store:
        terminal.show(terminal.change_lines(corrections.correct_fact(store, fact, old)))


def withdraw_fact(
    subject: str,
    predicate: str,
    object: str,
    source: Annotated[str | None, typer.Option(help="Default: every source that states it.")] = None,
) -> None:
    """Stop answering with a fact."""
    from geoqa.kg import corrections

    with _store() as store:
        terminal.show(terminal.change_lines(corrections.withdraw_fact(store, (subject, predicate, object), source)))


def list_facts(as_json: AsJson = False) -> None:
    """List the facts that were added or withdrawn one at a time."""
    from geoqa.kg import corrections

    with _store() as store:
        changes = corrections.list_changes(store)
    terminal.show(asdict(changes) if as_json else terminal.change_lines(changes))


def _store() -> closing[Store]:
    from geoqa.app.settings import Settings

    return closing(Settings().open_store())


def _announced(name: str) -> AbstractContextManager[Progress]:
    from geoqa.app.settings import Settings
    from geoqa.kg.loads import announced

    return announced(Settings().data_dir, name, terminal.progress)


def _kind(dictionary: bool) -> Kind:
    return "dictionary" if dictionary else "source"
