"""How the commands talk to a terminal."""

import getpass
import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING

import typer

from geoqa.core.errors import InvalidInputError
from geoqa.core.printable import blanked

if TYPE_CHECKING:
    from geoqa.kg.check import Finding
    from geoqa.kg.corrections import Changes
    from geoqa.kg.readers.report import Report
    from geoqa.kg.store import Listing

_NOTES_SHOWN = 10  # of each action


def show(output: Iterator[str] | Mapping[str, object] | list[object]) -> None:
    """Lines as text, anything else as JSON. Users' data cannot move the cursor or start a line of its own."""
    if not isinstance(output, Iterator):
        typer.echo(json.dumps(output, ensure_ascii=False))
        return
    for line in output:
        typer.echo(blanked(line))


def progress(stage: str, rows: int) -> None:
    typer.echo(f"{stage}: {rows:,} rows".ljust(30) + ("\r" if sys.stderr.isatty() else "\n"), nl=False, err=True)


def password(variable: str) -> str | None:
    """Never an argument, which other users of the machine could read."""
    if variable in os.environ or not sys.stdin.isatty():
        return os.environ.get(variable)
    return getpass.getpass("Neo4j password: ")


def write_file(path: Path | None, write: Callable[[IO[bytes]], None]) -> None:
    """Whole or not at all, so that a failed backup does not spoil the last one. None is standard output."""
    try:
        if path is not None and (path.is_file() or not path.exists()):
            with tempfile.TemporaryDirectory(dir=path.resolve().parent) as folder:
                with Path(folder, "draft").open("w+b") as draft:
                    write(draft)
                    draft.flush()
                    os.fsync(draft.fileno())
                Path(draft.name).replace(path.resolve())
            return
        with (
            tempfile.TemporaryFile() as spool,
            nullcontext(sys.stdout.buffer) if path is None else path.open("wb") as out,
        ):
            write(spool)
            spool.seek(0)
            shutil.copyfileobj(spool, out)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InvalidInputError(f"{path or 'The output'} cannot be written: {error.strerror}.") from error


def report_lines(report: Report) -> Iterator[str]:
    what = f"facts on {report.entities:,} entities" if report.kind == "source" else "terms"
    yield f"{report.kind} {report.name}: {report.added:,} {what}, {report.merged:,} merged, {report.skipped:,} skipped"
    for file in report.files:
        yield f"  {file.name}: {', '.join(filter(None, (file.format, file.encoding, file.layout)))}"
        yield from (f"    {inference}" for inference in file.inferred)
    yield "  first as read:"
    for item in report.first:
        cells = (item.get(key) for key in ("subject", "predicate", "object", "term", "type", "aliases"))
        yield "    " + " | ".join(
            "、".join(cell) if isinstance(cell, list) else str(cell)[:60] for cell in cells if cell
        )
    if report.relations:
        yield f"  relations: {', '.join(report.relations[:20])}{', …' if len(report.relations) > 20 else ''}"
    units = {file.name: file.unit for file in report.files}
    counts: Counter[str] = Counter()
    for note in report.notes:
        counts[note.action] += 1
        if counts[note.action] <= _NOTES_SHOWN:
            place = [note.file] * (len(units) > 1 and note.file in units) + [
                f"{units.get(note.file)} {note.line}"
            ] * bool(note.line)
            yield f"  {', '.join([note.action, *place])}: {note.reason}"
    if any(count > _NOTES_SHOWN for count in counts.values()):
        yield "  --json lists more lines."
    yield from (f"  {hint}" for hint in report.hints)
    if report.dry_run:
        yield "  This was a dry run: nothing was changed."
    elif report.replaced is not None:
        flag = " --dictionary" if report.kind == "dictionary" else ""
        yield f"  It replaced a version with {report.replaced:,}. To undo: geoqa restore{flag} {report.name}"


def listing_lines(sources: Sequence[Listing], dictionaries: Sequence[Listing]) -> Iterator[str]:
    for kind, unit, listings in ("source", "facts", sources), ("dictionary", "terms", dictionaries):
        for item in listings:
            flags = {
                "bundled, model-written": item.bundled,
                f"{item.withdrawn} withdrawn": item.withdrawn,
                "deleted": item.deleted,
                "restorable": item.restorable,
            }
            remarks = ", ".join(flag for flag, holds in flags.items() if holds)
            yield f"{kind:<10} {item.size:>9,} {unit}  {item.updated}  {item.name}" + (
                f"  ({remarks})" if remarks else ""
            )


def finding_lines(findings: Mapping[str, Sequence[Finding]]) -> Iterator[str]:
    for name, found in findings.items():
        yield from (f"{name}: {'error' if f.error else 'note'}: {f.kind}: {f.subject}: {f.detail}" for f in found)
        counts = Counter(finding.kind for finding in found)
        yield f"{name}: " + (", ".join(f"{count} × {kind}" for kind, count in counts.items()) or "nothing found")


def change_lines(changes: Changes) -> Iterator[str]:
    for verb, facts in ("withdrawn", changes.withdrawn), ("added", changes.added):
        yield from (f"{verb}: {fact.subject} | {fact.predicate} | {fact.object}  ({fact.source})" for fact in facts)
