"""Excel workbooks, as rows of cells."""

import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from geoqa.core import limits
from geoqa.core.errors import GeoqaError
from geoqa.kg.readers.delimited import Row
from geoqa.kg.readers.number_format import displayed
from geoqa.kg.readers.report import Log, shown

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_BLOCK = 1 << 20
# Built-in date formats of Chinese Excel, which files do not spell out and openpyxl does not know.
_CHINESE_DATES = {
    **dict.fromkeys((27, 36, 50, 52, 57), 'yyyy"年"m"月"'),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), 'm"月"d"日"'),
    30: "m-d-yy",
    31: 'yyyy"年"m"月"d"日"',
    32: 'h"时"mm"分"',
    33: 'h"时"mm"分"ss"秒"',
}

warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read


def sheets(path: Path, log: Log) -> Iterator[Iterator[Row]]:
    """The visible sheets, or the one asked for. Each gets its own entry in the report."""
    from openpyxl import load_workbook

    name = log.files.pop().name
    with path.open("rb") as file:
        with _readable(log):
            _check_archive(file, log)
            workbook = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        wanted = log.options.sheet
        chosen = [s for s in workbook.worksheets if (s.title == wanted if wanted else s.sheet_state == "visible")]
        if wanted and not chosen:
            raise log.refusal(
                0, f"there is no sheet {shown(wanted)}, only {', '.join(map(shown, workbook.sheetnames))}"
            )
        for sheet in chosen:
            log.begin(f"{name} [{sheet.title}]" if len(workbook.sheetnames) > 1 else name).format = "xlsx"
            yield _rows(sheet, log)


def _check_archive(file: IO[bytes], log: Log) -> None:
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
            raise log.too_large(0, f"the file unpacks to more than {limits.UNPACKED_BYTES:,} bytes. Save it as CSV")
        if not any(member.startswith("xl/") for member in archive.namelist()):
            raise log.refusal(0, "this is a zip file but no xlsx workbook. Unpack it, or save it as xlsx or CSV")


def _rows(sheet: Any, log: Log) -> Iterator[Row]:
    with _readable(log):
        merged = _merged_down(sheet)
        carried: dict[int, tuple[int, str]] = {}  # column -> the last row of a merged cell, and its text
        sheet.reset_dimensions()  # writers often state them wrongly
        for line, row in enumerate(sheet.iter_rows(), 1):
            if line > limits.SOURCE_FACTS:
                raise log.too_large(line, f"a table has at most {limits.SOURCE_FACTS:,} rows")
            if any(cell.value is not None for cell in row[limits.COLUMNS :]):
                raise log.too_large(line, f"a table has at most {limits.COLUMNS:,} columns")
            cells = [_text(cell, line, log) for cell in row[: limits.COLUMNS]]
            if any(cells):
                for column, (last, text) in carried.items():
                    if line <= last and column < len(cells):
                        cells[column] = text
                carried |= {
                    column: (last, cells[column]) for column, last in merged.get(line, ()) if column < len(cells)
                }
                # A sheet has no short rows, only empty cells.
                yield line, cells + [""] * (8 - len(cells))


def _text(cell: Any, line: int, log: Log) -> str:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        log.note(line, "noted", f"the error {shown(str(value))} is read as an empty cell")
        return ""
    if isinstance(value, str):
        return value.replace("_x000D_", "").strip()  # how Excel writes the CR of a pasted line end
    if (code := _CHINESE_DATES.get(cell.style_array.numFmtId)) and isinstance(value, int | float):
        from openpyxl.utils.datetime import from_excel

        return displayed(from_excel(value, cell.parent.parent.epoch), code)
    return displayed(value, cell.number_format).strip()


def _merged_down(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """First row -> the column and last row of each cell merged downwards. openpyxl does not stream these."""
    from openpyxl.utils import column_index_from_string

    merged = defaultdict(list)
    with sheet._get_source() as xml:
        tail = b""
        while block := xml.read(_BLOCK):
            for column, first, last in _MERGED.findall(tail + block):
                merged[int(first)].append((column_index_from_string(column.decode()) - 1, int(last)))
            tail = block[-64:]
    return merged


@contextmanager
def _readable(log: Log) -> Iterator[None]:
    try:
        yield
    except GeoqaError:
        raise
    except Exception as error:  # a damaged workbook makes openpyxl raise nearly anything
        raise log.refusal(0, f"the workbook is damaged ({str(error)[:200]}). Open it and save it again") from None
