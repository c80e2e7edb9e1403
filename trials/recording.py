"""Storing attempts that were made elsewhere. The same attempt is stored once."""

import difflib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import models, transaction
from django.utils import timezone

from core import blobs
from core.errors import Invalid
from core.jobs import enqueue
from engine.agent.trajectory import Trajectory
from engine.archive import check_paths, safe_path
from engine.hashing import hash_json
from experts.models import Role, User
from implementation.models import Package
from implementation.packages import latest
from submissions.history import record
from submissions.lifecycle import lock
from submissions.models import Entry, Task, Variant
from trials.models import Trial, agent_name

MAX_NAME = 200
SHORT_HASH = 7


class Outcome(models.TextChoices):
    NEW = "new", "New"
    KNOWN = "known", "Already here"
    LEFT_OUT = "left_out", "Left out"


@dataclass
class Attempt:
    """A trial as its source tells it. `where` is its row or its run, for messages."""

    where: str
    task: str
    harness: str
    model: str = ""
    # A name, or a place in the order of load(). A task with one variant needs neither.
    variant: str | int = ""
    run_id: str = ""
    package: str = ""
    score: float | None = None
    error: str = ""
    ending: str = ""
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    ran_at: datetime | None = None
    trajectory: Trajectory | None = None
    output: Mapping[str, blobs.Content] | None = None
    source: Trial.Source = Trial.Source.REPORTED
    feedback: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Line:
    """What became of one attempt."""

    where: str
    task: str
    agent: str
    score: float | None
    error: str
    outcome: str = Outcome.LEFT_OUT
    reason: str = ""
    task_id: int | None = None
    trial: int | None = None


@dataclass
class _Ready:
    trial: Trial
    package: Package
    attempt: Attempt
    line: Line


@dataclass
class Batch:
    """`add` checks an attempt and stores its files; `save` then writes all in one transaction."""

    by: User
    lines: list[Line] = field(default_factory=list)
    _ready: list[_Ready] = field(default_factory=list)
    _repeats: Counter[str] = field(default_factory=Counter)
    _tasks: dict[str, tuple[Task, Package]] = field(default_factory=dict)

    def add(self, attempt: Attempt) -> None:
        agent = _clean(agent_name(attempt.harness, attempt.model))
        line = Line(
            _clean(attempt.where), _clean(attempt.task), agent, attempt.score, _clean(attempt.error)
        )
        self.lines.append(line)
        try:
            self._ready.append(self._prepare(attempt, line))
        except Invalid as error:
            line.reason = _clean(str(error))

    def require_all(self) -> None:
        if faults := [f"{line.where}: {line.reason}" for line in self.lines if line.reason]:
            more = f" {len(faults) - 5} more have faults." if len(faults) > 5 else ""
            raise Invalid(f"{' '.join(faults[:5])}{more} Nothing was imported.")

    @transaction.atomic
    def save(self) -> list[Line]:
        tasks = {ready.package.task_id: ready.package.task for ready in self._ready}
        for pk in sorted(tasks):
            tasks[pk] = lock(tasks[pk])
        added = Counter(ready.package.task_id for ready in self._ready if _save(ready))
        for pk, count in added.items():
            text = f"added {count} trial{'s' * (count > 1)}"
            record(tasks[pk], text, by=self.by, audience=Entry.Audience.INSIDERS)
            enqueue("trials.watch", task_id=pk)
        return self.lines

    def _prepare(self, attempt: Attempt, line: Line) -> _Ready:
        _check(attempt)
        task, current = self._task(line.task)
        package = _package(task, attempt) or current
        variant = _variant(package, attempt.variant)
        trial = Trial(
            key=self._key(attempt, variant),
            variant=variant,
            source=attempt.source,
            harness=_clean(attempt.harness),
            model=_clean(attempt.model),
            ending=_clean(attempt.ending),
            cost_usd=attempt.cost_usd,
            input_tokens=attempt.input_tokens,
            output_tokens=attempt.output_tokens,
            seconds=attempt.seconds,
            added_by=self.by,
            ran_at=attempt.ran_at or timezone.now(),
        )
        if attempt.trajectory:
            trial.trajectory = blobs.store(attempt.trajectory.to_bytes())
        if attempt.output is not None:
            check_paths(names := [safe_path(name) for name in attempt.output])
            trial.output = blobs.store_all(dict(zip(names, attempt.output.values(), strict=True)))
        return _Ready(trial, package, attempt, line)

    def _task(self, slug: str) -> tuple[Task, Package]:
        if slug not in self._tasks:
            task = Task.objects.filter(slug__iexact=slug.removeprefix("tasks/")).first()
            if task is None:
                near = Task.objects.filter(slug__istartswith=slug[:3]).values_list(
                    "slug", flat=True
                )
                close = difflib.get_close_matches(slug, list(map(str, near)), 1, cutoff=0.8)
                hint = f"Did you mean “{close[0]}”?" if close else "Import the task first."
                raise Invalid(f"There is no task “{slug}”. {hint}")
            package = latest(task)
            if package is None:
                raise Invalid(f"“{slug}” has no package yet, so nothing can have graded it.")
            self._tasks[slug] = task, package
        return self._tasks[slug]

    def _key(self, attempt: Attempt, variant: Variant) -> str:
        who = [variant.pk, _clean(attempt.harness), _clean(attempt.model)]
        if attempt.run_id:
            return hash_json([*who, _clean(attempt.run_id)])
        told = [attempt.score, _clean(attempt.error), attempt.cost_usd, attempt.seconds]
        told += [attempt.input_tokens, attempt.output_tokens, attempt.package[:SHORT_HASH]]
        same = hash_json([*who, *told, attempt.ran_at and attempt.ran_at.timestamp()])
        # Equal rows in one file are repeats of a run; in two files they are the same run.
        self._repeats[same] += 1
        return hash_json([same, self._repeats[same]])


