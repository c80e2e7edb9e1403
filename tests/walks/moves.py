"""What each role can do. A move may be refused; it asserts what must hold if it is not."""

from dataclasses import dataclass
from typing import Any

from core import blobs
from core.llm.provider import Provider
from core.models import Blob
from exchange import exports
from experts.models import Role
from experts.services import set_roles
from implementation import packages
from implementation import services as engineering
from operations import account_closure
from qc import faults, gate, queries, solve_jobs, solves
from qc import seating as qc_seating
from qc import services as qc
from releases import proposed_release, publishing, takedowns
from releases.custody import private_sets
from releases.models import Proposal
from review import decisions, discussion, seating
from submissions.authors import add_coauthor
from tests.exchange.trees import imported, task_files
from tests.factories import ACCOUNTANTS, fresh, person, run_jobs, submitted_task
from tests.implementation.factories import code, recorded_run
from tests.qc.factories import sign, upload
from tests.releases.factories import own_files, previewed, unzipped
from tests.review.factories import review
from tests.walks.rules import faults_of, notes_path, standing
from tests.walks.world import PATIENT, marks
from trials import amendments, recording
from trials.attempts import Attempt
from trials.models import Placement, Trial
from workflow import conflicts, drafts, lifecycle, revisions
from workflow.lifecycle import Seen
from workflow.models import Exposure, RevisionVariant, Stage, Task
from workflow.outlet.model_clients import client_for

VERDICTS = ["accept"] * 4 + ["minor_revision"] * 2 + ["reject"]
AT_A_GATE = "review implementation qc admitted"
MOVES = []


class Idle(Exception):
    """There is nothing to make this move on."""


@dataclass
class Move:
    make: Any
    stages: list[str]
    weight: float
    # Whoever makes it needs one of these roles and, to judge, independence.
    roles: list[str]
    judges: bool


def move(stages="", weight=1, roles="", judges=False):
    def register(make):
        MOVES.append(Move(make, stages.split() or Stage.values, weight, roles.split(), judges))
        return make

    return register


def said(w, task, *kinds):
    return {"by": w.actor(task, *kinds), "seen": Seen.of(task), "reason": "As I see it."}


# Authors


@move(weight=0.3)
def submit_another(w, task):
    if author := w.pick(w.people().filter(is_expert=True, vettings__isnull=False)):
        submitted_task(author, files=own_files())


@move("draft changes", 25, "expert admin")
def revise(w, task):
    by = w.actor(task, "author")
    if task.origin == "imported":
        stated = {"rights": task.draft.rights or "own", "no_personal_data": True}
        parts = dict.fromkeys(["software", "deliverable", "evaluation"], "As before.")
        drafts.save_draft(task, by=by, occupations=[ACCOUNTANTS], **stated, **parts)
    if w.chance(0.5):
        part = w.pick(["description", "evaluation"])
        drafts.save_draft(task, by=by, **{part: f"Total the ledger, take {len(w.trail)}."})
    if task.takedowns.exists() or w.chance(0.5):
        for variant in task.variants.all():
            notes = {"input/notes.txt": PATIENT if w.chance(0.1) else b"None."}
            for name, content in (own_files() | notes).items():
                kind, _, path = name.partition("/")
                drafts.put_file(variant, by=by, kind=kind, path=path, blob=blobs.store(content))
    revisions.submit(task, by=by, seen=Seen.of(task), note="As asked.")


@move("draft changes", 5)
def name_a_conflict(w, task):
    judges = w.people().filter(seats__task=task).exclude(seats__kind="author")
    named = w.pick(judges) or w.pick(w.people())
    conflicts.declare(task, by=w.actor(task, "author"), email=named.email, reason="A rival")


@move("changes", 2, "expert admin")
def add_an_author(w, task):
    add_coauthor(task, by=w.actor(task, "author"), email=w.pick(w.people()).email)


@move(weight=0.3)
def withdraw(w, task):
    lifecycle.withdraw(task, **said(w, task, "author"))


@move("withdrawn", 20)
def reopen(w, task):
    lifecycle.reopen(task, by=w.actor(task, "author"), seen=Seen.of(task))


# Review


@move("review", 25, "reviewer admin", judges=True)
def write_a_review(w, task):
    by = w.actor(task, "reviewer")
    if w.chance(0.2) and (earlier := w.pick(task.seats.filter(review__isnull=False))):
        by = w.by = earlier.user
    review(task, by, w.pick(VERDICTS), for_authors=f"Said by {by.pk}.")


