import hashlib
import io
from datetime import date

import openpyxl
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from core import jobs
from core.models import Blob
from core.uploads import services as uploads
from core.uploads.models import Chunk, Upload
from tests.factories import person, run_jobs
from workflow import revisions
from workflow.lifecycle import Seen

START = {"base": ["input/ledger.csv", "reference/totals.csv"]}
DATA = b"0123456789"
SHA256 = hashlib.sha256(DATA).hexdigest()


def message(response):
    return response.json()["error"]["message"]


@pytest.mark.parametrize(
    "values",
    [
        "variant,month\nZürich office,März\napril,April\n".encode(),
        "Cases\n\nVariant;{{MONTH}}\r\nZürich office;März\r\n\r\nApril;April\r\n".encode("cp1252"),
    ],
)
def test_a_folder_becomes_variants_that_fill_the_prompt(draft, task, values):
    task.variants.get().files.all().delete()
    draft.patch("", {"description": "Total the ledger for {{Month}}."})

    draft.add(
        {
            "cases/values.csv": values,
            "cases/.DS_Store": b"",
            "cases/Zürich office/Inputs/raw/ledger.csv": b"1",
            "cases/Zürich office/Reference/totals.csv": b"2",
            "cases/april/input/~$ledger.xlsx": b"",
            "cases/april/input/values.csv": b"",
        }
    )

    assert {name.lower(): files for name, files in draft.files().items()} == {
        "zurich_office": ["input/raw/ledger.csv", "reference/totals.csv"],
        "april": ["input/values.csv"],
    }
    prompt = draft.get("variants/Zurich_office/prompt/").json()["prompt"]
    assert "Total the ledger for März." in prompt and "- `raw/ledger.csv`" in prompt
    assert task.draft.evaluation not in prompt


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("cases/may/totals.csv", b"", "is not in a folder named input or reference"),
        ("cases/may/input/reference/a.csv", b"", "under both an input and a reference folder"),
        ("cases/may/input/../../a.csv", b"", "could escape its folder"),
        ("cases/may?/input/a.csv", b"", "cannot name a variant"),
        ("cases/base/input/LEDGER.csv", b"", "collides with"),
        ("cases/values.csv", b"variant,x\nmay,1\nMay,2\n", "row 3: “May” has a row already"),
        ("cases/values.csv", b"case,x\nmay,1\n", "needs a column “variant”"),
        ("cases/values.csv", b"variant,Site name,site_name\nmay,1,2\n", "fill one placeholder"),
        ("cases/2025/june/input/b.csv", b"", "“cases/june” and “cases/2025/june” would both be"),
        ("cases/june/inputs/a.csv", b"", "would replace another of these files"),
    ],
)
def test_one_unclear_file_stops_its_batch(draft, path, content, cause):
    refusal = draft.add({"cases/june/input/a.csv": b"1", path: content})

    assert cause in message(refusal)
    assert draft.files() == START


@pytest.mark.parametrize(("kind", "other"), [("input", "reference"), ("reference", "input")])
def test_a_folder_named_for_one_kind_goes_in_as_the_other_only_when_asked(draft, kind, other):
    path = f"cases/may/{other}/a.csv"

    for refusal in (
        draft.add({path: b"1"}, kind=kind),
        draft.post("uploads/", {"path": path, "size": 1, "kind": kind}),
    ):
        assert f"is in a folder named {other}" in message(refusal)
    assert draft.files() == START

    draft.add({path: b"1"}, kind=kind, as_is=True)
    assert f"{kind}/{path}" in draft.files()["base"]
    assert ("is in a reference folder" in draft.get("checklist/").text) == (kind == "input")


def test_two_folders_of_one_name_do_not_merge_though_they_come_apart(draft):
    draft.add({"2024/march/input/a.csv": b"1"})
    draft.add({"march/reference/a.csv": b"2"})

    for refusal in (
        draft.add({"2025/march/input/a.csv": b"3"}),
        draft.post("uploads/", {"path": "2025/march/input/b.csv", "size": 1}),
    ):
        assert "“2024/march” and “2025/march” would both be the variant" in message(refusal)

    draft.delete("variants/march/")
    assert draft.add({"2025/march/input/a.csv": b"3"}).status_code == 201


