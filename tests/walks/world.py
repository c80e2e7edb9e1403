"""A small team and its tasks, and what a walk remembers of them apart from the database."""

import random
import re
from collections import Counter

from django.test import Client

from experts.models import User
from experts.services import issue_token
from qc.models import QcPolicy
from releases.models import RotationPolicy
from review.models import ReviewerProfile
from tests.factories import fresh, person, submitted_task
from tests.implementation.factories import task_in_qc
from tests.releases.factories import own_files, pool_task
from tests.review.factories import set_policy
from workflow import policies
from workflow.models import Task

# Each file that `own_files` makes says which it is. An input has 1200, and a reference 2400.
MARK = re.compile(rb"rent\d+,(?:1200|2400)")
PATIENT = b"someone@sample-clinic.org"
TEAM = [("expert",)] * 2 + [("reviewer",)] * 3 + [("engineer",), ("qc",), ("qc",)]
TEAM += [("expert", "reviewer", "engineer", "qc"), ("admin", "expert", "reviewer")]


def marks(*contents):
    return set(MARK.findall(b" ".join(contents)))


class World:
    def __init__(self, seed):
        self.visitor = Client()
        self.random, self.done, self.trail = random.Random(seed), Counter(), []
        set_policy(quorum=self.random.choice([1, 2]))
        QcPolicy.objects.create(quorum=self.random.choice([1, 2]))
        # The admin keeps the role and stays independent. The auditor only reads.
        self.admin, self.auditor = person("admin"), person("admin")
        ReviewerProfile.objects.create(user=self.auditor, max_open=0)
        policies.update(RotationPolicy, by=self.admin, share=50, max_age=0)
        team = [person(*roles) for roles in TEAM]
        self.tokens = {each.pk: issue_token(each, name="A script") for each in team}

        self.rounds, self.faults, self.histories = {}, {}, {}
        self.before_quarantine, self.previews, self.readings = {}, {}, {}
        self.results, self.downloads, self.ended_tokens, self.erased_names = {}, [], [], []
        self.taken_down, self.public = set(), set()

        submitted_task(team[0], files=own_files())
        task_in_qc(team[1], files=own_files(), engineer=team[5])
        pool_task(team[-1], siblings=["second"])

    def chance(self, share):
        return self.random.random() < share

    def pick(self, rows):
        rows = list(rows)
        return self.random.choice(rows) if rows else None

    def people(self):
        """Those whom a move may befall."""
        people = User.objects.filter(is_active=True).order_by("pk")
        return people.exclude(pk__in=[self.admin.pk, self.auditor.pk])

    def actor(self, task, *kinds):
        """Mostly someone whose move it is, but now and then anyone at all."""
        seats = task.seats.open().filter(kind__in=kinds, user__is_active=True)
        if self.chance(0.1):
            self.by = self.pick(self.people())
        else:
            self.by = seat.user if (seat := self.pick(seats)) else fresh(self.admin)
        return self.by

    def tasks(self):
        return Task.objects.select_related("revision").order_by("pk")
