import io
import zipfile

import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from engine.documents.text import all_text, read_plain, read_text
from engine.errors import Invalid
from engine.formats import OLE_MAGIC
from engine.shapes import folders
from tests.engine.documents.samples import pdf, saved, word


def test_word_headings_lists_and_tables_come_out_as_markdown_in_order():
    document = word()
    document.add_heading("Fee review", 2)
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ["Grade", "Rate", "Partner", "410"], strict=True):
        cell.text = text
    document.add_paragraph("Round to cents", style="List Bullet")

    assert read_text(saved(document), "brief.docx") == (
        "## Fee review\n\n| Grade | Rate |\n| --- | --- |\n| Partner | 410 |\n\n- Round to cents"
    )


def test_word_is_read_with_tracked_changes_accepted_and_form_fields_filled():
    document = word()
    document.element.body.insert(
        0,
        parse_xml(
            f"<w:sdt {nsdecls('w')}><w:sdtContent><w:p><w:r><w:t>Rate:</w:t></w:r>"
            "<w:del><w:r><w:tab/><w:delText>400</w:delText></w:r></w:del>"
            "<w:ins><w:r><w:t>410</w:t></w:r></w:ins></w:p></w:sdtContent></w:sdt>"
        ),
    )

    assert read_text(saved(document), "brief.docx") == "Rate:410"


def test_pdf_pages_are_read_whatever_the_file_is_called():
    assert read_text(pdf("First page", "Second page"), "brief.docx") == "First page\n\nSecond page"


def test_hidden_sheets_are_read_for_a_scan_alone():
    book = openpyxl.Workbook()
    book.active.append(["id", None, 3])
    hidden = book.create_sheet("Staff")
    hidden.sheet_state = "hidden"
    hidden.append(["secret"])

    assert read_text(saved(book), "book.xlsx") == "# Sheet\nid\t\t3"
    assert all_text(saved(book), "book.xlsx", 99) == ("# Sheet\nid\t\t3\n# Staff\nsecret", True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["Zürich", "£", "café", "12 °C", "row\n" * 60_000 + "é"], ids=len)
def test_one_letter_is_enough_to_tell_the_encoding(text, encoding):
    assert read_plain(io.BytesIO(text.encode(encoding)), "notes.txt", 10**6) == text


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_plain_text_is_the_same_in_any_encoding(encoding):
    data = "Café fees: 40 €\r\nsecond line".encode(encoding)

    assert read_text(io.BytesIO(data), "notes.txt") == "Café fees: 40 €\nsecond line"


def test_text_cut_inside_a_character_is_still_utf8():
    assert read_plain(io.BytesIO("déjà".encode()), "notes.txt", 5) == "déj"


def test_reading_stops_at_the_limit():
    assert read_text(pdf("First page", "Second page"), "brief.pdf", limit=5) == "First"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: pdf("Text", password="sample").read(), "has a password"),
        (lambda: pdf("").read(), "may be a scan"),
        (lambda: pdf("Text").read()[:200], "is damaged"),
        (lambda: saved(word("Text")).read()[:2000], "is damaged"),
        (lambda: OLE_MAGIC + bytes(100), "older Office format"),
        (lambda: b"{\\rtf1 Text}", "Rich Text Format"),
        (lambda: bytes(range(256)), "is not a text file"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(data, cause):
    with pytest.raises(Invalid, match=f"^brief .*{cause}"):
        read_text(io.BytesIO(data()), "brief")


def test_a_document_that_unpacks_too_far_is_not_opened(monkeypatch):
    monkeypatch.setattr(folders, "MAX_UNPACKED_BYTES", 2**20)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as container:
        container.writestr("word/document.xml", bytes(2**20 + 1))

    with pytest.raises(Invalid, match="unpacks to more than 1 MB"):
        read_text(file, "brief.docx")
