"""Whom to seat on which rounds. This reads the database and changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet
from numpy.typing import NDArray

from review.assignment.affinity import Profile, affinities
from review.assignment.min_cost_flow import BARRED, match
from review.availability import away, load_of, panel
from review.models import Offer, ReviewerProfile, ReviewPolicy, Round
from taxonomy.models import Crosswalk, Subfield
from workflow.conflicts import tied_to
from workflow.models import Conflict, Revision, Seat

Kind = Seat.Kind
# More than any affinity: whoever asked for changes is the one to judge them.
RETURNING = 2000
# Of two equal reviewers the less busy is chosen; this many points is the most that it can cost.
BUSY = 20


def plan(rounds: QuerySet[Round]) -> dict[int, list[Offer]]:
    """Offers by round. Reviewers come first, as they need the expertise most; then chairs."""
    pool = _Pool(list(rounds.select_related("task").order_by("pk")))
    pool.seat(Kind.REVIEWER, pool.may_review() & ~pool.returning[Kind.CHAIR])
    # Only where nobody else is free, as in a small team, does one person hold both seats.
    pool.seat(Kind.REVIEWER, pool.may_review() & pool.returning[Kind.CHAIR])
    pool.seat(Kind.CHAIR, ~pool.seated[Kind.REVIEWER])
    pool.seat(Kind.CHAIR, pool.seated[Kind.REVIEWER])
    return pool.offers


class _Pool:
    """Matrices here have a row for each round and a column for each person."""

    def __init__(self, rounds: list[Round]) -> None:
        self.rounds, self.policy = rounds, ReviewPolicy.load()
        self.people = list(panel().order_by("pk"))
        self.rows = {round_.task_id: row for row, round_ in enumerate(rounds)}
        self.columns = {person.pk: column for column, person in enumerate(self.people)}
        self.offers: dict[int, list[Offer]] = {round_.pk: [] for round_ in rounds}
        self.known = _grouped(panel().exclude(subfields=None).values_list("pk", "subfields"))
        self.affinity = affinities(*self._profiles())

        tied = tied_to(list(self.rows))
        seats = Seat.objects.filter(task__in=self.rows).order_by()
        unfit = seats.filter(Q(kind__in=[Kind.AUTHOR, Kind.SOLVER]) | Q(excusal__isnull=False))
        self.barred = self._mask(
            [
                *unfit.values_list("task", "user"),
                *Conflict.objects.filter(task__in=self.rows).values_list("task", "user"),
                *((task, user) for task, users in tied.items() for user in users),
            ]
        )
        self.seated, self.returning, self.needs, self.busy = {}, {}, {}, {}
        for kind in (Kind.REVIEWER, Kind.CHAIR):
            held = list(seats.held().filter(kind=kind).values_list("task", "user", "round"))
            now = [(task, user) for task, user, n in held if n == rounds[self.rows[task]].number]
            self.seated[kind] = self._mask(now)
            self.returning[kind] = self._mask((task, user) for task, user, _ in held)
            have = Counter(task for task, _ in now)
            self.needs[kind] = [
                max(0, (r.quorum if kind == Kind.REVIEWER else 1) - have[r.task_id]) for r in rounds
            ]
            busy = Counter(Seat.objects.open().filter(kind=kind).values_list("user", flat=True))
            self.busy[kind] = np.array([busy[person.pk] for person in self.people], int)
        absent = away(self.policy)
        self.loads = np.array(
            [0 if p.pk in absent else load_of(p, self.policy) for p in self.people], int
        )

    def may_review(self) -> NDArray[np.bool_]:
        allowed = np.array([person.is_reviewer for person in self.people], bool)
        if not self.policy.require_expertise:
            return allowed
        knowers = _grouped((field, user) for user, fields in self.known.items() for field in fields)
        pairs = ((r.task_id, user) for r in self.rounds for user in knowers[r.task.subfield_id])
        return allowed & self._mask(pairs)

    def seat(self, kind: Seat.Kind, allowed: NDArray[np.bool_]) -> None:
        if not any(self.needs[kind]):
            return
        points = self.affinity + (BUSY - self.busy[kind]).clip(0).astype(np.int16)
        points[self.returning[kind]] += RETURNING
        points[self.barred | self.seated[kind] | ~allowed] = BARRED
        for row, column in match(points, self.needs[kind], (self.loads - self.busy[kind]).clip(0)):
            offer = Offer(self.people[column].pk, kind.value, int(self.affinity[row, column]))
            self.offers[self.rounds[row].pk].append(offer)
            self.seated[kind][row, column] = True
            self.needs[kind][row] -= 1
            self.busy[kind][column] += 1

    def _mask(self, pairs: Iterable[tuple[int, Any]]) -> NDArray[np.bool_]:
        mask = np.zeros((len(self.rounds), len(self.people)), bool)
        for task, user in pairs:
            if user in self.columns:
                mask[self.rows[task], self.columns[user]] = True
        return mask

    def _profiles(self) -> tuple[list[Profile], list[Profile]]:
        subfields = Subfield.objects.in_bulk()
        typical = _grouped(Crosswalk.objects.values_list("subfield", "occupation"))
        revisions = Revision.objects.filter(pk__in=[r.revision_id for r in self.rounds]).order_by()
        tagged = _grouped(revisions.exclude(occupations=None).values_list("pk", "occupations"))

        def profile(fields: set[str], occupations: set[str], text: str) -> Profile:
            return Profile(fields, {subfields[f].cluster_id for f in fields}, occupations, text)

        tasks = [
            profile({r.task.subfield_id or ""} - {""}, tagged[r.revision_id], r.task.search_text)
            for r in self.rounds
        ]
        people = []
        for person in self.people:
            fields = self.known[person.pk]
            text = [ReviewerProfile.of(person).expertise]
            for field in map(subfields.__getitem__, sorted(fields)):
                text += [field.description, *field.software]
            occupations = {code for field in fields for code in typical[field]}
            people.append(profile(fields, occupations, " ".join(text)))
        return tasks, people


def _grouped(pairs: Iterable[tuple[Any, Any]]) -> defaultdict[Any, set[Any]]:
    groups = defaultdict(set)
    for key, value in pairs:
        groups[key].add(value)
    return groups
