"""What holds for every format, and then what each must see through."""

import io
import re
import zipfile
from datetime import date

import docx
import pytest
import xlsxwriter

from engine import formats
from engine.documents.text import all_text
from engine.errors import Invalid
from engine.leaks.places import Search
from engine.shapes.folders import unzipped, zipped
from tests.engine.builder import kinds
from tests.engine.formats import samples
from tests.engine.formats.samples import SAMPLES
from tests.engine.grading.files import workbook

ALL = SAMPLES | {"a.png": kinds.chart(), "a.stl": kinds.cube_stl(), "a.ply": kinds.cube_ply()}


def content(data, name):
    passages = formats.read(data, name).passages()
    return [passage.text.split() for passage in passages if not passage.concealment]


def test_every_format_has_a_sample():
    assert {formats.format_of(name) for name in ALL} == set(formats.FORMATS.values())


@pytest.mark.parametrize("name", ALL)
def test_what_is_written_back_reads_the_same_and_is_the_same_each_time(name):
    shape = formats.read(ALL[name], name)

    written = formats.write(shape, name, ALL[name])

    assert content(written, name) == content(ALL[name], name)
    assert formats.write(shape, name, ALL[name]) == written


@pytest.mark.parametrize("name", SAMPLES)
def test_both_scans_see_into_it(name):
    places = Search({name: SAMPLES[name]}).places

    assert any("1234.5" in place.text + place.name for place in places)
    assert "1234.5" in all_text(io.BytesIO(SAMPLES[name]), name, 10_000)[0]


@pytest.mark.parametrize("name", [name for name in ALL if name not in samples.TEXTS])
def test_a_file_that_is_cut_short_is_refused_by_its_name(name):
    with pytest.raises(Invalid, match=re.escape(name)):
        formats.read(ALL[name][:60], name)


@pytest.mark.parametrize(
    ("name", "data", "concealment"),
    [
        ("a.pptx", samples.deck(["Seen"], ["Secret"], hidden=[2]), "a hidden slide"),
        ("a.pptx", samples.deck(["Seen"], notes="Secret"), "the speaker's notes"),
        ("a.docx", samples.word("Seen", "Secret"), "hidden text"),
        ("a.html", b"<p>Seen</p><p style='display:none'>Secret</p>", "hidden text"),
        ("a.md", b"Seen <!-- Secret -->", "a comment"),
    ],
    ids=["slide", "notes", "docx", "html", "markdown"],
)
def test_a_reader_does_not_see_hidden_text_but_a_scan_does(name, data, concealment):
    passages = formats.read(data, name).passages()

    assert formats.read_text(data, name).strip() == "Seen"
    assert [each.concealment for each in passages if "Secret" in each.text] == [concealment]


def test_a_calendar_gives_each_occurrence_in_utc():
    rows = formats.read_table(SAMPLES["a.ics"], "a.ics").rows

    assert [(row["start"], row["end"]) for row in rows] == [
        ("2026-06-01 09:00:00", "2026-06-01 10:00:00"),
        ("2026-06-08 09:00:00", "2026-06-08 10:00:00"),
    ]


def with_sheet(rows):
    parts = unzipped(workbook(S=[["a"]]))
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = re.sub(
        rb"<sheetData>.*</sheetData>", b"<sheetData>%b</sheetData>" % rows, parts[sheet]
    )
    return zipped(parts)


def test_empty_cells_cost_nothing_however_many_or_far_out():
    one = b'<c r="A%d"><v>%d</v></c>'
    far = b"".join(
        b'<row r="%d">%b<c r="XFD%d" s="0"/></row>' % (n, one % (n, n), n) for n in range(1, 8001)
    )
    many = b'<row r="1">%b%b</row>' % (one % (1, 1), b"<c/>" * 16_000)

    assert formats.read(with_sheet(far), "a.xlsx").sheets["S"][-1] == (8000, ["8000"])
    assert formats.read(with_sheet(many), "a.xlsx").sheets["S"] == [(1, ["1"])]


