"""Takes each sample as far as its `stop`, through the same services that the pages call."""

import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module, resources
from typing import Any

from django.db import connection

from core import blobs, jobs
from engine.builder import parse_spec
from engine.sandbox import get_sandbox
from experts import applications
from experts import services as experts
from experts.models import Role, User
from implementation import runs
from implementation import services as implementation
from implementation.builder import examples
from implementation.builder.services import build_package
from portal.demo import solvers
from portal.demo.people import PEOPLE, address
from portal.first_run import fit_quorums
from qc import faults
from qc import gate as qc_gate
from qc import services as qc
from qc.models import Check
from releases import proposed_release, publishing
from review import decisions, reviews, seating
from review.decisions import Requested
from review.models import Verdict
from taxonomy.models import Subfield
from trials import tiers
from workflow import drafts, lifecycle, revisions
from workflow.lifecycle import Seen
from workflow.models import Seat, Task

# In the order in which a task gets there.
STOPS = (
    *("draft", "withdrawn", "review", "reviewed", "rejected", "changes", "implementation"),
    *("failed_run", "qc", "quarantined", "admitted", "second_release", "first_release"),
)
OPINIONS = {
    "rejected": (Verdict.REJECT, 1, "Sorting one column is a single operation, not a project."),
    "changes": (Verdict.MINOR_REVISION, 3, "Real work, but a stranger could not know the target."),
}
APPROVAL = (Verdict.ACCEPT, 4, "Everyday work in this field, and the result can be checked.")


@dataclass
class Sample:
    data: dict[str, Any]
    author: User
    task_id: int = 0

    @property
    def task(self) -> Task:
        return Task.objects.get(pk=self.task_id)

    @property
    def stop(self) -> str:
        return self.data["stop"]

    def reaches(self, stop: str) -> bool:
        return STOPS.index(self.stop) >= STOPS.index(stop)

    def by(self, user: User) -> dict[str, Any]:
        return {"task": (task := self.task), "by": user, "seen": Seen.of(task)}


def read_samples() -> list[dict[str, Any]]:
    files = sorted((resources.files(__package__) / "samples").iterdir(), key=str)
    return [tomllib.loads(file.read_text(encoding="utf-8")) for file in files]


def enrol() -> tuple[dict[str, User], list[Sample]]:
    found = read_samples()
    people = _team(Subfield.objects.filter(pk__in=[data["subfield"] for data in found]))
    fit_quorums(team_size=6)
    authors = [people["second-expert"], people["expert"]]
    samples = [
        Sample(data, authors[n % 2 or data["stop"] in ("draft", "changes")])
        for n, data in enumerate(found)
    ]
    return people, samples


def submit(sample: Sample, people: dict[str, User]) -> None:
    _write(sample)
    if sample.reaches("review"):
        _review(sample, people)


def begin() -> tuple[dict[str, User], list[Sample]]:
    """Returns the people and the samples, for `finish` to take further."""
    get_sandbox()  # refuses now, with the command that installs one
    people, samples = enrol()
    for sample in samples:
        if "work" not in sample.data:
            submit(sample, people)
    _source()
    first = [sample for sample in samples if sample.stop == "first_release"]
    _past_review(first, people)
    _publish(first, people["admin"], "Sample release 1")
    return people, samples


def finish(people: dict[str, User], samples: list[Sample]) -> None:
    """Audits take most of the time, so all but the first release's wait until the site is up."""
    for sample in samples:
        if "work" in sample.data:  # The worker audits these, as it does any submission.
            submit(sample, people)
    rest = [s for s in samples if s.reaches("failed_run") and s.stop != "first_release"]
    _past_review(rest, people)
    _publish([s for s in rest if s.stop == "second_release"], people["admin"], "Sample release 2")
    solvers.run([s.task for s in samples if s.reaches("admitted")], by=people["admin"])
    tiers.confirm(by=people["admin"], changes=tiers.suggest())


def _past_review(samples: list[Sample], people: dict[str, User]) -> None:
    _implement(samples, people["engineer"])
    for sample in samples:
        if sample.reaches("qc"):
            _check(sample, people["qc"])


def _team(subfields: Any) -> dict[str, User]:
    people = {}
    for key, sample in PEOPLE.items():
        people[key] = user = User(email=address(key), name=sample.name)
        user.roles, user.wants_credit = list(sample.roles), Role.EXPERT in sample.roles
        user.set_unusable_password()
        user.save()
        user.subfields.set(subfields)
    for user in people.values():
        if user.is_expert:
            experts.vet(user, by=people["admin"], subfields=subfields, evidence="A sample.")
    return people