@pytest.mark.parametrize("is_text_first", [True, False])
def test_a_column_fills_its_placeholder_however_either_is_spelled(draft, is_text_first):
    text = {"description": "At {{site name}} in {{Region}}, {{ Année }}: {{REGION}} {{a.b}}."}
    values = {
        "values.csv": "variant,Site Name,Region,année\nmay,Dock,North,2024\nTotal,,,".encode()
    }
    steps = [lambda: draft.patch("", text), lambda: draft.add(values)]

    for step in steps if is_text_first else reversed(steps):
        step()

    assert list(draft.files()) == ["base", "may"]
    prompt = draft.get("variants/may/prompt/").json()["prompt"]
    assert "At Dock in North, 2024: North {{a.b}}." in prompt
    checklist = draft.get("checklist/").text
    assert "will see “{{a.b}}” as typed" in checklist and "No placeholder uses" not in checklist

    draft.add({"values.csv": b"variant,region\nmay,South"})
    assert "in South, 2024: South" in draft.get("variants/may/prompt/").json()["prompt"]


def test_a_workbooks_values_are_what_its_cells_show(draft, task):
    accounts = r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)'
    cells = [
        (date(2024, 3, 1), "mmmm yyyy", "March 2024"),
        (date(2024, 3, 1), "mm-dd-yy", "2024-03-01"),
        (0.075, "0.0%", "7.5%"),
        ("=1/8", "0.0%", "12.5%"),
        (1200.5, '"$"#,##0.00', "$1,200.50"),
        (-1200.5, accounts, "$(1,200.50)"),
        (1200.5, r"#,##0.00\ [$€-407]", "1,200.50 €"),
        (-5, "0;[Red]0", "-5"),
        (7, "00000", "00007"),
        ("007", "0.00", "007"),
        (4530 / 86400, "[mm]:ss", "75:30"),
        (12345, "0.00E+00", "12345"),
    ]
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["variant", *(f"c{n}" for n in range(len(cells)))])
    sheet.append(["may", *(value for value, _, _ in cells)])
    for cell, (_, code, _) in zip(sheet[2][1:], cells, strict=True):
        cell.number_format = code
    book.save(out := io.BytesIO())

    draft.add({"values.xlsx": out.getvalue()})

    assert task.variants.get(name="may").values == {f"c{n}": c[2] for n, c in enumerate(cells)}


def test_a_table_of_values_may_name_as_many_variants_as_a_task_can_have(
    draft, task, django_assert_max_num_queries
):
    task.variants.get().files.all().delete()

    def table(rows):
        return b"variant,month\n" + b"".join(b"v%d,May\n" % row for row in range(rows))

    with django_assert_max_num_queries(60):
        assert draft.add({"values.csv": table(1000)}).status_code < 300

    assert task.variants.filter(in_draft=True).count() == 1000
    assert "has 20,000 rows. A task can have 1,000" in message(
        draft.add({"values.csv": table(20_000)})
    )
    assert "1,000 variants at most" in message(draft.add({"another/input/a.csv": b"1"}))


def test_a_removed_variant_comes_back_with_its_id_and_without_its_files(draft):
    first = draft.add({"may/input/wrong.csv": b"1"}).json()["variants"][1]
    draft.delete("variants/may/")

    second = draft.add({"may/input/right.csv": b"1"}).json()["variants"][1]

    assert (second["id"], draft.files()["may"]) == (first["id"], ["input/right.csv"])


def test_files_variants_and_values_can_be_managed_without_javascript(web, author, task, draft):
    client, url = web(author), f"/tasks/{task.pk}/edit/files/"
    draft.patch("", {"description": "For {{month}}."})
    file = SimpleUploadedFile("rates.csv", b"1")

    url_of_may = client.post(url, {"do": "variant", "name": "may 2024"}).url
    client.post(url_of_may, {"do": "values", "value-month": "May"})
    client.post(url, {"do": "files", "variant": "may_2024", "kind": "input", "files": file})
    client.post(f"{url}{task.variants.first().files.first().pk}/remove/")

    assert draft.files() == {"base": ["reference/totals.csv"], "may_2024": ["input/rates.csv"]}
    assert task.variants.last().values == {"month": "May"}


