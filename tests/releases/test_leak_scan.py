import pytest

from releases import proposed_release, publishing
from tests.factories import draft_task
from tests.implementation.factories import zipped
from tests.releases.factories import own_files, pool_task, previewed, release_of, rule_on

ANSWER = b"item,total\nrent,24817.35\nfuel,4052.9\nwater,731.25\n"
FILES = {"input/ledger.csv": b"item,amount\nrent,12.5\n", "reference/totals.csv": ANSWER}
HELPER = "tasks/{slug}/scripts/helper.py"


def matches(admin, *tasks, **options):
    proposed_release.propose(by=admin, tasks=tasks, **options)
    found = publishing.blockers(previewed())
    proposed_release.discard(by=admin)
    return found


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"extra": {HELPER: ANSWER}}, "helper.py is the same file as the withheld"),
        ({"extra": {HELPER: b"CSV = " + repr(ANSWER).encode()}}, "helper.py quotes the withheld"),
        (
            {"extra": {HELPER: b"WANT = [731.25, 4052.90, 24817.35]"}},
            "helper.py states the figures",
        ),
        ({"extra": {HELPER: zipped({"a.csv": ANSWER}).read()}}, "a.csv in tasks/"),
        ({"deliverable": "Such as 24817.35, 4052.9 and 731.25."}, "The public page of"),
    ],
)
def test_a_withheld_answer_blocks_the_release_wherever_it_is(admin, fields, says):
    task = pool_task(files=FILES, **fields)
    rule_on(task, "answer")

    assert any(says in match for match in matches(admin, task))
    assert matches(admin, task, with_references=True) == []


def test_a_file_of_a_private_task_blocks_until_both_go_out(admin):
    shared = {"input/rates.csv": b"year,rate\n2025,4.1\n"}
    task = pool_task(files=own_files() | shared)
    twin = pool_task(title="Twin", files=own_files() | shared)

    assert matches(admin, task) == [
        f"data/{task.slug}/base/input/rates.csv is the same file as "
        f"data/{twin.slug}/base/input/rates.csv of the private task “Twin”."
    ]
    release_of(task, twin)
    draft_task(files=own_files() | shared)
    assert matches(admin) == []


def test_shared_libraries_and_a_references_copy_of_an_input_are_no_match(admin):
    library = {"tasks/{slug}/grading/tables.py": b"LIMIT = 1024\n"}
    pool_task(extra=library)
    files = FILES | {"reference/ledger.csv": FILES["input/ledger.csv"]}

    assert matches(admin, pool_task(files=files, extra=library)) == []
