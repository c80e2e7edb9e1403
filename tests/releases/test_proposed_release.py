from core.models import Job
from releases import proposed_release
from releases.models import Move, Proposal, Release, RotationPolicy
from tests.factories import run_jobs
from tests.releases.factories import pool_task
from workflow import policies


def moves():
    return {move.task: move.action for move in Move.objects.all()}


def test_planning_again_keeps_the_pins(admin):
    tasks = {pool_task() for _ in range(3)}
    proposed_release.propose(by=admin)
    (first,) = moves()

    proposed_release.adjust(by=admin, remove=[first])
    proposed_release.replan(by=admin)

    (second,) = moves().keys() - {first}
    assert second in tasks
    assert moves() == {first: "hold", second: "publish"}
    proposed_release.replan(by=admin, keep_pins=False)
    assert moves() == {first: "publish"}


def test_the_schedule_proposes_once_tells_the_admins_and_never_publishes(admin):
    pool_task(), pool_task()
    proposed_release.propose_when_due()
    assert not Proposal.objects.exists()
    policies.update(RotationPolicy, by=admin, propose_every=90)

    proposed_release.propose_when_due()
    run_jobs("releases.preview")

    assert (list(moves().values()), Release.objects.count()) == (["publish"], 0)
    told = Job.objects.filter(arguments__subject="The next release is proposed")
    assert [job.arguments["address"] for job in told] == [admin.email]
    proposed_release.discard(by=admin)
    proposed_release.propose_when_due()
    assert not Proposal.objects.exists()