def test_a_value_in_the_furthest_cell_is_refused_before_a_grid_is_made():
    data = with_sheet(b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>')

    with pytest.raises(Invalid, match=r"a\.xlsx has more than 5,000,000 cells"):
        formats.read(data, "a.xlsx")


def test_results_that_xlsxwriter_saved_as_zero_are_worked_out():
    parts = unzipped(workbook(S=[["a", "b"], [2, "=A2*21"]]))
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", parts[sheet])

    assert b"fullCalcOnLoad" in parts["xl/workbook.xml"]
    assert formats.read_table(zipped(parts), "a.xlsx").rows == [{"a": "2", "b": "42"}]


@pytest.mark.parametrize("mode", ["auto", "manual"])
def test_xlsxwriters_arrays_and_given_results_are_read_in_any_mode(mode):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        book.set_calc_mode(mode)
        (sheet := book.add_worksheet("S")).write_row("A1", [2, 3])
        sheet.write_array_formula("A2:B2", "{=A1:B1*2}")
        sheet.write("A3", "=SUM(A2:B2)")
        sheet.write_formula("B3", "=OURADDIN(A1)", None, 7)

    assert formats.read(out.getvalue(), "a.xlsx").sheets["S"][1:] == [
        (2, ["4", "6"]),
        (3, ["10", "7"]),
    ]


@pytest.mark.parametrize("last", [2, "=1+1"])
def test_elapsed_time_is_read_as_a_clock_is(last):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        (sheet := book.add_worksheet("S")).write("D1", last)
        for at, (seconds, code) in enumerate([(90, "mm:ss"), (90, "[mm]:ss"), (129600, "[h]:mm")]):
            sheet.write(0, at, seconds / 86400, book.add_format({"num_format": code}))

    [(_, cells)] = formats.read(out.getvalue(), "a.xlsx").sheets["S"]

    assert cells == ["00:01:30", "00:01:30", "36:00:00", "2"]


def test_a_documents_header_and_unbreakable_hyphens_are_read():
    header = (paper := docx.Document()).sections[0].header.paragraphs[0]
    header.add_run("Ref A\u20117")
    header.add_run("Secret").font.hidden = True
    paper.add_paragraph().add_run("B-2")._r.append(docx.oxml.OxmlElement("w:noBreakHyphen"))

    passages = formats.read(samples.written(paper.save), "a.docx").passages()

    assert [each.text for each in passages] == ["B-2-\nRef A-7", "Secret"]


@pytest.mark.parametrize("end", [b"\0\0", b"\r\n", bytes(512)], ids=len)
def test_bytes_after_an_stls_last_triangle_change_nothing(end):
    whole = formats.read(ALL["a.stl"], "a.stl")
    binary = formats.write(whole, "a.stl", ALL["a.stl"])

    for data in (ALL["a.stl"], binary):
        assert (formats.read(data + end, "a.stl").triangles == whole.triangles).all()


def test_an_archive_with_a_picture_in_it_is_not_said_to_be_searched_whole():
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "Call us")
        archive.writestr("b.png", kinds.chart())

    text, is_whole = all_text(out, "a.zip", 1000)

    assert ("Call us" in text, is_whole) == (True, False)


def test_an_array_whose_header_claims_more_than_it_holds_is_refused():
    data = SAMPLES["a.npy"].replace(b"(2, 3), }         ", b"(2, 4294967296), }")

    with pytest.raises(Invalid, match="fewer values than its header says"):
        formats.read(data, "a.npy")


def test_a_row_wider_than_any_workbooks_is_refused():
    parts, sheet = unzipped(workbook(Data=[["a"], [1]])), "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b"</row>", b"<c/>" * 100_000 + b"</row>", 1)

    with pytest.raises(Invalid, match="more than 16,384 cells"):
        formats.read(zipped(parts), "a.xlsx")


def test_a_date_that_makes_the_library_panic_is_damage():
    parts = unzipped(workbook(Data=[["due"], [date(2024, 1, 1)]]))
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b"45292", b"-inf")

    with pytest.raises(Invalid, match="is damaged"):
        formats.read(zipped(parts), "a.xlsx")