def _write(sample: Sample) -> None:
    data, author = sample.data, sample.author
    fields = data["draft"] | {"rights": "own", "no_personal_data": True}
    fields |= {"rights_note": "A sample: its data is made up."}
    if "grader_spec" in fields:
        for check in fields["grader_spec"]["checks"]:
            check["passage"] = fields["deliverable"]
        fields["grader_spec"] = parse_spec(fields["grader_spec"]).model_dump(mode="json")
    task = drafts.create_task(by=author, title=fields["title"])
    sample.task_id = task.pk
    drafts.save_draft(task, by=author, subfield_id=data["subfield"], **fields)
    if "work" in data:
        _put_work(task, author, data["work"])
    else:
        _put_variants(task, author, data["variants"])
    if sample.stop == "withdrawn":
        lifecycle.withdraw(**sample.by(author), reason="The port has not agreed to share its log.")
    elif sample.reaches("review"):
        revisions.submit(**sample.by(author))


def _put_variants(task: Task, author: User, variants: dict[str, Any]) -> None:
    files = {
        drafts.Place(name, kind, path): blobs.store(text.encode())
        for name, variant in variants.items()
        for kind in ("input", "reference")
        for path, text in variant[kind].items()
    }
    values = {name: variant.get("values", {}) for name, variant in variants.items()}
    drafts.put_files(task, by=author, files=files, values=values)
    for unused in task.variants.filter(in_draft=True).exclude(name__in=values):
        drafts.remove_variant(unused, by=author)


def _put_work(task: Task, author: User, module: str) -> None:
    made = blobs.store_all(import_module(f"{__package__}.work.{module}").files())
    parts = {tuple(path.split("/")): blob for path, blob in blobs.load(made).items()}
    files = {drafts.Place("base", *path): blob for path, blob in parts.items() if len(path) == 2}
    drafts.put_files(task, by=author, files=files, values={})
    for side, name, file in (path for path in parts if len(path) == 3):
        output = {file: parts[side, name, file].hash}
        examples.add(
            task, by=author, variant="base", name=name, is_right=side == "right", files=output
        )


def _review(sample: Sample, people: dict[str, User]) -> None:
    reviewers = [people["second-reviewer"], people["reviewer"]]
    for user in reviewers:
        seating.appoint(**sample.by(people["admin"]), person=user, kind=Seat.Kind.REVIEWER)
    seating.appoint(**sample.by(people["admin"]), person=people["chair"], kind=Seat.Kind.CHAIR)
    verdict, complexity, words = OPINIONS.get(sample.stop, APPROVAL)
    for user in reviewers if sample.reaches("reviewed") else reviewers[:1]:
        scores: dict[str, Any] = {
            "representative": 4,
            "complex": complexity,
            "verifiable": 5,
            "confidence": 3,
        }
        reviews.submit_review(**sample.by(user), vote=verdict, for_authors=words, **scores)
    if sample.reaches("rejected"):
        asked = Requested("State the target loudness and the peak ceiling.", "description")
        changes = [asked] if sample.stop == "changes" else []
        decisions.decide(
            **sample.by(people["chair"]), verdict=verdict, summary=words, changes=changes
        )


def _implement(samples: list[Sample], engineer: User) -> None:
    started = []
    for sample in samples:
        implementation.claim(**sample.by(engineer))
        build_package(sample.task, by=engineer)
        started.append(runs.start(sample.task, by=engineer))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(_execute, [run.job_id for run in started]))
    for sample, run in zip(samples, started, strict=True):
        if sample.reaches("qc"):
            implementation.hand_over(**sample.by(engineer), package=run.package.hash)


def _check(sample: Sample, member: User) -> None:
    qc_gate.advance(sample.task)
    if sample.reaches("quarantined"):
        package = sample.task.handovers.get().package.hash
        qc.sign(**sample.by(member), package=package, checks=Check.values, caveats=[])
    if sample.stop == "quarantined":
        reason = "The survey does not say whether both years are in the same currency."
        faults.quarantine(sample.task, by=member, reason=reason)


def _publish(samples: list[Sample], admin: User, name: str) -> None:
    proposal = proposed_release.propose(by=admin, tasks=[sample.task for sample in samples])
    jobs.execute(proposal.job_id or 0)
    proposal.refresh_from_db()
    notes = "A sample release. Its tasks are small, and their data is made up."
    publishing.publish(by=admin, hash=proposal.hash, name=name, notes=notes)


def _source() -> None:
    applications.apply(
        user=None,
        name="Sample Applicant",
        email=address("applicant"),
        years_of_experience=12,
        subfields=Subfield.objects.filter(code="marine_naval"),
        evidence="A sample application: twelve years of stability calculations for ferries.",
    )


def _execute(job_id: int) -> None:
    try:
        jobs.execute(job_id)
    finally:
        connection.close()
