import io
import zipfile
from contextlib import suppress
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import formats
from engine.errors import Invalid
from engine.formats import read_table
from engine.shapes import folders
from tests.engine.grading.files import workbook

CLEAN = 'name,city,fee\nZoë,"Köln, Altstadt",12\nRené,Orléans,7\n'
ROWS = [
    {"name": "Zoë", "city": "Köln, Altstadt", "fee": "12"},
    {"name": "René", "city": "Orléans", "fee": "7"},
]
SEMICOLONS = "name;city;fee\nZoë;Köln, Altstadt;12\nRené;Orléans;7\n"
GRID = [["name", "city", "fee"], ["Zoë", "Köln, Altstadt", 12], ["René", "Orléans", 7]]
SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "utf-16": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "windows-1252": SEMICOLONS.encode("cp1252"),
    "pipes": SEMICOLONS.replace(";", "|").encode(),
    "sep line": f"sep=;\n{SEMICOLONS}".encode(),
    "title": f"Fees, March\n\n{SEMICOLONS}".encode(),
    "padded title": f"Fees,,\nExported,today,\n,,\n{CLEAN}".encode(),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "spaces": CLEAN.replace(",", ", ").replace(",  ", ", ").encode(),
    "trailing separators": CLEAN.replace("\n", ",,\n").encode(),
    "xlsx": workbook(Fees=GRID),
    "xlsx with a title": workbook(Fees=[["Fees"], [], *([None, *row] for row in GRID)]),
    "xlsx with a cover sheet": workbook(Cover=[["Read me"]], Fees=GRID),
}


@pytest.mark.parametrize("expect", [(), ("Name", "FEE")])
@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(how, expect):
    assert read_table(SAVED[how], "fees.csv", expect=expect).rows == ROWS


def test_rows_keep_the_numbers_that_a_spreadsheet_shows():
    table = read_table(b'Title\n\nid,note\n1,"two\nlines"\n\n2,x\n', "a.csv")

    assert (table.header_row, table.row_numbers) == (3, [4, 6])


def test_a_column_is_found_whatever_its_case_and_spacing():
    table = read_table(b"E-Mail,Full Name\na@example.org,A\n", "a.csv")

    assert [table.column("email"), table.column("name", "full_name"), table.column("x")] == [
        "E-Mail",
        "Full Name",
        None,
    ]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("fee\n1,5\n2,5\n", [{"fee": "1,5"}, {"fee": "2,5"}]),
        ("a;b\n1,5;2,5\n", [{"a": "1,5", "b": "2,5"}]),
        ("a,b\nx\ny\nz\nw\n", [{"a": a, "b": ""} for a in "xyzw"]),
        ("List\n\nemail\na@example.org\n", [{"email": "a@example.org"}]),
        (",fee\n0,12\n1,7\n", [{"Column 1": "0", "fee": "12"}, {"Column 1": "1", "fee": "7"}]),
        ("id,fee\n", []),
        ("a,b,c,\nx,,,y\n", [{"a": "x", "b": "", "c": "", "Column 4": "y"}]),
    ],
)
def test_awkward_shapes(text, rows):
    assert read_table(text.encode(), "a.csv").rows == rows


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n,,\n", "a.csv is empty."),
        (b"a,b\n1,2\n3,4,5\n6,7\n", "a.csv, row 3: 3 cells, but the header in row 1 has 2."),
        (b"a,b\n1,2,3\n4,5,6\n", "a.csv, row 2: 3 cells, but the header in row 1 has 2."),
        (b'a,b\n1,2\n3,"4\n5,6\n', "a.csv, row 3: a quotation mark is opened and never closed."),
        (b"a,a\n1,2\n", "a.csv, row 1: 2 columns are headed 'a'."),
        ("a\né\n".encode() + "é\n".encode("cp1252"), "a.csv, line 3: the file mixes two"),
        ("a\nПривет\n".encode("cp1251"), "a.csv, line 2: the encoding is not UTF-8"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "a.csv is not a text file."),
        (b"\xd0\xcf\x11\xe0", "a.csv has a password, or is in an older Office format"),
        (SAVED["xlsx"][:-30], "a.csv is damaged, or is not an XLSX workbook."),
    ],
    ids=range(10),
)
def test_what_cannot_be_read_names_the_row_and_the_cause(data, message):
    with pytest.raises(Invalid) as error:
        read_table(data, "a.csv")

    assert str(error.value).startswith(message)


def test_workbook_cells_become_the_text_that_a_person_means():
    row = [date(2024, 2, 29), datetime(2024, 1, 2, 3, 4), True, 0.1 + 0.2, "007", "=1+1"]

    table = read_table(workbook(S=[list("abcdef"), row]), "a.xlsx")

    assert list(table.rows[0].values()) == [
        "2024-02-29",
        "2024-01-02 03:04:00",
        "TRUE",
        "0.3",
        "007",
        "2",
    ]


def test_a_sheet_is_chosen_by_name_or_by_its_headings():
    data = workbook(Rates=[["code", "rate"], ["A", 1]], Fees=GRID)

    assert read_table(data, "a.xlsx").sheet == "Rates"
    assert read_table(data, "a.xlsx", expect=["fee"]).sheet == "Fees"
    assert read_table(data, "a.xlsx", sheet="fees").rows == ROWS
    with pytest.raises(Invalid, match=r"no sheet 'Tax'\. Its sheets are: Rates, Fees"):
        read_table(data, "a.xlsx", sheet="Tax")


def test_sizes_are_limited(monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 2**20)
    monkeypatch.setattr(folders, "MAX_UNPACKED_BYTES", 2**20)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", b" " * 2**21)

    with pytest.raises(Invalid, match="larger than 1 MB"):
        read_table(b"a\n" * 2**20, "a.csv")
    with pytest.raises(Invalid, match="unpacks to more than 1 MB"):
        read_table(packed.getvalue(), "a.xlsx")


@given(st.binary() | st.text(alphabet='ab1,;\t"\n\r =').map(str.encode))
def test_any_bytes_give_a_table_or_a_message(data):
    with suppress(Invalid):
        table = read_table(data, "a.csv")
        assert all(list(row) == table.columns for row in table.rows)


def test_a_published_workbook_reads_as_openpyxl_reads_it(shared_data):
    path = shared_data / "onet/national_M2025_dl.xlsx"
    header, *rows = openpyxl.load_workbook(path, read_only=True).worksheets[0].values

    table = read_table(path.read_bytes(), path.name)

    assert table.columns == list(header)
    assert [row["TOT_EMP"] for row in table.rows] == [
        str(row[header.index("TOT_EMP")]) for row in rows if any(row)
    ]
