"""Text, Markdown, docx and PDF files, as lines. The kind of a file is told from its content."""

import logging
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from geoqa.core.errors import GeoqaError, TooLargeError
from geoqa.extract.sentences import Line, lines_of
from geoqa.kg.options import InputFile, ReadOptions
from geoqa.kg.readers.report import Log, printable
from geoqa.kg.readers.text import open_text

logger = logging.getLogger(__name__)

DOCX_XML_BYTES = 32 * 1024 * 1024  # a docx is parsed whole
DOCX_BYTES = 256 * 1024 * 1024  # unpacked, with its pictures
PDF_PAGES = 5_000
_SCANNED_CHARS = 20  # a scanned page often has a page number or a stamp as text
_HEADINGS = {"title": "# "} | {f"heading {n}": "#" * (n + 1) + " " for n in range(1, 6)}  # Word's, as Markdown's

_REFUSED = {
    b"\xd0\xcf\x11\xe0": "this is an old Office file, or one with a password. Save it as docx, without a password",
    b"{\\rtf": "this is an RTF file. Save it as docx or as text",
    **dict.fromkeys(
        (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF8"),
        "this is a picture or a scan, which has no text layer. Run OCR on it first",
    ),
}


def read_document(file: InputFile, encoding: str | None = None) -> Iterator[Line]:
    log = Log(ReadOptions(encoding=encoding))
    log.begin(printable(file.name))
    blank = True
    try:
        for line in _lines(file.path, Path(file.name).suffix.lower(), log):
            blank = blank and not line.text.strip()
            yield line
    except OSError as error:
        raise log.refusal(0, f"it cannot be read ({error.strerror})") from error
    if blank:
        raise log.refusal(0, "it holds no text")


def read_documents(files: Iterable[InputFile], encoding: str | None, most_chars: int) -> list[tuple[str, list[Line]]]:
    """All at once, so that a bad or oversized file is refused before any work is spent on the others."""
    documents, size = [], 0
    for file in files:
        lines = []
        for line in read_document(file, encoding):
            size += len(line.text)
            if size > most_chars:
                raise TooLargeError(
                    f"One request takes at most {most_chars:,} characters. Send less, or use `geoqa review add`."
                )
            lines.append(line)
        documents.append((printable(file.name), lines))
    return documents


def _lines(path: Path, suffix: str, log: Log) -> Iterator[Line]:
    with path.open("rb") as file:
        head = file.read(1024)
    for magic, cause in _REFUSED.items():
        if head.startswith(magic):
            raise log.refusal(0, cause)
    if head.lstrip().startswith(b"%PDF-") or (head and suffix == ".pdf"):
        return _pdf(path, log)
    if head.startswith(b"PK\x03\x04") or (head and suffix == ".docx"):
        return _docx(path, log)
    return map(Line, open_text(path, log).lines())


def _pdf(path: Path, log: Log) -> Iterator[Line]:
    import pypdfium2 as pdfium

    scanned = read = 0
    try:
        with closing(pdfium.PdfDocument(path)) as document:
            if len(document) > PDF_PAGES:
                raise log.too_large(0, f"a PDF has at most {PDF_PAGES:,} pages. Split it")
            for number in range(1, len(document) + 1):
                with closing(document[number - 1]) as page, closing(page.get_textpage()) as layer:
                    text = layer.get_text_bounded().strip()
                    pictures = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
                    if len(text) < _SCANNED_CHARS and any(True for _ in pictures):
                        scanned += 1
                    elif text:
                        read += 1
                        yield from (Line(line.text, number) for line in lines_of(text + "\n") if line.text)
    except pdfium.PdfiumError as error:
        cause = "has a password. Save a copy without it" if "password" in str(error) else "is broken, or is no PDF"
        raise log.refusal(0, f"this PDF {cause}") from error
    if not read:
        raise log.refusal(0, "this PDF has no text layer, so it is probably scanned. Run OCR on it first")
    if scanned:
        logger.warning("%s", log.message(0, f"{scanned} of its pages are scanned, and were not read"))


def _docx(path: Path, log: Log) -> Iterator[Line]:
    import docx
    from docx.oxml.ns import qn

    try:
        with zipfile.ZipFile(path) as archive:
            sizes = [(member.filename, member.file_size) for member in archive.infolist()]
        xml = sum(size for name, size in sizes if name.endswith((".xml", ".rels")))
        if xml > DOCX_XML_BYTES or sum(size for _, size in sizes) > DOCX_BYTES:
            raise log.too_large(0, "this docx unpacks to more than can be read. Split it, or save it as text")
        with path.open("rb") as file:
            document = docx.Document(file)
        body = document.element.body
        levels = {style.style_id: _HEADINGS.get((style.name or "").lower(), "") for style in document.styles}
    except GeoqaError:
        raise
    except Exception as error:  # zipfile, zlib, lxml and python-docx share no base class
        raise log.refusal(0, "this docx is broken, or is no Word document") from error
    for paragraph in body.iter(qn("w:p")):  # in table cells and text boxes too
        runs = paragraph.xpath("./w:r | ./*[not(self::w:del or self::w:moveFrom)]/w:r")
        text = "".join(run.text for run in runs)
        mark = levels.get(paragraph.style, "") if text.strip() else ""
        # The blank line keeps a paragraph from being taken for a wrapped line.
        yield from (line for line in lines_of(f"{mark}{text}\n\n") if line.text)
