import hashlib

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
    ],
)
def test_one_unclear_file_stops_its_batch(draft, path, content, cause):
    refusal = draft.add({"cases/june/input/a.csv": b"1", path: content})

    assert cause in message(refusal)
    assert draft.files() == START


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
