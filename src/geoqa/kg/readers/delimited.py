"""CSV, TSV and their relatives, as rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from geoqa.core import limits
from geoqa.kg.readers.cells import unescape_formula
from geoqa.kg.readers.text import TextFile

Row = tuple[int, list[str]]  # the line on which it starts, and its cells, trimmed

_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", "，": "full-width commas", " ": "spaces"}
_SAMPLE_LINES = 300
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.IGNORECASE)


def read_rows(text: TextFile, delimiter: str) -> Iterator[Row]:
    """Rows with nothing in them are left out."""
    text.log.file.format = "tsv" if delimiter == "\t" else "csv"
    text.log.infer(f"cells are separated by {_NAMES.get(delimiter, repr(delimiter))}")
    quoted = delimiter != "\t" or _quotes_pair_up(text)
    start = 1
    try:
        for end, cells in _records(text, delimiter, quoted=quoted):
            if len(cells) > limits.COLUMNS and any(cells[limits.COLUMNS :]):
                raise text.log.too_large(start, f"a table has at most {limits.COLUMNS:,} columns")
            cells = list(map(str.strip, cells))
            if any(cells) and not (start == 1 and cells[0].startswith("sep=")):
                yield start, cells
            start = end + 1
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell is longer than {limits.CELL_CHARS:,} characters, or a quotation mark is never closed"
            raise text.log.too_large(start, cause) from None
        raise text.log.refusal(
            start, "a quotation mark is not closed where its cell ends. Inside a quoted cell, write it twice"
        ) from None


def _records(text: TextFile, delimiter: str, *, quoted: bool) -> Iterator[Row]:
    """Each with its last line. A script may have written a cell such as "岩心"样 with no thought of quoting."""
    latest = ""
    lines = (latest := line for line in text.lines())
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    end = 0
    while True:
        try:
            for cells in reader:
                yield (end := reader.line_num), cells
            return
        except csv.Error as error:
            if reader.line_num > end + 1 or "expected after" not in str(error):
                raise
            yield (end := reader.line_num), [_unquoted(cell.strip()) for cell in latest.split(delimiter)]


def _unquoted(cell: str) -> str:
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' and cell.count('"') == 2 else cell


def unescaped(rows: Iterable[Row]) -> Iterator[Row]:
    """Without the quote that an export puts before whatever could run as a formula."""
    for row in rows:
        yield (row[0], list(map(unescape_formula, row[1]))) if "'" in "".join(row[1]) else row


def check_rows(text: TextFile, delimiter: str, limit: int) -> None:
    """Refuses too many rows before time and memory are spent on them. A header does not count."""
    if not text.exceeds_lines(limit):
        return
    with text.path.open(encoding=text.encoding, errors="replace") as file:
        lines = iter(partial(file.readline, limits.LINE_CHARS), "")
        reader = csv.reader(lines, delimiter=delimiter)
        with suppress(csv.Error, UnicodeError):  # reading the table will say what is wrong
            if next(islice(filter(any, reader), limit + 1, None), None):
                raise text.log.too_large(reader.line_num, f"a table has at most {limit:,} rows. Split the file")


def find_delimiter(text: TextFile) -> str | None:
    """The one that splits the most lines into the same number of cells. None for a single column."""
    if text.log.options.delimiter:
        return text.log.options.delimiter
    sample = list(islice((line[: limits.CELL_CHARS] for line in text.lines() if line.strip()), _SAMPLE_LINES))
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        return hint[1]
    # Prose is full of the later ones, so they count only where no earlier one will do.
    for candidates in "\t,;|", "，", " ":
        fits = {delimiter: _fit(sample, delimiter) for delimiter in candidates}
        best = max(candidates, key=fits.__getitem__)
        if fits[best][0] > 0.75:
            return best
    return next((delimiter for delimiter in "\t," if any(delimiter in line for line in sample)), None)


def _fit(sample: Iterable[str], delimiter: str) -> tuple[float, bool, int]:
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        widths.update(len(cells) for cells in csv.reader(sample, delimiter=delimiter, skipinitialspace=True))
    rows = widths.total()
    del widths[0], widths[1]
    if not widths:
        return 0, False, 0
    width, agreeing = widths.most_common(1)[0]
    # Tabs are all but never content, so ragged rows do not count against them.
    return (widths.total() + (widths.total() if delimiter == "\t" else agreeing)) / rows, delimiter == "\t", width


def _quotes_pair_up(text: TextFile) -> bool:
    """A spreadsheet quotes cells in TSV as it does in CSV; scripts write quotation marks as they come."""
    try:
        for _ in islice(csv.reader(text.lines(), delimiter="\t", strict=True), limits.SOURCE_FACTS):
            pass
    except csv.Error:
        return False
    return True