@move("review", 4)
def comment(w, task):
    by, audience = w.actor(task, "reviewer", "chair"), w.pick(["authors", "committee"])
    discussion.start_thread(task, by=by, audience=audience, text=f"Said by {by.pk}.")


@move("review", 2)
def decline_a_review(w, task):
    seating.decline(task, conflict=w.chance(0.5), **said(w, task, "reviewer", "chair"))


def votes(round_):
    return list(round_.reviews.counted().values_list("seat", "vote"))


@move("review", 20, "reviewer admin", judges=True)
def decide(w, task):
    """Sometimes from a page that was opened several moves ago."""
    if round_ := task.rounds.filter(revision=task.revision).first():
        read = w.readings.pop(round_, None) or (round_.reviews_hash, votes(round_))
        if w.chance(0.3):
            w.readings[round_] = read
            raise Idle
        terms = {"verdict": w.pick(VERDICTS), "summary": "So.", "short_handed": True}
        by = w.actor(task, "chair")
        decisions.decide(task, by=by, seen=Seen.of(task), reviews_hash=read[0], **terms)
        assert votes(round_) == read[1]


@move("review", 6)
def decide_in_bulk(w, task):
    """A preview, or its confirmation some moves later, perhaps with another verdict."""
    rounds = [round_.pk for each in w.tasks() for round_ in each.rounds.open()]
    terms = {"by": w.admin, "verdict": w.pick(VERDICTS), "summary": "So."}
    if not w.previews:
        shown = decisions.decide_many(rounds, **terms)
        w.previews = {o.round.pk: (terms["verdict"], o.refusal, votes(o.round)) for o in shown}
        return
    shown, w.previews = w.previews, {}
    if w.chance(0.7):
        terms["verdict"] = next(iter(shown.values()))[0]
    for outcome in decisions.decide_many(list(shown), confirm=True, **terms):
        if not outcome.refusal:
            round_ = fresh(outcome.round)
            assert (round_.decision.verdict, "", votes(round_)) == shown[round_.pk]


@move(f"{AT_A_GATE} quarantined")
def declare_a_conflict(w, task):
    if judge := w.pick(w.people().filter(seats__task=task)):
        conflicts.declare(task, by=w.admin, email=judge.email, reason="A colleague")


@move(weight=1.5)
def lift_a_conflict(w, task):
    if (conflict := w.pick(task.conflicts.order_by("pk"))) is None:
        raise Idle
    conflicts.lift(conflict, by=w.admin)


# Implementation


@move("implementation", 30, "engineer", judges=True)
def build_and_hand_over(w, task):
    """With new code, with the last package's, or with no change; and not always with a run."""
    if task.seats.open().filter(user=None).exists():
        engineer = w.pick(w.people().filter(is_engineer=True)) or person("engineer")
        engineering.claim(task, by=engineer, seen=Seen.of(task))
    by, how = w.actor(task, "engineer"), w.pick(["write", "write", "reuse", "keep"])
    if how == "write":
        text = task.revision.description + task.revision.evaluation
        files = code(task.slug) | {notes_path(task): text.encode()}
        files[f"tasks/{task.slug}/main.py"] += f"# {len(w.trail)}".encode()
        packages.add(task, blobs.store_all(files), by=by, slug=task.slug, source="uploaded")
    elif how == "reuse":
        packages.reuse(task, by=by)
    if (package := packages.current(task)) and w.chance(0.8):
        recorded_run(package)
    engineering.hand_over(task, by=by, seen=Seen.of(task), package=package.hash if package else "")


@move("implementation", 3, "engineer", judges=True)
def report_a_gap(w, task):
    engineering.report_gap(task, by=w.actor(task, "engineer"), seen=Seen.of(task), gap="Unclear.")


# QC


@move("qc", 25, "qc", judges=True)
def sign_off(w, task):
    sign(task, w.actor(task, "qc"))


@move("qc", 3, "qc", judges=True)
def send_back(w, task):
    qc.send_back(task, to=w.pick(qc.BACK_TO), **said(w, task, "qc"))


@move("qc quarantined", 2)
def decline_qc(w, task):
    qc_seating.decline(task, conflict=w.chance(0.5), **said(w, task, "qc", "solver"))


@move("qc", 1, "qc admin", judges=True)
def ask_for_a_solve(w, task):
    solve = solves.request(task, by=w.actor(task, "qc"), seen=Seen.of(task))
    person("expert")
    queries.all_solves(task).filter(pk=solve.pk).update(state="solving")
    gate.advance(task)


