"""Importing files and folders by path: which of them go together, under what name, and as what."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from geoqa.kg.engine import Progress
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers.formats import peek
from geoqa.kg.readers.report import Note, Report, printable
from geoqa.kg.store import Store

# A file that is named is read whatever its name. Of a folder's files, only these are.
DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".ndjson", ".ttl", ".nt", ".cypher", ".scel")
_ABOUT_THE_DATA = ("readme", "license", "licence", "requirements")


@dataclass
class Batch:
    """Files that load together."""

    files: list[Path] = field(default_factory=list)
    left_out: list[Note] = field(default_factory=list)

    def add(self, path: Path) -> None:
        if not path.is_dir():
            self.files.append(path)
            return
        for entry in sorted(path.iterdir()):
            name = entry.name.lower()
            if name.startswith((".", "~$", "__pycache__")):  # nobody put these there
                continue
            if entry.is_dir():
                self._leave(entry, "is a folder inside the folder")
            elif name.startswith(_ABOUT_THE_DATA) or not name.endswith(DATA_SUFFIXES):
                self._leave(entry, "is not data, by its name")
            else:
                self.files.append(entry)

    def _leave(self, path: Path, why: str) -> None:
        name = printable(path.name)
        self.left_out.append(Note(name, 0, "skipped", f"{name} {why}. To read it, name it in the command"))


def together(paths: Sequence[Path]) -> Batch:
    batch = Batch()
    for path in paths:
        batch.add(path)
    return batch


def batches(paths: Sequence[Path], name: str | None, options: ReadOptions) -> dict[str, Batch]:
    """Without a name, each file or folder loads under its own. Nodes and edges only make sense together."""
    if name is not None:
        return {name: together(paths)}
    if len(paths) > 1 and any(peek(path, options) in ("neo4j-admin", "edges") for path in paths):
        return {paths[0].resolve().parent.name: together(paths)}
    named: dict[str, Batch] = {}
    for path in paths:
        named.setdefault(path.resolve().name if path.is_dir() else path.stem.strip(), Batch()).add(path)
    return named


def import_batch(
    store: Store, name: str, batch: Batch, options: ReadOptions, *, dictionary: bool, dry_run: bool, progress: Progress
) -> Report:
    """Files that can only be term lists load as a dictionary, asked or not."""
    terms = dictionary or all(peek(file, options) == "terms" for file in batch.files)
    put = store.put_dictionary if terms else store.put_source
    report = put(name, batch.files, options, dry_run=dry_run, progress=progress)
    return replace(report, notes=[*batch.left_out, *report.notes])
