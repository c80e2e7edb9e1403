import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core.llm.models import Charge, ModelPolicy
from core.llm.provider import NotServed
from submissions.assistant import drafted_checks
from tests.core.llm.server import answers, fails, hangs
from tests.engine.documents.samples import pdf, saved, word
from tests.factories import draft_task, fresh, person, run_jobs
from tests.releases.factories import put_files
from workflow import drafts
from workflow.outlet.model_clients import relay_for

PARTS = dict.fromkeys(
    ["title", "description", "inputs", "software", "deliverable", "evaluation"], ""
)
JUDGED = {
    name: {"met": met, "reason": "Because."}
    for name, met in [("representative", "yes"), ("complex", "no"), ("verifiable", "partly")]
}
TABLE_CHECK = {
    "kind": "table",
    "file": "totals.csv",
    "passage": "with the columns item and total",
    "settings": '{"columns": [{"name": "item", "key": true}, '
    '{"name": "total", "type": "number", "tolerance": {"absolute": 0.5}}]}',
}


@pytest.fixture
def task(db):
    return draft_task()


@pytest.fixture
def post(api, task):
    client = api(task.authors.get())
    return lambda path, data=None, **options: client.post(
        f"/api/v1/tasks/{task.pk}/draft/{path}/", data, **options
    )


@pytest.fixture
def consult(api, task, post):
    def run(kind, **data):
        asked = post("consultations", {"kind": kind, **data}, format="multipart")
        assert asked.status_code == 202, asked.json()
        run_jobs("assistant.consult")
        url = f"/api/v1/tasks/{task.pk}/draft/consultations/{asked.json()['id']}/"
        return api(task.authors.get()).get(url).json()

    return run


def sent(chat):
    return chat.requests[-1]["messages"][1]["content"]


@pytest.mark.parametrize("brief", [lambda text: saved(word(text)), pdf], ids=["docx", "pdf"])
def test_a_brief_and_notes_become_proposals_that_change_nothing_yet(chat, task, consult, brief):
    chat.behave = answers(PARTS | {"description": "Audit the fees.", "software": "Any spreadsheet"})
    file = SimpleUploadedFile("brief", brief("Travel is half rate").read())

    found = consult("draft", notes="Round to cents", brief=file)

    assert sent(chat).endswith("Round to cents\n\nTravel is half rate")
    assert [(p["field"], p["value"]) for p in found["proposals"]] == [
        ("description", "Audit the fees.")
    ]
    assert fresh(task.draft).description.startswith("Total the amounts")
    assert list(task.exposures.values_list("kind", "recipient")) == [
        ("model", f"sample-model at 127.0.0.1:{chat.server_port}")
    ]


def test_the_history_records_what_was_accepted_and_dismissed(chat, task, consult, post):
    chat.behave = answers(PARTS | {"title": "Fee audit", "description": "Audit the fees."})
    title, description = consult("draft", notes="Fees")["proposals"]

    post(f"proposals/{title['id']}/dismiss")
    draft = post(f"proposals/{description['id']}/accept", {"base": description["base"]}).json()
    again = post(f"proposals/{title['id']}/accept", {"base": title["base"]}).json()

    assert (draft["title"], draft["description"]) == (task.title, "Audit the fees.")
    assert again["error"]["message"] == "That proposal was already dismissed."
    assert task.consultations.get().proposals.last().replaced.startswith("Total the amounts")
    assert [entry.text for entry in task.history.all()][1:] == [
        "dismissed the proposal of a model (sample-model) for “Title”",
        "accepted the proposal of a model (sample-model) for “Description”",
    ]


def test_accepting_never_writes_over_an_edit_that_was_not_seen(chat, task, consult, post):
    chat.behave = answers(PARTS | {"description": "Audit the fees."})
    [proposal] = consult("draft", notes="Fees")["proposals"]
    drafts.save_draft(task, by=task.authors.get(), description="Newer words")

    refusal = post(f"proposals/{proposal['id']}/accept", {"base": proposal["base"]}).json()

    assert (refusal["error"]["code"], fresh(task.draft).description) == ("stale", "Newer words")
    assert task.consultations.get().proposals.get().state == "open"


def test_the_reference_is_sent_only_when_an_admin_allows_it(chat, task, consult):
    chat.behave = answers(JUDGED)

    remarks = consult("criteria")["remarks"]
    without = sent(chat)
    assert relay_for(task, None) is None
    ModelPolicy.objects.update(reference_allowed=True)
    consult("criteria")

    assert [(r["about"], r["rating"]) for r in remarks] == [
        ("Representative", "yes"),
        ("Complex", "no"),
        ("Verifiable", "partly"),
    ]
    assert ("fuel,310" in without, "2400" in without, "2400" in sent(chat)) == (True, False, True)
    assert task.exposures.last().what.endswith("with the reference")


def test_a_stranger_asks_without_seeing_the_reference(chat, consult):
    ModelPolicy.objects.update(reference_allowed=True)
    chat.behave = answers(
        {"questions": [{"part": "deliverable", "question": "In which currency?"}]}
    )

    assert consult("questions")["remarks"] == [
        {"about": "Expected deliverable", "rating": "", "text": "In which currency?"}
    ]
    assert "2400" not in sent(chat)


