import re

import pytest
from playwright.sync_api import expect

from engine.builder import parse_spec
from implementation.builder.services import draft_needs
from tests.engine.builder.kinds import KINDS, example
from tests.engine.grading.files import workbook
from tests.factories import draft_task, fresh, person
from workflow.models import VariantFile


def as_posted(page):
    """What a browser sends for a form that nobody has touched."""
    values = {field.html_name: field.value() for field in page.context["form"]}
    values |= dict(re.findall(r'<input type="hidden" name="([^"]+)" value="(\d+)">', page.text))
    return {
        name: value for name, value in values.items() if value is not None and value is not False
    }


def task_for(name, **fields):
    source, spec = example(name)
    files = {f"reference/{path}": data for path, data in source.variants[0].reference.items()}
    return draft_task(files=files, **{"grader_spec": spec.model_dump(mode="json")} | fields)


@pytest.mark.parametrize("name", KINDS)
def test_saving_a_checks_form_untouched_changes_nothing(web, name):
    task = task_for(name)
    client, url = web(task.authors.get()), f"/tasks/{task.pk}/grader/"

    for number in range(1, len(KINDS[name][1]) + 1):
        form = client.get(f"{url}checks/{number}/")
        saved = client.post(f"{url}checks/{number}/", as_posted(form), follow=True)
        assert [str(message) for message in saved.context["messages"]] == ["The check is saved."]

    assert parse_spec(fresh(task).draft.grader_spec) == example(name)[1]


def test_a_new_check_of_any_kind_that_suits_the_file_shows_its_form(web):
    task = task_for("csv", grader_spec={})
    client, url = web(task.authors.get()), f"/tasks/{task.pk}/grader/checks/new/?file=fees.csv"

    for kind, heading, _ in client.get(url).context["kinds"]:
        assert f"{heading}: fees.csv" in client.get(f"{url}&kind={kind}").text


def test_rows_are_added_and_removed_with_no_script_and_nothing_typed_is_lost(web):
    task = task_for("csv")
    client, url = web(task.authors.get()), f"/tasks/{task.pk}/grader/checks/1/"
    typed = as_posted(client.get(url)) | {"columns-3-tolerance-relative": "2.5", "weight": "x"}

    fewer = client.post(url, typed | {"remove": "columns-1"})
    more = client.post(url, as_posted(fewer) | {"add": "columns:client"})
    refused = client.post(url, as_posted(more))
    client.post(url, as_posted(more) | {"weight": "2"})

    assert 'value="columns:client"' in fewer.text
    assert "Müller &amp; Söhne · Roux, Fils · Ash Ltd" in more.text
    assert refused.context["form"].errors == {"weight": ["Enter a number."]}
    columns = fresh(task).draft.grader_spec["checks"][0]["columns"]
    assert [(each["name"], each["tolerance"]["relative"]) for each in columns] == [
        ("invoice", 0),
        ("due", 0),
        ("fee", 0.025),
        ("client", 0),
    ]


def test_a_column_that_is_added_back_has_its_proposed_type_and_sheets_are_suggested(web):
    task = task_for("xlsx")
    client, url = web(task.authors.get()), f"/tasks/{task.pk}/grader/checks/1/"

    fewer = client.post(url, as_posted(client.get(url)) | {"remove": "columns-1"})
    again = client.post(url, as_posted(fewer) | {"add": "columns:fee"})

    assert (as_posted(again)["columns-1-type"], again.context["sheets"]) == ("number", ["Fees"])


def test_a_model_drafted_check_is_labelled_until_it_is_changed(web):
    task = task_for("csv")
    check = task.draft.grader_spec["checks"][0]
    asked = task.consultations.create(kind="checks", asked_by=task.authors.get(), model="tiny")
    asked.proposals.create(field="grader_spec", value=check, state="accepted")
    client, url = web(task.authors.get()), f"/tasks/{task.pk}/grader/"

    drafted = client.get(url)
    client.post(f"{url}checks/1/", as_posted(client.get(f"{url}checks/1/")) | {"ordered": "on"})

    assert ["Drafted by a model" in page.text for page in (drafted, client.get(url))] == [
        True,
        False,
    ]