def report(attempts: Iterable[Attempt], *, by: User) -> list[Line]:
    """Store them all or none."""
    by.require(Role.ADMIN)
    batch = Batch(by)
    for attempt in attempts:
        batch.add(attempt)
    batch.require_all()
    return batch.save()


def _save(ready: _Ready) -> bool:
    line, known = ready.line, Trial.objects.filter(key=ready.trial.key).first()
    if known is None:
        ready.trial.save()
        ready.trial.gradings.create(
            package=ready.package,
            score=line.score,
            error=line.error,
            feedback=ready.attempt.feedback,
        )
    elif (first := known.gradings.earliest("pk")).score != line.score:
        was = "an error" if first.score is None else f"the score {first.score:g}"
        line.reason = f"It is already here with {was}, which stands. A new run needs a new id."
    line.outcome = Outcome.KNOWN if known else Outcome.NEW
    line.task_id, line.trial = ready.package.task_id, (known or ready.trial).pk
    return known is None


def _check(attempt: Attempt) -> None:
    if not attempt.harness:
        raise Invalid("It names no harness.")
    if max(len(attempt.harness), len(attempt.model)) > MAX_NAME:
        raise Invalid(f"The name of a harness or a model may have {MAX_NAME} characters.")
    if attempt.score is None and not attempt.error:
        raise Invalid("It has neither a score nor an error.")
    if attempt.score is not None and attempt.error:
        raise Invalid("It has both a score and an error. Keep the score only if it was graded.")
    if attempt.score is not None and not 0 <= attempt.score <= 1:
        raise Invalid(f"The score {attempt.score:g} is not between 0 and 1.")
    for name in ("cost_usd", "seconds", "input_tokens", "output_tokens"):
        if not 0 <= (getattr(attempt, name) or 0) < 10**15:
            raise Invalid(f"{name} cannot be {getattr(attempt, name)}.")


def _package(task: Task, attempt: Attempt) -> Package | None:
    """The one that it names or, for a run from before a repair, the one that stood then."""
    packages = task.packages.exclude(revision=None)
    if named := _clean(attempt.package).lower():
        found = packages.filter(hash__startswith=named).last()
        if found is None or len(named) < SHORT_HASH:
            raise Invalid(f"The task has no package “{named}”. Give 7 or more digits of its hash.")
        return found
    if attempt.ran_at is None:
        return None
    return packages.filter(created_at__lte=attempt.ran_at).last() or packages.first()


def _variant(package: Package, wanted: str | int) -> Variant:
    assert package.revision
    variants = {
        row.name: row.variant for row in package.revision.variants.select_related("variant")
    }
    if isinstance(wanted, int):
        loaded = package.evidence().exclude(verdict="").values_list("result__variants", flat=True)
        order = loaded.first() or list(variants)
        wanted = order[wanted] if wanted < len(order) else f"v{wanted}"
    if not wanted and len(variants) == 1:
        [wanted] = variants
    if wanted not in variants:
        fault = f"The task has no variant “{wanted}”" if wanted else "It names no variant"
        raise Invalid(f"{fault}. The task's are {', '.join(variants)}.")
    return variants[wanted]


def _clean(text: str) -> str:
    """PostgreSQL stores neither NUL nor half a surrogate pair."""
    return text.replace("\0", "").encode(errors="replace").decode()
