"""Files to lines, and lines to sentences."""

import io
import zipfile
from itertools import islice, repeat

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geoqa.core.errors import InvalidInputError, TooLargeError
from geoqa.extract import documents
from geoqa.extract.documents import read_document, read_documents
from geoqa.extract.sentences import SENTENCE_CHARS, Line, lines_of, sentences_of
from geoqa.kg.options import InputFile

TEXT = "青石沟组分布于鄂西。该组厚120米。"


def pdf(*pages):
    """A page is its lines of text, or None for a picture."""
    font = (
        "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font"
        "/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"
    )
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        shown = "".join(f"<{line.encode('utf-16-be').hex()}> Tj T* " for line in lines or ())
        picture = "q 500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS/G /F/AHx ID 80> EI Q"
        content = f"BT /F 10 Tf 14 TL 20 700 Td {shown}ET" if lines else picture
        resources = f"/Resources<</Font<</F {font}>>>>/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]{resources}>>")
        objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def word_file():
    document, out = docx.Document(), io.BytesIO()
    document.add_paragraph("青石沟组分布于").add_run("鄂西。").bold = True
    document.add_table(1, 1).cell(0, 0).text = "该组厚120米。"
    document.save(out)
    return out.getvalue()


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / "upload").write_bytes(content)
        return InputFile(tmp_path / "upload", name)

    return write


def texts(lines):
    return [each.text for each in sentences_of(lines)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", TEXT.encode()),
        ("a.txt", TEXT.encode("gb18030")),
        ("a.txt", TEXT.encode("utf-16")),
        ("a.md", "- **青石沟组**分布于[鄂西](https://example.org)。[1]\n\n> 该组厚120米。".encode()),
        ("a.docx", word_file()),
        ("misnamed.txt", word_file()),
        ("a.pdf", pdf([TEXT])),
    ],
    ids=["utf-8", "gb18030", "utf-16", "markdown", "docx", "misnamed", "pdf"],
)
def test_every_format_gives_the_same_sentences(file, name, content):
    assert texts(read_document(file(name, content))) == ["青石沟组分布于鄂西。", "该组厚120米。"]


def test_headings_have_levels(file):
    document, out = docx.Document(), io.BytesIO()
    for text, level in ("报告", 0), ("地层", 1):
        document.add_heading(text, level)
    for text in "2.1 甲组", "厚9米。2.1.1岩性为灰岩。", "1. 砂岩":
        document.add_paragraph(text)
    document.save(out)
    found = [(each.text, each.level) for each in sentences_of(read_document(file("a.docx", out.getvalue())))]
    assert found == [("报告", 1), ("地层", 2), ("甲组", 8), ("厚9米。", 0), ("岩性为灰岩。", 9), ("砂岩", 0)]


def test_a_pdf_is_unwrapped_and_its_scanned_pages_are_reported(file, caplog):
    wrapped = ["青石沟组主要分布于鄂西和湘西北一带，岩性以灰色白云", "岩为主。"]
    sentences = list(sentences_of(read_document(file("a.pdf", pdf(None, wrapped)))))
    assert [(each.text, each.page) for each in sentences] == [("".join(wrapped), 2)]
    assert "1 of its pages are scanned" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", pdf(None), "scanned"),
        ("a.pdf", b"%PDF-1.4 and no more", "broken"),
        ("a.docx", word_file()[:900], "broken"),
        ("a.doc", b"\xd0\xcf\x11\xe0 old", "Save it as docx"),
        ("a.png", b"\x89PNG....", "OCR"),
        ("a.txt", b" \n", "no text"),
        ("a.txt", b"", "no text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(file, name, content, cause):
    with pytest.raises(InvalidInputError, match=f"{name}.*{cause}"):
        list(read_document(file(name, content)))


def test_limits(file, monkeypatch):
    with pytest.raises(TooLargeError, match="at most 10 characters"):
        read_documents([file("a.txt", TEXT.encode())], None, 10)
    monkeypatch.setattr(documents, "DOCX_XML_BYTES", 1000)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 2000)
    with pytest.raises(TooLargeError, match="unpacks"):
        list(read_document(file("a.docx", packed.getvalue())))


@settings(max_examples=40)
@given(st.sampled_from([pdf([TEXT]), word_file()]), st.floats(0, 1), st.binary(min_size=1, max_size=8))
def test_a_damaged_file_is_read_or_refused(file, content, place, noise):
    at = int(place * len(content))
    try:
        lines = list(read_document(file("a", content[:at] + noise + content[at + len(noise) :])))
    except InvalidInputError as error:
        assert str(error).startswith("a")
    else:
        assert any(line.text.strip() for line in lines)


@given(st.lists(st.sampled_from([*"岩厚7。，；）#*[]1 \n\r\u200b", "**", "[1]", "<b>", "石英" * 60])).map("".join))
def test_each_character_knows_its_place_in_the_text(text):
    sentences = list(sentences_of(lines_of(text)))
    origins = [at for each in sentences for at in each.origins]
    assert "".join(text[at] for at in origins) == "".join(each.text for each in sentences)
    assert origins == sorted(set(origins))
    assert {at for at, char in enumerate(text) if char in "岩厚石英"} <= set(origins)
    assert all(len(each.text) <= SENTENCE_CHARS for each in sentences)


def test_a_sentence_without_end_is_not_held():
    assert len(list(islice(sentences_of(repeat(Line("石英" * 20 + "\n"))), 3))) == 3


@pytest.mark.parametrize("number", ["3.1.2", "4.2", "（4）", "4）", "b）", "8、", "①"])
def test_a_number_that_runs_into_its_text_opens_a_paragraph(number):
    _, second = sentences_of(lines_of(f"厚9米。{number}石英呈白色。"))
    assert (second.text, second.opens, second.origins[0]) == ("石英呈白色。", True, 4 + len(number))


@pytest.mark.parametrize("text", ["1.5米以下为砂岩。", "1、2号矿体最大。", "2.5Ma前抬升。", "3.1号脉最长。"])
def test_other_numbers_stay(text):
    assert texts(lines_of("厚9米。" + text)) == ["厚9米。", text]
