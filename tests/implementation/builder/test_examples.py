import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core import jobs
from core.errors import Forbidden, Invalid, Refused
from core.models import Blob
from implementation import gate
from implementation.builder import build_inputs, builds, examples, queries, services
from implementation.builder.models import Build
from implementation.packages import current, put_file, restore
from tests.factories import REFERENCE, accepted_task, draft_task, fresh, person, run_jobs, seat
from tests.implementation.builder.test_services import TABLE, grader
from workflow import revisions
from workflow.lifecycle import Seen
from workflow.models import Task

pytestmark = pytest.mark.django_db
SWAPPED = b"item,total\nrent,2400\nfuel,405\n"


@pytest.fixture
def task():
    return draft_task(grader_spec={"checks": [TABLE | {"role": "gate"}]})


def keep(task, data, name, is_right=True, by=None):
    by = by or task.authors.get()
    tryout = builds.try_file(fresh(task), by=by, file=SimpleUploadedFile("a.csv", data))
    return examples.keep(task, by=by, tryout=tryout.pk, name=name, is_right=is_right)


def test_examples_are_packaged_and_a_misjudged_one_fails_the_audit(task, api):
    right = keep(task, SWAPPED, "swapped")
    keep(task, REFERENCE + b"\n", "called wrong", is_right=False)
    run_jobs("builder.build", "implementation.run")
    seat(task, reviewer := person("reviewer"), "reviewer")
    revisions.submit(task, by=task.authors.get(), seen=Seen.of(task))
    url = f"/api/v1/tasks/{task.pk}/grader/"

    seen = api(reviewer).get(url).json()
    file = api(reviewer).get(f"{url}examples/{right.pk}/files/totals.csv")

    assert seen["audit"]["verdict"] == "fail"
    assert [(each["name"], each["score"], each["is_misjudged"]) for each in seen["examples"]] == [
        ("swapped", 1, False),
        ("called wrong", 1, True),
    ]
    path = f"data/{fresh(task).slug}/base/examples/right/swapped/totals.csv"
    assert grader(task, reviewer).build.package.manifest[path] == right.files["totals.csv"]
    assert file.getvalue() == SWAPPED
    assert task.exposures.filter(user=reviewer).last().what == f"totals.csv of the {right}"
    with pytest.raises(Forbidden):
        keep(task, b"item,total\n", "mine", by=reviewer)


def test_removing_the_last_example_gives_the_build_that_there_was_without_any(task):
    author = task.authors.get()
    before = builds.audit(task, by=author)
    example = keep(task, SWAPPED, "swapped")
    with_it = grader(task, author).build

    examples.remove(task, by=author, example=example.pk)

    assert before == grader(task, author).build != with_it


def test_a_revision_keeps_its_examples_while_the_next_draft_changes_its_own(task):
    author, first = task.authors.get(), keep(task, SWAPPED, "swapped")
    revision = revisions.submit(task, by=author, seen=Seen.of(task))
    Task.objects.update(stage="changes")

    examples.remove(task, by=author, example=first.pk)
    second = keep(task, b"item,total\n", "empty", is_right=False)

    task = fresh(task)
    assert [build_inputs.examples_of(task, text) for text in (revision, task.draft)] == [
        [first],
        [second],
    ]


@pytest.mark.parametrize("name", ["../up", "a/b", "made 1", "Blind solve 2", "SWAPPED", "x" * 81])
def test_an_example_needs_a_name_of_its_own_that_can_name_a_folder(task, name):
    keep(task, SWAPPED, "swapped")

    with pytest.raises(Invalid, match=r"(?i)name"):
        keep(task, b"item,total\n", name)


def test_one_file_cannot_be_both_right_and_wrong(task):
    keep(task, SWAPPED, "swapped")

    with pytest.raises(Refused, match="kept already, as the right example “swapped”"):
        keep(task, SWAPPED, "other", is_right=False)


def test_the_engineers_package_lacks_an_example_until_it_is_built_again():
    task = accepted_task(engineer=(engineer := person("engineer")), grader_spec={"checks": [TABLE]})
    packages = [services.build_package(task, by=engineer)]

    keep(task, SWAPPED, "swapped", by=engineer)
    assert gate.blockers(packages[0])[0].startswith("Build the package again")
    packages.append(services.build_package(task, by=engineer))

    assert [queries.lacks_examples(grader(task, engineer), p) for p in packages] == [True, False]
    assert gate.blockers(packages[1]) == ["Dry-run the package."]


def test_a_restored_package_says_whether_it_matches_the_checks():
    task = accepted_task(engineer=(engineer := person("engineer")), grader_spec={"checks": [TABLE]})
    old = services.build_package(task, by=engineer)
    keep(task, SWAPPED, "swapped", by=engineer)
    new = services.build_package(task, by=engineer)

    def blockers_of_restored(package):
        return gate.blockers(restore(fresh(task), by=engineer, hash=package.hash))

    behind = ["Build the package again: the checks or the examples have changed."]
    assert list(map(blockers_of_restored, [old, new, old])) == [
        behind,
        ["Dry-run the package."],
        behind,
    ]

    path = f"tasks/{old.slug}/main.py"
    code = Blob.objects.get(pk=old.manifest[path]).read()
    for content in (code + b"# An edit.\n", code):
        put_file(fresh(task), by=engineer, base="", path=path, content=content)
    assert gate.blockers(current(fresh(task))) == behind

    task.packages.update(built_from="")  # as the first version left them
    assert "no record of which checks" in blockers_of_restored(new)[0]
    assert gate.blockers(services.build_package(task, by=engineer)) == ["Dry-run the package."]


def test_the_audits_panel_brings_the_examples_only_to_the_page_that_lists_them(web):
    task = draft_task(grader_spec={"checks": [TABLE]})
    builds.audit(task, by=(author := task.authors.get()))
    jobs.cancel(Build.objects.get().job)
    client, url, asked = web(author), f"/tasks/{task.pk}/grader/", {"HX-Request": "true"}

    alone = client.get(f"{url}audit/", headers=asked).text
    beside = client.get(f"{url}audit/", headers=asked | {"X-With-Examples": "1"}).text

    assert ('id="examples"' in alone, 'id="examples"' in beside) == (False, True)
    assert "X-With-Examples" in client.get(url).text
