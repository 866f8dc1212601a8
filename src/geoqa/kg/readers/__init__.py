"""Files to facts and terms. The format is told from the content, never from the extension."""

from collections.abc import Sequence
from pathlib import Path

from geoqa.kg.engine import Progress, no_progress
from geoqa.kg.model import Dictionary
from geoqa.kg.readers.builder import Builder
from geoqa.kg.readers.delimited import find_delimiter, read_rows
from geoqa.kg.readers.dictionary import DictionaryBuilder, read_term_text
from geoqa.kg.readers.grid import read_grid
from geoqa.kg.readers.options import InputFile, ReadOptions
from geoqa.kg.readers.report import Log, Report
from geoqa.kg.readers.text import open_text
from geoqa.kg.table import FactTable

Files = Path | Sequence[Path | InputFile]


def _inputs(files: Files) -> list[InputFile]:
    return [
        f if isinstance(f, InputFile) else InputFile(f, f.name) for f in ([files] if isinstance(files, Path) else files)
    ]


def read_source(
    files: Files, options: ReadOptions | None = None, progress: Progress = no_progress
) -> tuple[FactTable, Report]:
    builder = Builder(Log(options or ReadOptions()), progress)
    for file in _inputs(files):
        builder.log.begin(file.name)
        text = open_text(file.path, builder.log)
        read_grid(read_rows(text, find_delimiter(text) or ","), builder, escaped=True)
    return builder.finish()


def read_dictionary(name: str, files: Files, options: ReadOptions | None = None) -> tuple[Dictionary, Report]:
    builder = DictionaryBuilder(Log(options or ReadOptions()))
    for file in _inputs(files):
        builder.log.begin(file.name)
        read_term_text(open_text(file.path, builder.log), builder)
    return builder.finish(name)
