import io
import json
import zipfile

import pytest

from core.errors import Forbidden, Invalid, Refused
from core.models import Blob
from implementation import packages
from implementation.builder import build_inputs
from implementation.builder.services import build_package
from implementation.outside_runs.models import OutsideRuns
from implementation.services import hand_over
from qc import committee, gate, queries, seating, solve_jobs, solves
from qc.models import QcPolicy
from tests.engine.exchange.run_folders import probe_runs
from tests.factories import INPUT, REFERENCE, accepted_task, fresh, person, run_jobs, seat
from tests.implementation.builder.test_services import TABLE
from tests.implementation.factories import engineer_of, recorded_run, task_in_qc, zipped
from tests.qc.factories import seat_committee, sign, solve_in_hand, upload
from workflow import conflicts, seats
from workflow.lifecycle import Seen, lock
from workflow.models import Stage

pytestmark = pytest.mark.django_db
WRONG = b"item,total\nfuel,415\nrent,2400\n"


@pytest.fixture
def task():
    QcPolicy.objects.create(quorum=1)
    return task_in_qc()


@pytest.fixture
def member(task):
    return seat_committee(task)[0]


def graded(task, work, score):
    solve = solve_in_hand(task)
    solves.hand_in(solve, by=solve.seat.user, files=[upload(work)])
    solve = fresh(solve)
    solve_jobs.keep_grade(lock(task), solve, score, solve_jobs.differences(solve), by=None)
    return solve


