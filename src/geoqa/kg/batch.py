"""Importing files and folders by path: which of them go together, under what name, and as what."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from geoqa.kg.engine import Progress
from geoqa.kg.options import ReadOptions
from geoqa.kg.readers.formats import peek
from geoqa.kg.readers.report import Report
from geoqa.kg.store import Store


def expand(path: Path) -> list[Path]:
    """A folder's files, less hidden ones, Office's lock files and a README."""
    if not path.is_dir():
        return [path]
    return sorted(
        f for f in path.iterdir() if f.is_file() and not f.name.lower().startswith((".", "~$", "readme", "license"))
    )


def import_paths(
    store: Store,
    paths: Sequence[Path],
    name: str | None,
    options: ReadOptions,
    *,
    dictionaries: bool,
    dry_run: bool,
    progress: Progress,
) -> Iterator[Report]:
    """Files that can only be term lists load as dictionaries, asked or not."""
    for group_name, files in _groups(paths, name, options).items():
        if dictionaries or all(peek(file, options) == "terms" for file in files):
            yield store.put_dictionary(group_name, files, options, dry_run=dry_run)
        else:
            yield store.put_source(group_name, files, options, dry_run=dry_run, progress=progress)


def _groups(paths: Sequence[Path], name: str | None, options: ReadOptions) -> dict[str, list[Path]]:
    """Without a name, each file or folder loads under its own. neo4j-admin files only make sense together."""
    if name is not None:
        return {name: [file for path in paths for file in expand(path)]}
    if len(paths) > 1 and any(path.is_file() and peek(path, options) == "neo4j-admin" for path in paths):
        return {paths[0].resolve().parent.name: [file for path in paths for file in expand(path)]}
    groups: dict[str, list[Path]] = {}
    for path in paths:
        groups.setdefault(path.resolve().name if path.is_dir() else path.stem.strip(), []).extend(expand(path))
    return groups