def test_a_check_inside_another_and_a_part_that_is_optional_are_edited_in_place(web):
    files = {"input/ledger.csv": b"item,amount\nfuel,5\n", "reference/sum.py": b"print(5)\n"}
    task = draft_task(files=files)
    client = web(task.authors.get())
    url = f"/tasks/{task.pk}/grader/checks/new/?file=sum.py&kind=program"

    page = client.get(url)
    empty = client.post(url, as_posted(page) | {"checks": 0})
    page = client.post(url, as_posted(empty) | {"add": "checks:table"})
    page = client.post(url, as_posted(page) | {"add": "checks-0-all_columns"})
    typed = {"checks-0-file": "sum.csv", "checks-0-all_columns-0-absolute": "0.5"}
    client.post(url, as_posted(page) | typed | {"command": "python3 sum.py > sum.csv"})

    assert "Checks on the files that it writes: Add at least one." in empty.text
    [inner] = parse_spec(fresh(task).draft.grader_spec).checks[0].inner
    assert (inner.kind, inner.file, inner.all_columns.absolute) == ("table", "sum.csv", 0.5)


def test_a_refused_check_keeps_what_was_typed(web):
    task = task_for("text")
    client, url = web(task.authors.get()), f"/tasks/{task.pk}/grader/checks/1/"
    typed = as_posted(client.get(url)) | {"required": "", "forbidden": "guess"}

    page = client.post(url, typed)

    assert "A check that only forbids would give marks to any file." in page.text
    assert page.context["form"]["forbidden"].value() == "guess"


def test_removing_the_last_check_leaves_the_grader_to_the_engineer(web):
    task = task_for("csv")
    client, url = web(task.authors.get()), f"/tasks/{task.pk}/grader/"

    client.post(f"{url}checks/1/remove/", {"version": client.get(url).context["grader"].version})

    assert fresh(task).draft.grader_spec == {}


@pytest.mark.slow
def test_from_an_uploaded_spreadsheet_to_a_green_audit_with_no_code(page_for, worker, tmp_path):
    task = draft_task(
        author := person("expert"),
        description="Work out the fee for each invoice in ledger.csv.",
        deliverable="A workbook, fees.xlsx, with the client and fee of each invoice.",
        files={"input/ledger.csv": b"invoice,client\nA-101,Ash Ltd\nA-102,Birch Ltd\nA-103,Elm\n"},
    )
    rows = [["A-101", "Ash Ltd", 1234.5], ["A-102", "Birch Ltd", 7.25], ["A-103", "Elm", 310.1]]
    (tmp_path / "fees.xlsx").write_bytes(
        workbook(Fees=[["Fees for March"], [], ["Invoice", "Client", "Fee"], *rows])
    )
    (tmp_path / "colleague.csv").write_text(
        "Invoice;Client;Fee\nA-101;Ash Ltd;1.234,90\nA-102;Birch Ltd;9,00\nA-103;Elm;310,10\n"
    )
    page = page_for(author)

    page.goto(f"/tasks/{task.pk}/grader/")
    page.get_by_role("link", name="Upload it as the reference").click()
    page.get_by_label("Choose reference files").set_input_files(tmp_path / "fees.xlsx")
    expect(page.get_by_role("button", name="Remove fees.xlsx")).to_be_visible()
    page.goto(f"/tasks/{task.pk}/grader/")
    page.get_by_role("button", name="Propose checks").click()
    expect(page.get_by_text("Fee: a number, within 0.005").first).to_be_visible()

    page.get_by_role("link", name="Adjust fees.xlsx").click()
    page.get_by_role("group", name="Columns 3").get_by_label("May be off by").fill("0.5")
    page.get_by_label("It earns marks").check()
    expect(page.get_by_text("For 1,234.5, from 1,234 to 1,235 passes")).to_be_visible()
    page.get_by_label("Work out the fee for each invoice").check()
    page.get_by_role("button", name="Save the check").click()

    page.get_by_label("File to try").set_input_files(tmp_path / "colleague.csv")
    page.get_by_role("button", name="Grade it").click()
    expect(page.get_by_text("Row 3 (A-102): Fee is 9, but should be 7.25 ± 0.5")).to_be_visible()
    expect(page.get_by_text("66.7%")).to_be_visible()
    expect(page.locator(".badge.good")).to_have_text("Passed")


def test_a_check_whose_reference_is_gone_stops_submission_and_can_be_removed(page_for):
    task = task_for("csv")
    VariantFile.objects.filter(path="fees.csv").update(path="renamed.csv")
    assert draft_needs(fresh(task)) == [
        "The check “fees.csv” needs the reference file fees.csv. Upload it, or remove the check."
    ]
    page = page_for(task.authors.get())
    page.goto(f"/tasks/{task.pk}/grader/")

    expect(page.get_by_text("There is no reference file fees.csv.")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove fees.csv").click()

    expect(page.get_by_text("The check is removed.")).to_be_visible()
    assert fresh(task).draft.grader_spec == {}


@pytest.mark.parametrize("name", KINDS)
def test_a_sound_check_of_any_kind_lacks_no_reference(db, name):
    assert draft_needs(task_for(name)) == []