def test_a_check_is_proposed_only_if_the_task_asks_for_it(chat, consult, post):
    strays = [TABLE_CHECK | {"file": "memo.csv"}, TABLE_CHECK | {"passage": "sorted by date"}]
    strays += [TABLE_CHECK | {"settings": "[]"}, TABLE_CHECK | {"kind": "rules"}]
    chat.behave = answers({"checks": [TABLE_CHECK, *strays]})

    found = consult("checks")
    [proposal] = found["proposals"]
    draft = post(f"proposals/{proposal['id']}/accept", {"base": proposal["base"]}).json()

    [check] = draft["grader_spec"]["checks"]
    assert [(c["name"], c["key"], c["tolerance"]["absolute"]) for c in check["columns"]] == [
        ("item", True, 0),
        ("total", False, 0.5),
    ]
    assert [remark["text"] for remark in found["remarks"]] == [
        "A check of “memo.csv”. The task does not ask for that file.",
        "A check of “totals.csv”. The passage that it quotes is not in the task.",
        "A check of “totals.csv”. Its settings are not a JSON object.",
        "A check of “totals.csv”. Check 1, columns: Input should be a valid string. "
        "Check 1, columns: Input should be a valid string.",
    ]
    assert "thresholds*: [Threshold]" in drafted_checks.instructions()


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        (hangs, "did not answer within"),
        (fails(429), "limiting how often it is asked"),
        (answers(None, refusal="No."), "declined to answer"),
        (answers(json.dumps(PARTS)[:20], finish_reason="length"), "was cut off"),
    ],
)
def test_a_failure_is_explained_and_the_notes_are_kept(
    chat, web, settings, task, consult, behaviour, message
):
    chat.behave = behaviour
    settings.MODEL_TIMEOUT = 0.2 if behaviour is hangs else 30

    found = consult("draft", notes="An hour of notes")

    page = web(task.authors.get()).get(f"/tasks/{task.pk}/edit/assistant/")
    assert (found["job"]["state"], found["proposals"]) == ("failed", [])
    assert message in page.text
    assert page.context["form"]["notes"].value() == "An hour of notes"


def test_a_scanned_brief_is_refused_before_anything_is_sent(chat, consult):
    found = consult("draft", brief=SimpleUploadedFile("scan.pdf", pdf("").read()))

    assert found["job"]["error"].startswith("scan.pdf holds no text")
    assert chat.requests == []


def test_a_cancelled_request_is_never_sent(chat, api, task, post):
    asked = post("consultations", {"kind": "questions"}).json()
    repeated = post("consultations", {"kind": "questions"})

    api(task.authors.get()).delete(f"/api/v1/tasks/{task.pk}/draft/consultations/{asked['id']}/")
    run_jobs("assistant.consult")

    assert (repeated.status_code, chat.requests) == (409, [])


def test_with_no_model_the_portal_says_so(post):
    refusal = post("consultations", {"kind": "questions"}).json()

    assert refusal["error"]["message"] == "No model is set up on this portal."


def test_only_an_admin_allows_a_provider_and_withdrawing_covers_references(chat, api, web):
    admin, url = person("admin"), "/api/v1/model-policy/"
    prices = {"monthly_cap": "2", "input_price": "1", "output_price": "4"}

    web(admin).post("/admin/model/", prices | {"allowed": "on", "reference_allowed": "on"})
    allowed = api(admin).get(url).json()
    withdrawn = api(admin).patch(url, {"allowed": False}).json()

    assert api(person("expert")).patch(url, {"allowed": True}).status_code == 403
    assert (allowed["reference_allowed"], allowed["monthly_cap"]) == (True, "2.00")
    assert withdrawn == allowed | {"allowed": False, "reference_allowed": False}


@pytest.mark.parametrize("allowed", [False, True])
def test_the_evaluation_spec_goes_only_where_references_may(chat, task, consult, allowed):
    ModelPolicy.objects.update(reference_allowed=allowed)
    chat.behave = answers(JUDGED)

    consult("criteria")
    consult("questions")

    told = [task.draft.evaluation in json.dumps(request) for request in chat.requests]
    assert told == [allowed, False]


def test_personal_data_reaches_the_model_from_no_file_text_or_note(chat, task, consult):
    ModelPolicy.objects.update(reference_allowed=True)
    chat.behave, address = answers(JUDGED), "someone@sample-clinic.org"
    put_files(task.variants.get(), {"input/patients.csv": address.encode()})

    consult("criteria")
    in_notes = consult("draft", notes=f"Ask {address}")["job"]["error"]
    with pytest.raises(NotServed, match=r"an e-mail address in base/input/patients\.csv"):
        relay_for(task, None)({"messages": [{"role": "user", "content": address}]})
    drafts.save_draft(task, by=task.authors.get(), software=f"Ask {address}")
    in_text = consult("criteria")["job"]["error"]

    assert "an e-mail address in your notes" in in_notes
    assert "an e-mail address in “Target software”" in in_text
    assert [address in json.dumps(request) for request in chat.requests] == [False]
    assert (task.exposures.count(), Charge.objects.count()) == (1, 1)