def unzipped(response):
    with zipfile.ZipFile(io.BytesIO(response.getvalue())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_required_solve_runs_through_the_api_and_the_sandbox(api, task):
    QcPolicy.objects.update(blind_solves="always")
    solver, (member,) = person("expert"), seat_committee(task)
    with pytest.raises(Refused, match="yet to be finished"):
        sign(task, member)
    run_jobs("qc.prepare_solve")
    url = f"/api/v1/tasks/{task.pk}/qc/solves/{queries.all_solves(task).get().pk}/"

    given = unzipped(api(solver).get(f"{url}given/"))
    first, second = (
        api(solver).post(f"{url}work/", {"files": upload(REFERENCE)}, "multipart") for _ in "12"
    )
    run_jobs("qc.grade_solve")
    sign(task, member)

    assert (sorted(given), given["input/ledger.csv"]) == (["PROMPT.md", "input/ledger.csv"], INPUT)
    assert (first.status_code, second.status_code) == (200, 409)
    assert api(solver).get(url).json()["score"] == 1
    assert fresh(task).stage == Stage.ADMITTED


def test_a_solver_is_a_peer_who_could_never_have_seen_the_reference(task, member):
    seat(task, declined := person("reviewer"), "reviewer")
    seats.revoke(task.seats.filter(user=declined))
    task.exposures.create(user=person("expert"), kind="export", what="A private set")
    conflicts.add(task, person("expert"), reason="A friend")
    person("admin", "expert")
    person("expert", subfields=["1.1"])
    peer = person("expert")

    assert list(committee.peers(task)) == [peer]


def test_a_solver_who_has_since_been_exposed_cannot_hand_in(task, member):
    solve = solve_in_hand(task)
    task.exposures.create(user=solve.seat.user, kind="export", what="A private set")

    with pytest.raises(Refused, match="would not be blind"):
        solves.hand_in(solve, by=solve.seat.user, files=[upload(WRONG)])


def test_a_solve_that_is_declined_passes_to_the_next_peer(task, member):
    solve = solve_in_hand(task)
    seating.decline(task, by=solve.seat.user, seen=Seen.of(task), reason="No time.")
    assert gate.solve_blockers(task) == [gate.NO_SOLVER]

    peer = person("expert")
    gate.advance(task)

    assert fresh(solve).seat.user == peer


@pytest.mark.parametrize(
    ("cause", "left"),
    [("slip", []), *((cause, [gate.FAULTY]) for cause in ("context", "bound", "reference"))],
)
def test_only_the_solvers_slip_lets_the_task_through(task, member, cause, left):
    solve = graded(task, WRONG, 0)
    assert gate.solve_blockers(task) == [gate.UNSETTLED]

    solves.settle(solve, by=member, causes={solve.differences.get().pk: cause}, note="Added up.")

    assert gate.solve_blockers(task) == left


def test_a_settled_solve_is_an_example_as_its_last_ruling_says(task, member):
    solve = graded(task, WRONG, 0)
    kept = []
    for cause in ("slip", "bound", "context"):
        solves.settle(solve, by=member, causes={solve.differences.get().pk: cause}, note="Seen.")
        kept.append([(e.is_right, e.files) for e in build_inputs.examples_of(task, task.revision)])

    assert kept == [[(False, solve.work)], [(True, solve.work)], []]


def test_a_built_package_is_admitted_though_a_settled_slip_adds_an_example():
    QcPolicy.objects.create(quorum=1)
    task = accepted_task(engineer=(engineer := person("engineer")), grader_spec={"checks": [TABLE]})
    recorded_run(package := build_package(task, by=engineer))
    hand_over(task, by=engineer, seen=Seen.of(task), package=package.hash)
    (member,) = seat_committee(task := fresh(task))
    solve = graded(task, WRONG, 0)

    solves.settle(solve, by=member, causes={solve.differences.get().pk: "slip"}, note="Seen.")
    sign(task, member)

    assert (task.grader_examples.count(), fresh(task).stage) == (1, Stage.ADMITTED)


def test_lost_marks_cannot_be_explained_away_cancelled_or_settled_by_the_author(task, member):
    solve = graded(task, REFERENCE, 0)
    causes = {solve.differences.get(field="The score").pk: "harmless"}

    with pytest.raises(Invalid, match="must have cost them"):
        solves.settle(solve, by=member, causes=causes, note="Fine.")
    with pytest.raises(Refused, match="stands"):
        solves.cancel(solve, by=member)
    with pytest.raises(Forbidden):
        solves.settle(solve, by=task.authors.get(), causes=causes, note="Fine.")


def test_a_graders_error_is_no_score_and_can_be_tried_again(task, member):
    solve = solve_in_hand(task)
    broken = {p: h for p, h in solve.package.manifest.items() if "/reference/" not in p}
    task.packages.update(manifest=broken)
    solves.hand_in(solve, by=solve.seat.user, files=[upload(REFERENCE)])

    run_jobs("qc.grade_solve")
    assert (fresh(solve).score, fresh(solve).status) == (None, "Stopped on an error")
    solves.retry(solve, by=member)

    assert (fresh(solve).status, gate.solve_blockers(task)) == ("Being graded", [gate.UNSOLVED])


def test_a_zip_of_the_output_folder_is_unpacked_and_a_bad_one_loses_no_turn(task, member):
    solve = solve_in_hand(task)
    solver = solve.seat.user
    with pytest.raises(Invalid, match="could escape"):
        solves.hand_in(solve, by=solver, files=[zipped({"../totals.csv": WRONG})], unpack=True)

    solves.hand_in(solve, by=solver, files=[zipped({"output/a/totals.csv": WRONG})], unpack=True)

    assert list(fresh(solve).work) == ["a/totals.csv"]


def test_work_on_a_task_that_runs_elsewhere_is_graded_by_a_run_of_its_own_kit(api, task, member):
    solve = solve_in_hand(task)
    OutsideRuns.objects.create(
        package=solve.package, archive=Blob.objects.first(), result={}, made_by=engineer_of(task)
    )
    solves.hand_in(solve, by=solve.seat.user, files=[upload(WRONG)])
    url = f"/api/v1/tasks/{task.pk}/qc/solves/{solve.pk}/elsewhere/"
    kit = unzipped(api(member).get(url))

    def send(package_hash):
        runs = probe_runs(package_hash, task=task.slug, correct={"score": 0.5})
        return api(member).post(url, {"archive": zipped(runs)}, "multipart")

    assert kit[f"data/{task.slug}/base/output_test_pos/totals.csv"] == WRONG
    assert send(solve.package.hash).status_code == 400
    answer = send(json.loads(kit["fivegate_probe/package.json"])["hash"]).json()
    assert (answer["score"], [each["field"] for each in answer["differences"]]) == (0.5, ["total"])


@pytest.mark.parametrize("path", ["totals.csv", "output/totals.csv", "My work/output/totals.csv"])
def test_a_zip_of_the_work_is_unpacked_unasked(task, member, path):
    solve = solve_in_hand(task, prompt="Write output/totals.csv.")

    solves.hand_in(solve, by=solve.seat.user, files=[zipped({path: REFERENCE}, "Work.ZIP")])

    assert list(fresh(solve).work) == ["totals.csv"]


def test_a_zip_that_the_task_asks_for_stays_whole(task, member):
    solve = solve_in_hand(task, prompt="Write output/site.zip.")

    solves.hand_in(solve, by=solve.seat.user, files=[zipped({"a.html": b"a"}, "site.zip")])

    assert list(fresh(solve).work) == ["site.zip"]


def test_work_under_another_name_is_refused_and_loses_no_turn(task, member):
    solve = solve_in_hand(task, prompt="Write output/totals.csv.")

    with pytest.raises(Invalid, match="asks for totals"):
        solves.hand_in(solve, by=solve.seat.user, files=[upload(REFERENCE, "totals (1).csv")])

    assert fresh(solve).is_with_solver


def test_a_member_can_ask_the_same_solver_again_and_the_first_try_stays(task, member):
    person("expert")
    first = graded(task, WRONG, 0)

    second = solves.ask_again(first, by=member)
    queries.all_solves(task).filter(pk=second.pk).update(state="solving")
    gate.advance(task)

    assert fresh(second).seat.user == first.seat.user
    assert gate.solve_blockers(task) == [gate.UNSETTLED, gate.UNSOLVED]
    with pytest.raises(Refused, match="once for each try"):
        solves.ask_again(first, by=member)


def test_a_caveat_calls_for_a_blind_solve_by_default(task, member):
    assert gate.solve_blockers(task) == []
    packages.current(task).caveats.create(kind="waiver", key="k", text="A wide bound")

    gate.advance(task)

    assert (gate.solve_blockers(task), queries.all_solves(task).count()) == ([gate.UNSOLVED], 1)


def test_a_solver_reads_neither_the_revision_nor_its_files_before_or_after(task, member, api, web):
    solve = solve_in_hand(task)
    solver, url = solve.seat.user, f"tasks/{task.pk}/revisions/1/"
    file = f"{url}files/base/input/ledger.csv"

    def answers(who):
        asked = [api(who).get(f"/api/v1/{url}"), api(who).get(f"/api/v1/{file}")]
        found = api(who).get("/api/v1/tasks/", {"q": "amounts"}).json()["count"]
        return [*(answer.status_code for answer in (*asked, web(who).get(f"/{url}"))), found]

    before = answers(solver)
    solves.hand_in(solve, by=solver, files=[upload(WRONG)])

    assert (before, answers(solver), answers(member)) == (
        [403, 403, 302, 0],
        before,
        [200, 200, 200, 1],
    )
