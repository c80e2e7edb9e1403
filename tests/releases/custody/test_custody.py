from releases.custody import canaries, exposure
from tests.factories import draft_task, person, run_jobs
from tests.releases.factories import pool_task, release_of, unzipped
from workflow import conflicts
from workflow.access import Access


def test_a_canary_is_found_though_it_was_wrapped_and_shouted(admin):
    task, _ = draft_task(), draft_task()
    text = f"…abc {task.canary[16:30].upper()}\n> {task.canary[30:]} def"

    assert list(canaries.tasks_in(text, by=admin)) == [task]
    assert list(canaries.tasks_in(task.canary[:-1], by=admin)) == []
    assert list(canaries.tasks_in(text, by=person("reviewer"))) == []


def test_the_exposure_record_tells_a_conflicted_admin_of_no_judge(admin, api):
    task, conflicted = pool_task(), person("admin")
    conflicts.add(task, conflicted, reason="A colleague")
    judge = task.seats.filter(kind="qc").first().user
    Access(task, judge).read_hidden("reference/totals.csv")

    def told(user):
        rows = api(user).get(f"/api/v1/tasks/{task.pk}/pool/exposure/").json()["results"]
        return [row["who"] for row in rows], list(exposure.private_tasks(user, seen_by=judge.email))

    assert told(admin) == ([judge.name], [task])
    assert told(conflicted) == (["Someone"], [])


def test_a_private_set_holds_what_is_held_out_and_each_download_is_an_exposure(admin, api):
    private, public = pool_task(), pool_task()
    release_of(public)
    made = api(admin).post("/api/v1/releases/private-sets/", {"recipient": "Sample Lab"}).json()
    url = f"/api/v1/releases/private-sets/{made['id']}/archive/"
    assert api(admin).get(url).status_code == 409
    run_jobs("releases.write_private_set")

    files = unzipped(api(admin).get(url).getvalue())

    assert [p for p in files if p.startswith("data/")] == [
        f"data/{private.slug}/base/input/ledger.csv"
    ]
    assert list(private.exposures.values_list("kind", "recipient")) == [("export", "Sample Lab")]
    assert list(exposure.private_tasks(admin, seen_by="sample lab")) == [private]
