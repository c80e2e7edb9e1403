import pytest

from core import blobs
from core.errors import Refused
from implementation import gate, packages
from implementation.audits.services import settle
from implementation.services import report_gap
from tests.factories import fresh
from tests.implementation.factories import code, engineer_of, packaged_task, recorded_run
from workflow import drafts, revisions
from workflow.lifecycle import Seen

pytestmark = pytest.mark.django_db


def revised(task, *, new_file="", **fields):
    author = task.authors.get()
    report_gap(task, by=engineer_of(task), seen=Seen.of(task), gap="It is unclear.")
    drafts.save_draft(fresh(task), by=author, **fields)
    if new_file:
        blob = blobs.store(b"more")
        drafts.put_file(task.variants.get(), by=author, kind="input", path=new_file, blob=blob)
    revisions.submit(task, by=author, seen=Seen.of(fresh(task)))
    return fresh(task)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"evaluation": "Totals may be off by one cent."}, "the evaluation spec"),
        ({"new_file": "rates.csv"}, "the list of files"),
    ],
)
def test_reused_code_is_not_ready_once_the_task_has_changed(change, named):
    task = packaged_task()
    recorded_run(packages.current(task))
    task = revised(task, **change)

    recorded_run(package := packages.reuse(task, by=engineer_of(task)))

    [blocker] = gate.blockers(package)
    assert blocker.startswith(f"Since revision 1, the expert has changed {named}.")


def test_it_is_ready_when_its_code_is_changed_or_answered_for_until_the_next_change():
    task = revised(packaged_task(), evaluation="Totals may be off by one cent.")
    by, folder = engineer_of(task), f"tasks/{task.slug}"

    def edited(name):
        base = packages.current(task).hash
        package = packages.put_file(task, by=by, base=base, path=f"{folder}/{name}", content=b"#")
        return recorded_run(package).package

    packages.reuse(task, by=by)
    [item] = gate.remainder(noted := edited("notes.txt"))
    settle(task, by=by, package=noted.hash, item_id=item.id, reason="It always allowed a cent.")
    assert gate.blockers(noted) == []

    task = revised(task, evaluation="Totals may be off by one dollar.")
    assert len(gate.blockers(packages.reuse(task, by=by))) == 1
    assert gate.blockers(edited("main.py")) == []


def test_a_built_package_is_not_reused_for_other_words(web):
    task = packaged_task()
    by, manifest = engineer_of(task), blobs.store_all(code(task.slug, lenient=True))
    packages.add(task, manifest, by=by, slug=task.slug, source="built")
    task = revised(task, evaluation="Totals may be off by one cent.")

    with pytest.raises(Refused, match="Build from the checks"):
        packages.reuse(task, by=by)
    assert "Reuse the last" not in web(by).get(f"/tasks/{task.pk}/implementation/").text


def test_reused_code_keeps_its_caveat_that_a_model_judges():
    task = packaged_task()
    packages.current(task).caveats.create(kind="model", key="model", text="A model decides.")
    task = revised(task, new_file="rates.csv")

    package = packages.reuse(task, by=engineer_of(task))

    assert [caveat.text for caveat in package.all_caveats()] == ["A model decides."]
