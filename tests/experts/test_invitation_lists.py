import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook

from core.errors import Invalid
from experts import invitation_lists, invitations
from experts.models import Invitation
from tests.factories import person

ROWS = [
    ["email", "name", "affiliation", "roles", "subfields"],
    ["one@example.org", "Sample Éxpert", "Sample Works, Ltd", "", "Physics; 1.10"],
    ["two@example.org", "Sample Reviewer", "", "reviewer, QC member", "6.1"],
    ["three@example.org", "", "", "expert", "Energy, Power & Nuclear Engineering, quantum"],
]
EXPECTED = [
    ["one@example.org", ["expert"], "Sample Éxpert", "Sample Works, Ltd", ["2.1", "1.10"]],
    ["two@example.org", ["reviewer", "qc"], "Sample Reviewer", "", ["6.1"]],
    ["three@example.org", ["expert"], "", "", ["1.6", "9.7"]],
]
UNTIDY = [["Spring list"], [], ROWS[0], ROWS[1], [""] * 5, [], *ROWS[2:], []]


def as_csv(rows, delimiter=",", encoding="utf-8"):
    csv.writer(out := io.StringIO(), delimiter=delimiter).writerows(rows)
    return out.getvalue().encode(encoding)


def as_xlsx(rows):
    book = Workbook()
    for row in rows:
        book.active.append([6.1 if cell == "6.1" else cell for cell in row])
    book.save(out := io.BytesIO())
    return out.getvalue()


def shouted(rows):
    return [
        [c if n and i in (1, 2) else c.upper() for i, c in enumerate(r)] for n, r in enumerate(rows)
    ]


@pytest.fixture
def admin(db):
    return person("admin")


@pytest.fixture
def preview(admin):
    return lambda data: invitation_lists.preview(by=admin, file=SimpleUploadedFile("list", data))


SAVED = {
    "clean": as_csv(ROWS),
    "semicolons": as_csv(ROWS, ";"),
    "utf-16": as_csv(ROWS, "\t", "utf-16"),
    "windows-1252": as_csv(ROWS, encoding="cp1252"),
    "title and empty rows": as_csv(UNTIDY),
    "upper case": as_csv(shouted(ROWS)),
    "decimal comma": as_csv(ROWS, ";").replace(b"6.1", b"6,1"),
    "all at once": as_csv([["Spring list"], [], *shouted(ROWS), []], ";", "cp1252"),
    "xlsx": as_xlsx(UNTIDY),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_list_reads_the_same_however_it_was_saved(preview, form):
    assert [row.details for row in preview(SAVED[form]).to_invite] == EXPECTED


def test_the_headings_and_addresses_of_an_address_book_are_understood(preview):
    found = preview(
        b"First Name,Surname,E-mail Address,Phone\n"
        b"Sample,One,mailto:One@Example.org,1\n,,Sample Two <two@example.org>;,2\n"
    )

    assert [(row.email, row.name) for row in found.to_invite] == [
        ("one@example.org", "Sample One"),
        ("two@example.org", "Sample Two"),
    ]
    assert found.ignored_columns == ["Phone"]


def test_each_row_that_cannot_be_used_is_named_with_its_cause(preview, admin):
    invitations.invite(by=admin, email="asked@example.org", roles=["expert"])
    rows = [
        ["Spring list"],
        ["email", "role", "subfield"],
        ["a@example.org", "", "Radiolgy"],
        ["b@example.org", "boss", ""],
        ["c at example.org", "", ""],
        ["", "expert", ""],
        ["d@example.org", "", "1.1"],
        ["D@example.org", "", "1.1"],
        ["d@example.org", "qc", ""],
        ["e@example.org", "", "01-Jun"],
        ["f@example.org", "", "Sports"],
        [admin.email, "", ""],
        ["asked@example.org", "", ""],
    ]

    assert [f"{r.number} {r.outcome}: {r.message}" for r in preview(as_csv(rows)).rows] == [
        "3 fault: “Radiolgy” is not a subfield. Did you mean “Clinical Diagnostics & Imaging”?",
        "4 fault: “boss” is not a role. The roles are expert, reviewer, engineer, qc, admin.",
        "5 fault: “c at example.org” is not one e-mail address.",
        "6 fault: There is no e-mail address.",
        "7 invite: Spreadsheets turn 1.10 into 1.1. "
        "If you meant “Urban & Spatial Planning”, write its name.",
        "8 skip: Repeats row 7.",
        "9 fault: Repeats row 7, with other details.",
        "10 fault: “01-Jun” is not a subfield. "
        "If a spreadsheet changed an id, write the subfield's name instead.",
        "11 fault: “Sports” is no longer a subfield.",
        "12 skip: Already has an account.",
        "13 skip: Already has an open invitation.",
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a@example.org\nb@example.org\n", "row 1: it holds an address, where headings should"),
        (b"name,phone\nSample,1\n", "row 1: no column is headed “email”"),
        (b"email\n", "lists nobody"),
        (b"email\n" + b"a@example.org\n" * 1001, "has 1,001 rows"),
    ],
    ids=["no headings", "no address", "no rows", "too long"],
)
def test_a_file_that_is_no_list_is_refused(preview, data, message):
    with pytest.raises(Invalid, match=message):
        preview(data)


def test_nothing_is_sent_until_the_preview_is_confirmed_and_then_only_once(web, admin):
    client = web(admin)
    file = SimpleUploadedFile("list.csv", as_csv([*ROWS, ["nobody"]]))
    page = client.post("/invitations/list/", {"file": file})
    assert "Row 5: “nobody” is not one e-mail address." in page.text
    assert ">QC member<" in page.text
    assert not Invitation.objects.exists()

    for _ in range(2):
        client.post("/invitations/list/send/", {"ticket": page.context["preview"].ticket})

    assert [(i.email, i.roles, i.subfields.count()) for i in Invitation.objects.order_by("pk")] == [
        (email, sorted(roles), len(ids)) for email, roles, _, _, ids in EXPECTED
    ]


def test_the_api_previews_and_sends_but_takes_no_altered_ticket(api, admin):
    client, file = api(admin), SimpleUploadedFile("list.xlsx", SAVED["xlsx"])
    found = client.post("/api/v1/invitations/preview/", {"file": file}, format="multipart").json()

    altered = client.post("/api/v1/invitations/send/", {"ticket": f"x{found['ticket']}"})
    sent = client.post("/api/v1/invitations/send/", {"ticket": found["ticket"]})

    assert [row["subfields"] for row in found["rows"]] == [row[4] for row in EXPECTED]
    assert altered.status_code == 400
    assert [row["email"] for row in sent.json()] == [row[0] for row in EXPECTED]


def test_a_row_of_totals_is_skipped_and_wide_digits_are_read(admin):
    rows = [ROWS[0], ["a@example.org", "Total", "", "", "６.１"], ["Total", "1", "", "", ""]]

    shown = invitation_lists.preview(by=admin, file=SimpleUploadedFile("a.csv", as_csv(rows)))

    assert [row.outcome for row in shown.rows] == ["invite", "skip"]
    assert shown.rows[0].details[-1] == ["6.1"]
