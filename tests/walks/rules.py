"""What holds after every move. Each compares the portal with what the walk remembers."""

import re

from core.models import Blob
from implementation import packages
from qc import queries
from qc.models import QcPolicy
from review import queries as reviews
from tests.factories import fresh
from trials.queries import scored
from workflow.access import Access, visible_tasks
from workflow.models import Conflict, Entry, Seat

RULES = []


def rule(check):
    RULES.append(check)
    return check


def notes_path(task):
    """Where the walk's engineer writes the words that their code follows."""
    return f"tasks/{task.slug}/notes.md"


def faults_of(task):
    return dict(task.faults.values_list("pk", "state"))


def standing(task):
    task = fresh(task)
    at_work = task.seats.open().filter(round__gt=0, user__is_active=True).exclude(kind="qc")
    work = [
        [review for round_ in task.rounds.all() for review in round_.reviews.counted()],
        list(queries.signoffs(task)),
        list(queries.current_admissions().filter(variant__task=task)),
        list(at_work.filter(kind__in=["reviewer", "chair"])),
    ]
    return {"stage": task.stage, "faults": faults_of(task), "work": work}


def content(task):
    package = packages.latest(task)
    return task.revision and task.revision.hash, package and package.hash


@rule
def a_decided_round_never_changes(w, task):
    for view in reviews.rounds_of(Access(task, w.auditor)):
        if decision := getattr(view.round, "decision", None):
            said = [(r.reviewer.partition(" (")[0], r.vote, r.for_authors) for r in view.reviews]
            now = decision.verdict, said, [seat.pk for seat in view.seats], view.round.mean
            assert said
            assert w.rounds.setdefault(view.round.pk, now) == now


@rule
def history_only_grows(w, task):
    now = list(task.history.values_list("pk", "actor", "text", "to_stage"))
    before, w.histories[task.pk] = w.histories.get(task.pk, []), now
    assert now[: len(before)] == before
    assert [stage for *_, stage in now if stage][-1] == task.stage


@rule
def a_ruling_stays_and_only_a_change_repairs(w, task):
    for pk, state in faults_of(task).items():
        was, reported_on = w.faults.get(pk) or (state, content(task))
        assert state == was or was in ("open", "upheld")
        assert state == was or state != "repaired" or content(task) != reported_on
        assert state != "upheld" or task.stage != "admitted" or queries.quarantined_variants(task)
        w.faults[pk] = state, reported_on


@rule
def one_who_owes_a_review_reads_no_other_judge(w, task):
    if task.stage not in ("review", "quarantined"):
        return
    owed = task.seats.filter(kind="reviewer", review=None, revoked=False, sealed=False)
    for seat in owed.filter(user__is_reviewer=True):
        access = Access(task, seat.user)
        [view] = [view for view in reviews.rounds_of(access) if view.round.number == seat.round]
        comments = [comment for thread in view.threads for comment in thread.comments]
        authors = {f"Said by {author.pk}." for author in task.authors}
        read = {comment.text for comment in comments} - authors
        assert (view.reviews, read - {f"Said by {seat.user_id}."}) == ([], set())


@rule
def each_result_counts_once_under_one_name(w, task):
    assert sorted(scored().values_list("trial", "score")) == sorted(w.results.items())
    assert len(set(scored().values_list("trial__harness"))) <= 1


@rule
def evidence_covers_the_task_as_it_is(w, task):
    if task.stage in ("implementation", "qc", "admitted"):
        assert task.accepted.description == task.revision.description
    if task.stage != "admitted" and not (task.stage == "qc" and task.handovers.exists()):
        return
    package, revision = packages.current(task), task.revision
    assert packages.revision_files(revision, task.slug).items() <= package.manifest.items()
    assert package.evidence().filter(verdict="pass").exists()
    if notes := Blob.objects.filter(pk=package.manifest.get(notes_path(task)), erased_at=None):
        assert notes[0].read().decode() == revision.description + revision.evaluation
    if task.stage == "admitted":
        admissions = queries.current_admissions().filter(variant__task=task)
        assert {(a.revision, a.package.hash) for a in admissions} <= {(revision, package.hash)}
        signed = queries.signoffs(task).filter(package__hash=package.hash)
        assert signed.count() >= QcPolicy.load().quorum


@rule
def access_ends_when_it_is_ended(w, task):
    authors = task.seats.filter(kind="author").values("user")
    barred = Conflict.objects.filter(task=task).exclude(user__in=authors).select_related("user")
    for user in (conflict.user for conflict in barred):
        assert user.is_admin or not visible_tasks(user).filter(pk=task.pk).exists()
        assert not task.seats.open().filter(user=user).exists()
    assert not task.seats.open().filter(user__in=authors).exclude(kind=Seat.Kind.AUTHOR)
    for token in w.ended_tokens[-1:]:
        answer = w.visitor.get("/api/v1/inbox/", headers={"Authorization": f"Bearer {token}"})
        assert answer.status_code == 401
    for name in w.erased_names:
        assert not Entry.objects.filter(note__regex=rf"{re.escape(name)}($|\D)").exists()