@pytest.fixture
def begin(draft, monkeypatch):
    monkeypatch.setattr(uploads, "CHUNK_SIZE", 4)
    fields = {"kind": "input", "path": "scan.bin", "size": len(DATA), "sha256": SHA256}
    return lambda **changed: draft.post("uploads/", fields | changed)


def put(draft, upload, offset, chunk=None, sha256=""):
    return draft.put(
        f"uploads/{upload['id']}/?offset={offset}&sha256={sha256}",
        DATA[offset : offset + 4] if chunk is None else chunk,
        content_type="application/octet-stream",
    )


def send_all(draft, upload):
    for offset in range(upload["received"], len(DATA), 4):
        put(draft, upload, offset)


def finish(draft, upload):
    run_jobs("editor.finish_upload")
    state = draft.get(f"uploads/{upload['id']}/").json()
    assert not default_storage.exists(f"uploads/{upload['id']}")
    return state["state"], state["error"]


def test_an_upload_resumes_where_it_stopped(draft, begin):
    put(draft, begin().json(), 0)

    resumed = begin().json()
    send_all(draft, resumed)

    assert (resumed["received"], finish(draft, resumed)) == (4, ("done", ""))
    assert "input/scan.bin" in draft.files()["base"]
    assert Blob.objects.get(pk=SHA256).read() == DATA


def test_a_different_file_of_the_same_name_and_size_starts_afresh(draft, begin):
    put(draft, begin(fingerprint="Monday").json(), 0)

    assert begin(fingerprint="Tuesday").json()["received"] == 0


def test_a_short_long_damaged_or_repeated_chunk_is_not_counted(draft, begin):
    upload = begin().json()
    put(draft, upload, 0)

    refusals = [
        put(draft, upload, 4, b"45"),
        put(draft, upload, 4, b"45678"),
        put(draft, upload, 4, sha256=SHA256),
        put(draft, upload, 0),
        put(draft, upload, 8),
    ]

    assert [r.json()["error"]["code"] for r in refusals] == ["invalid"] * 3 + ["stale"] * 2
    assert begin().json()["received"] == 4


def test_a_file_that_does_not_match_its_hash_is_not_added(draft, begin):
    send_all(draft, upload := begin(sha256="0" * 64).json())

    state, error = finish(draft, upload)

    assert (state, SHA256 in error, draft.files()) == ("failed", True, START)


def test_a_chunk_damaged_in_storage_is_noticed(draft, begin):
    send_all(draft, upload := begin().json())
    default_storage.save(Chunk.objects.last().storage_name, ContentFile(b"xx"))

    assert finish(draft, upload) == (
        "failed",
        "Part of scan.bin was damaged in storage. Upload it again.",
    )


def test_an_upload_that_ends_after_submission_says_why_it_was_not_added(draft, begin, task, author):
    send_all(draft, upload := begin().json())
    revisions.submit(task, by=author, seen=Seen.of(task))

    assert finish(draft, upload) == (
        "failed",
        "This task is “In review”, so it cannot be edited now.",
    )


def test_what_would_fail_at_the_end_is_refused_at_the_start(begin):
    assert begin(size=20 * 2**30).status_code == 201
    assert message(begin(size=21 * 2**30)) == "scan.bin is 21.0 GB. The limit is 20 GB for a file."
    assert "collides with" in message(begin(path="Ledger.csv"))


def test_an_upload_is_its_senders_alone(api, draft, begin):
    upload, other = begin().json(), person("expert")
    draft.post("authors/", {"email": other.email})

    assert api(other).get(f"{draft.url}uploads/{upload['id']}/").status_code == 404


def test_an_upload_left_for_a_week_is_cleared_away(draft, begin):
    put(draft, old := begin().json(), 0)
    Upload.objects.update(touched_at="2000-01-01T00:00Z")
    begin(path="new.bin")

    jobs.enqueue("uploads.expire")
    run_jobs("uploads.expire")

    assert [upload.name for upload in Upload.objects.all()] == ["new.bin"]
    assert not default_storage.exists(f"uploads/{old['id']}")
