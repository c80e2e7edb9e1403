"""Random admissions, repairs, quarantines and releases, against a model of what is public."""

import json
import re
from collections import Counter

import pytest
from django.db import transaction
from django.test import Client
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from core.errors import Invalid, Refused
from qc import faults
from releases import proposed_release, publishing, takedowns
from releases.models import Proposal, RotationPolicy
from releases.pools import Pool, in_pool
from tests.factories import fresh, person, run_jobs
from tests.releases.factories import (
    download,
    own_files,
    pool_task,
    previewed,
    put_files,
    through_gates,
    unzipped,
)
from workflow import policies, revisions
from workflow.lifecycle import Seen
from workflow.models import Stage, Variant

# Each file that `own_files` makes says which it is.
MARK = re.compile(r"rent\d+,(?:1200|2400)")
picks = st.integers(0, 11)


def marks(content):
    return set(MARK.findall(content.decode()))


@seed(9)  # else it is made from this source, and a rename could leave a rule untried
class Portal(RuleBasedStateMachine):
    done = Counter()

    def __init__(self):
        super().__init__()
        self.savepoint = transaction.savepoint()
        self.admin, self.tasks = person("admin"), []
        policies.update(RotationPolicy, by=self.admin, share=50, max_age=0)
        # What was meant to go out, worked out from the drafts and not from any manifest.
        self.allowed, self.exposed, self.frozen = set(), set(), {}

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint)

    def task(self, pick):
        return fresh(self.tasks[pick % len(self.tasks)])

    @initialize()
    def first_tasks(self):
        self.admit(siblings=["second"], borrows=None)
        self.admit(siblings=[], borrows=None)

    @rule(siblings=st.sampled_from([[], ["second"]]), borrows=st.none() | picks)
    def admit(self, siblings, borrows):
        files = own_files()
        if borrows is not None:
            files["input/lent.csv"] = self.task(borrows).variants.first().files.last().blob.read()
        self.tasks.append(pool_task(title=f"Job{len(self.tasks)}x", siblings=siblings, files=files))

    @rule(pick=picks, alone=st.booleans())
    def quarantine(self, pick, alone):
        task = self.task(pick)
        if task.stage == Stage.ADMITTED:
            variant = task.variants.filter(quarantined=False).last() if alone else None
            faults.quarantine(task, by=self.admin, reason="Wrong", variant=variant)
            self.done["quarantine"] += 1

    @rule(pick=picks, to=st.sampled_from(["engineer", "expert"]))
    def repair(self, pick, to):
        task = self.task(pick)
        faults.repair(task, by=self.admin, seen=Seen.of(task), to=to, reason="Wrong")
        if to == "expert":
            task = fresh(task)
            put_files(task.variants.first(), own_files())
            revisions.submit(task, by=task.authors.get(), seen=Seen.of(task), note="New data")
        through_gates(task, {"tasks/{slug}/README.md": f"Take {task.packages.count()}".encode()})
        self.done["repair"] += 1

    @rule(pick=st.none() | picks, alone=st.booleans(), references=st.booleans(), now=st.booleans())
    def propose(self, pick, alone, references, now):
        """One that is not published `now` waits while other things happen."""
        if Proposal.objects.exists():
            proposed_release.discard(by=self.admin)
        proposed_release.propose(by=self.admin, tasks=None if pick is None else [])
        task = self.task(pick or 0)
        try:
            proposed_release.adjust(
                by=self.admin,
                add=[] if pick is None else [task],
                variants={task.pk: ["base"]} if alone and pick is not None else {},
                with_references=references,
            )
        except Refused:
            assert task.stage != Stage.ADMITTED or task.takedowns.exists() or not self.live(task)
        except Invalid:
            assert task.variants.get(name="base").quarantined
        previewed()
        if now:
            self.publish()

    def live(self, task):
        return task.variants.filter(quarantined=False)

    @rule()
    def publish(self):
        if (proposal := Proposal.objects.first()) is None:
            return
        going = [
            variant
            for move in proposal.moves.exclude(action__in=["retire", "hold"])
            for variant in self.live(move.task)
            if not move.variants or variant.name in move.variants
        ]
        try:
            release = publishing.publish(by=self.admin, hash=proposal.hash)
        except Refused:
            self.done["refused"] += 1
            return
        self.done["release"] += 1
        assert {variant.task.stage for variant in going} == {Stage.ADMITTED}
        self.exposed |= {variant.task for variant in going}
        new = self.marks_of(going, references=release.with_references) - self.allowed
        others = Variant.objects.exclude(task__in=[variant.task for variant in going])
        assert not new & self.marks_of(others, references=True)
        self.allowed |= new
        self.frozen[release] = download(release)

    def marks_of(self, variants, *, references):
        files = [file for variant in variants for file in variant.files.all()]
        return marks(b" ".join(f.blob.read() for f in files if references or f.kind == "input"))

    @rule(pick=picks)
    def take_down(self, pick):
        task = self.task(pick)
        if changed := [each.release for each in task.listings.shown()]:
            takedowns.take_down(task, by=self.admin, ground="rights", reason="Not theirs")
            run_jobs("releases.rewrite_bundles")
            for release in changed:
                old, self.frozen[release] = unzipped(self.frozen[release]), download(release)
                left = [path for path in old if f"/{task.slug}/" not in path]
                assert list(unzipped(self.frozen[release])) == left
            self.done["takedown"] += 1

    @invariant()
    def nothing_private_is_public(self):
        client = Client()
        for release in self.frozen:
            listed = client.get("/api/v1/public/tasks/", {"release": release.number}).json()
            seen = b" ".join([json.dumps(listed).encode(), *unzipped(download(release)).values()])
            assert marks(seen) <= self.allowed
            assert set(re.findall(r"Job\d+x", seen.decode())) <= {t.title for t in self.exposed}

    @invariant()
    def nothing_public_is_held_out(self):
        held_out = set(in_pool(Pool.PRIVATE))
        assert held_out == {
            variant
            for task in map(fresh, self.tasks)
            if task not in self.exposed and task.stage == Stage.ADMITTED
            for variant in self.live(task)
        }

    @invariant()
    def past_releases_download_as_they_were(self):
        assert {release: download(release) for release in self.frozen} == self.frozen


@pytest.mark.django_db
@pytest.mark.parametrize("examples", [4, pytest.param(9, marks=pytest.mark.slow)])
def test_the_pools_and_past_releases_hold_whatever_happens(examples):
    Portal.done.clear()
    run_state_machine_as_test(
        Portal,
        settings=settings(
            max_examples=examples,
            stateful_step_count=20,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )

    assert set(Portal.done) >= {"quarantine", "repair", "release"}
