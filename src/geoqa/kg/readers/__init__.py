"""Files to facts and terms. The format is told from the content, never from the extension."""

from collections.abc import Sequence
from pathlib import Path

from geoqa.core import limits
from geoqa.core.errors import InvalidInputError, TooLargeError
from geoqa.kg.engine import Progress, no_progress
from geoqa.kg.model import Dictionary
from geoqa.kg.options import InputFile, ReadOptions
from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.dictionary_builder import DictionaryBuilder
from geoqa.kg.readers.formats import peek, read_facts, read_terms
from geoqa.kg.readers.neo4j_admin import AdminFiles
from geoqa.kg.readers.report import Log, Report, printable
from geoqa.kg.table import FactTable

Files = Path | Sequence[Path | InputFile]


def read_source(
    files: Files, options: ReadOptions | None = None, progress: Progress = no_progress
) -> tuple[FactTable, Report]:
    """The files together, as one source. `table.index(name)` gives its SourceIndex, with no store."""
    builder = Builder(Log(options or ReadOptions()), progress)
    admin_files = AdminFiles(builder)
    inputs = _inputs(files)
    if len(inputs) > 1:  # edges may need their nodes
        inputs.sort(key=lambda file: peek(file.path, builder.options) == "edges")
    for file in inputs:
        read_facts(file, builder, admin_files)
    admin_files.finish()
    return builder.finish()


def read_dictionary(
    name: str, files: Files, options: ReadOptions | None = None, progress: Progress = no_progress
) -> tuple[Dictionary, Report]:
    builder = DictionaryBuilder(Log(options or ReadOptions()), progress)
    for file in _inputs(files):
        read_terms(file, builder)
    return builder.finish(name)


def _inputs(files: Files) -> list[InputFile]:
    listed = [files] if isinstance(files, Path) else files
    inputs = [
        InputFile(file, printable(file.name)) if isinstance(file, Path) else InputFile(file.path, printable(file.name))
        for file in listed
    ]
    if not inputs:
        raise InvalidInputError("There is no file to read.")
    for file in inputs:
        if not file.path.is_file():  # a pipe could not be read twice
            raise InvalidInputError(f"{printable(str(file.path))} is not a file.")
    if sum(file.path.stat().st_size for file in inputs) > limits.UPLOAD_BYTES:
        raise TooLargeError(f"One load takes at most {limits.UPLOAD_BYTES:,} bytes. Split it into several sources.")
    return inputs
