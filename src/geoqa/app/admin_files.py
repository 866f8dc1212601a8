"""Files in and out of the admin routes."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated
from urllib.parse import quote

from fastapi import Query, UploadFile
from fastapi.responses import StreamingResponse

from geoqa.core.errors import StoreUnavailableError
from geoqa.kg.options import HELP, InputFile, ReadOptions, parse_pairs


def read_options(
    encoding: Annotated[str | None, Query(description=HELP["encoding"])] = None,
    delimiter: Annotated[str | None, Query(description=HELP["delimiter"])] = None,
    sheet: Annotated[str | None, Query(description=HELP["sheet"])] = None,
    layout: Annotated[str | None, Query(description=HELP["layout"])] = None,
    header: Annotated[bool | None, Query(description=HELP["header"])] = None,
    column: Annotated[list[str] | None, Query(description=HELP["column"])] = None,
    predicate: Annotated[list[str] | None, Query(description=HELP["predicate"])] = None,
    map_type: Annotated[list[str] | None, Query(description=HELP["map_type"])] = None,
    type: Annotated[str, Query(description=HELP["type"])] = "",
    skip_bad_rows: Annotated[bool, Query(description=HELP["skip_bad_rows"])] = False,
) -> ReadOptions:
    return ReadOptions(
        encoding=encoding or None,
        delimiter=delimiter or None,
        sheet=sheet or None,
        layout=layout or None,
        header=header,
        columns=parse_pairs(column, "column"),
        predicates=parse_pairs(predicate, "predicate"),
        types=parse_pairs(map_type, "map_type"),
        type=type,
        skip_bad_rows=skip_bad_rows,
    )


@contextmanager
def received(uploads: Sequence[UploadFile]) -> Iterator[list[InputFile]]:
    """The uploads as files that can be read twice. The client's file name is shown, never used as a path."""
    with _temporary_space(), tempfile.TemporaryDirectory(prefix="geoqa-") as folder:
        files = [InputFile(Path(folder, str(n)), upload.filename or "the file") for n, upload in enumerate(uploads)]
        for file, upload in zip(files, uploads, strict=True):
            with file.path.open("wb") as out:
                shutil.copyfileobj(upload.file, out)
        yield files


def download(write: Callable[[IO[bytes]], None], filename: str, media_type: str) -> StreamingResponse:
    """Written whole before the first byte is sent, so that a failure is an error and not half a file."""
    with _temporary_space():
        file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
        write(file)
        size = file.tell()
        file.seek(0)

    def blocks() -> Iterator[bytes]:
        with file:
            while block := file.read(1 << 20):
                yield block

    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(filename, safe='')}",
        "Content-Length": str(size),
    }
    return StreamingResponse(blocks(), media_type=media_type, headers=headers)


@contextmanager
def _temporary_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreUnavailableError(f"The temporary folder cannot be written: {error.strerror}.") from error