@move("qc", 10)
def solve_or_settle(w, task):
    if (solve := w.pick(queries.standing_solves(task))) is None:
        raise Idle
    if solve.state == "solving":
        solves.hand_in(solve, by=w.actor(task, "solver"), files=[upload(b"item,total\n")])
        solve_jobs.keep_grade(lifecycle.lock(task), fresh(solve), 0, [], by=None)
    else:
        causes = {each.pk: w.pick(["slip"] * 4 + ["reference"]) for each in solve.differences.all()}
        solves.settle(solve, by=w.actor(task, "qc"), causes=causes, note="I checked.")


@move(AT_A_GATE, 2)
def report_a_fault(w, task):
    variant = w.pick([None, *queries.live_variants(task)])
    faults.report(task, by=w.actor(task, "author", "qc"), text="It is wrong.", variant=variant)


@move(f"{AT_A_GATE} quarantined", 5, "qc admin", judges=True)
def rule_on_a_fault(w, task):
    if (fault := w.pick(task.faults.filter(state__in=["open", "upheld"]))) is None:
        raise Idle
    rule = w.pick([faults.dismiss, faults.mark_repaired])
    rule(task, by=w.actor(task, "qc"), fault=fault.pk, reason="I checked.")


@move(f"{AT_A_GATE} changes", 3, "qc admin")
def quarantine(w, task):
    variant = w.pick([None, *queries.live_variants(task)]) if task.stage == "admitted" else None
    before, terms = standing(task), said(w, task, "qc")
    faults.quarantine(task, variant=variant, **terms | ({"by": None} if w.chance(0.3) else {}))
    w.by = w.admin
    held = {pk for pk, state in faults_of(task).items() if state != before["faults"].get(pk)}
    w.before_quarantine[task.pk, variant and variant.pk] = before, held
    if w.chance(0.3):
        undo(w, fresh(task), variant, at_once=True)


@move("quarantined admitted", 12, "qc admin", judges=True)
def lift(w, task):
    alone = w.pick(queries.quarantined_variants(task)) if task.stage == "admitted" else None
    undo(w, task, alone, at_once=False)


def undo(w, task, variant, *, at_once):
    others = faults_of(task)
    if variant is None and task.stage == "admitted":
        raise Idle
    faults.lift(task, variant=variant, **said(w, task, "qc"))
    before, held = w.before_quarantine.pop((task.pk, variant and variant.pk))
    after = standing(task)
    for pk in held:
        others[pk] = before["faults"].get(pk, "dismissed")
    # Its last report may have been dismissed meanwhile, so that the lift admits it.
    if (before["stage"], after["stage"]) != ("qc", "admitted"):
        assert (after["stage"], after["faults"]) == (before["stage"], others)
        assert not at_once or after["work"] == before["work"]
    w.done["lifts"] += 1


@move("quarantined admitted", 4)
def repair(w, task):
    faults.repair(task, to=w.pick(qc.BACK_TO), **said(w, task, "qc", "author"))


# Imports


@move(weight=1)
def import_a_tree(w, task):
    def kept():
        task = Task.objects.filter(slug="legal/fees").first()
        tiers = Placement.objects.filter(variant__task=task).values_list("tier", flat=True)
        return task and (task.revision, task.revision.stated.rights, sorted(tiers))

    files = task_files() | {
        f"selected_tasks/full/{w.pick(['near-term', 'last-exam'])}.txt": b"legal/fees"
    }
    files["data/legal/fees/base/input/more.txt"] = w.pick([b"One", b"Two"])
    terms = {"stage": w.pick(["review", "implementation", "qc"]), "rights": w.pick(["", "open"])}
    before = kept()
    outcome = imported(files, w.admin, **terms)["legal/fees"]["outcome"]
    if outcome in ("unchanged", "refused"):
        assert kept() == before
    else:
        assert kept()[1] == (terms["rights"] or (before[1] if before else ""))


@move("qc admitted", 3)
def import_a_result(w, task):
    """Each is a new run with no id, under one name in any letter case."""
    package, score = packages.current(task), w.pick([0.0, 0.5, 1.0])
    told = {"variant": "base", "score": score, "package": package.hash}
    attempt = Attempt("A sample", task.slug, w.pick(["alpha", "Alpha"]), **told)
    answers = dict.fromkeys(["repeats:alpha", "repeats:Alpha"], "new")
    [line] = recording.report([attempt], by=w.admin, answers=answers)
    w.results[line.trial] = score


@move(weight=1, roles="admin")
def amend_a_result(w, task):
    if (pk := w.pick(w.results)) is None:
        raise Idle
    trials, terms = Trial.objects.filter(pk=pk), {"by": w.actor(task), "reason": "A slip."}
    if w.chance(0.5):
        amendments.correct(trials.get(), score=0.25, **terms)
        w.results[pk] = 0.25
    else:
        amendments.withdraw(trials, **terms)
        del w.results[pk]


