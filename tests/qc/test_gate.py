import pytest

from core.errors import Forbidden, Invalid, Refused, Stale
from implementation import packages
from portal.first_run import fit_quorums
from qc import gate, queries, services
from qc.models import QcPolicy
from tests.factories import fresh, person
from tests.implementation.factories import recorded_run, task_in_qc
from tests.qc.factories import admitted_task, seat_committee, sign
from workflow import conflicts
from workflow.lifecycle import Seen
from workflow.models import Stage

pytestmark = pytest.mark.django_db


def test_the_last_signature_of_the_quorum_admits_each_variant():
    task = task_in_qc()
    first, second = seat_committee(task)

    sign(task, first)
    assert (fresh(task).stage, gate.blockers(task)) == (Stage.QC, [gate.UNSIGNED])
    sign(task, second)

    admission = queries.current_admissions().get()
    assert fresh(task).stage == Stage.ADMITTED
    assert (admission.variant, admission.revision, admission.package) == (
        task.variants.get(),
        task.revision,
        task.handovers.get().package,
    )


def test_the_committee_leaves_out_authors_engineers_and_ties_and_prefers_the_subfield():
    author = person("expert", "qc", affiliation="Sample Bank")
    task = task_in_qc(author, engineer=person("engineer", "qc"))
    person("qc", affiliation="Sample Bank")
    conflicts.add(task, person("qc"), reason="A friend")
    person("qc", subfields=["1.1"])
    neighbour, peer = person("qc", subfields=["6.2"]), person("qc")

    gate.advance(task)

    assert [seat.user for seat in queries.members(task)] == [peer, neighbour]


def test_a_team_of_four_needs_one_signature():
    fit_quorums(4)

    assert queries.signoffs(admitted_task(person("expert", "admin"))).count() == 1


def test_a_signature_needs_a_seat_the_package_every_check_and_every_caveat():
    QcPolicy.objects.update_or_create(defaults={"blind_solves": "on_request"})
    task = task_in_qc()
    member, _ = seat_committee(task)
    packages.current(task).caveats.create(kind="waiver", key="k", text="Row order counts.")

    with pytest.raises(Forbidden):
        sign(task, person("admin", "qc"))
    with pytest.raises(Stale):
        sign(task, member, package="0" * 64)
    with pytest.raises(Invalid, match="Left: “The bounds are fair”"):
        sign(task, member, checks=["reference", "reproducible", "context"])
    with pytest.raises(Invalid, match="Left: Row order counts"):
        sign(task, member, caveats=[])

    assert [caveat.key for caveat in sign(task, member).caveats.all()] == ["k"]


def test_a_package_that_has_since_failed_cannot_be_signed():
    task = task_in_qc()
    member, _ = seat_committee(task)
    recorded_run(packages.current(task), unchecked=["No model is set up."])

    with pytest.raises(Refused, match="no passing dry-run"):
        sign(task, member)


def test_a_signature_stops_counting_when_its_member_is_found_in_conflict():
    task = task_in_qc()
    first, second = seat_committee(task)
    sign(task, first)
    conflicts.add(task, first, reason="A friend")

    sign(task, second)

    assert gate.blockers(task) == [gate.SHORT, gate.UNSIGNED]


@pytest.mark.parametrize(("to", "stage"), services.BACK_TO.items())
def test_one_member_can_send_it_back(to, stage):
    task = task_in_qc()
    member, _ = seat_committee(task)

    services.send_back(task, by=member, seen=Seen.of(task), to=to, reason="Fuel is wrong.")

    assert (fresh(task).stage, task.history.last().note) == (stage, "Fuel is wrong.")