# Ways out


def marks_of(task):
    frozen = RevisionVariant.objects.filter(revision__task=task)
    hashes = [hash_ for variant in frozen for hash_ in variant.manifest.values()]
    return marks(*(blob.read() for blob in Blob.objects.filter(pk__in=hashes, erased_at=None)))


def received(w, content):
    files = unzipped(content).values()
    assert not marks(*files) & w.taken_down
    assert not any(PATIENT in file for file in files)
    return marks(*files)


@move(weight=0.5)
def take_down(w, task):
    ground, own = w.pick(["rights", "personal_data"]), marks_of(task)
    takedowns.take_down(task, by=w.admin, ground=ground, reason="Not theirs")
    w.taken_down |= own
    if ground == "personal_data":
        run_jobs("releases.erase")
        assert not marks_of(task)


@move("admitted", 4)
def publish(w, task):
    Proposal.objects.all().delete()
    proposed_release.propose(by=w.admin, tasks=[task], with_references=w.chance(0.3))
    release = publishing.publish(by=w.admin, hash=previewed().hash)
    w.downloads.append(("release", release))
    w.public |= fetch(w, "release", release)


@move("admitted", 4)
def make_a_private_set(w, task):
    made = private_sets.request(by=w.admin, recipient="Sample Lab", with_references=w.chance(0.5))
    run_jobs("releases.write_private_set")
    w.downloads.append(("set", made))


@move(weight=2)
def make_an_export(w, task):
    by = w.actor(task, "author", "engineer", "solver")
    made = exports.request(Task.objects.filter(pk=task.pk), by=by, format="ale")
    run_jobs("exchange.export_ale")
    w.downloads.append(("export", made))


@move(weight=6)
def download(w, task):
    if not w.downloads:
        raise Idle
    fetch(w, *w.pick(w.downloads))


def fetch(w, kind, made):
    made, exposures = fresh(made), Exposure.objects.count()
    if kind == "release":
        answer = w.visitor.get(f"/releases/{made.number}/bundle.zip")
        return received(w, answer.getvalue()) if answer.status_code == 200 else set()
    if kind == "set":
        got = received(w, private_sets.deliver(made, by=w.admin).getvalue())
        assert not got & w.public
        assert made.with_references or not any(mark.endswith(b"2400") for mark in got)
    else:
        by = fresh(made.made_by)
        with exports.deliver(made, by=by)[0] as archive:
            got = received(w, archive.read())
        task = made.packages.get().task
        assert by.is_admin or task.seats.held().filter(user=by).exclude(kind="solver").exists()
    assert [e for e in Exposure.objects.all()[exposures:] if e.recipient]
    return got


@move(weight=1)
def send_to_a_model(w, task):
    client = client_for(task, w.admin, "A test", reference=False)
    client.on_send(Provider("http://127.0.0.1", "sample"))
    last = task.takedowns.order_by("pk").last()
    assert last is None or task.revision.created_at > last.created_at


# Accounts


@move(weight=1.5)
def change_roles(w, task):
    who = w.pick(w.people())
    roles = set(who.roles) ^ {w.pick([Role.EXPERT, Role.REVIEWER, Role.ENGINEER, Role.QC])}
    set_roles(who, by=w.admin, roles=sorted(roles), subfields=list(who.subfields.all()))


@move("draft changes", 10)
def give_an_author_the_role_again(w, task):
    if (who := w.pick(task.authors.filter(is_expert=False))) is None:
        raise Idle
    set_roles(who, by=w.admin, roles=[*who.roles, Role.EXPERT], subfields=who.subfields.all())


@move(weight=0.7)
def end_an_account(w, task):
    who, how = w.pick(w.people()), w.pick(["password", "reset", "deactivate", "anonymise"])
    if how == "password":
        who.set_password("another password")
        who.save()
    elif how == "reset":
        account_closure.reset_sign_in(who, by=w.admin)
    else:
        account_closure.deactivate(who, by=w.admin)
        person(*who.roles)
    if how == "anonymise":
        w.erased_names.append(who.name)
        account_closure.anonymise(who, by=w.admin, email=who.email)
    if token := w.tokens.pop(who.pk, None):
        w.ended_tokens.append(token)


@move("review", 1)
def seat_by_hand(w, task):
    terms = {"person": w.pick(w.people()), "kind": w.pick(["reviewer", "chair"])}
    seating.appoint(task, by=w.admin, seen=Seen.of(task), **terms)
