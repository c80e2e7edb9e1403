"""What the grader's page shows."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from core import figures
from core.errors import Invalid
from engine.builder import parse_spec
from engine.builder.prompt import rules
from engine.builder.proposals import is_used, unchecked_deliverables
from engine.specs.settings import BaseCheck, OpenQuestion
from engine.specs.wording import percent
from implementation.builder.build_inputs import files_in, lacks_reference
from implementation.builder.graders import Grader
from implementation.builder.models import Example, Tryout
from implementation.models import Package
from submissions.assistant.models import Proposal

ROLE_TONES = {"score": "info", "gate": "warn", "penalty": "bad"}


@dataclass(frozen=True)
class Listed:
    """One check, as the page lists it."""

    grader: Grader
    number: int
    check: BaseCheck
    share: float
    # The model that drafted it, if nobody has changed it since.
    drafted_by: str

    @property
    def is_stray(self) -> bool:
        return not self.grader.task_source.says(self.check.passage)

    @cached_property
    def lacking(self) -> list[str]:
        return lacks_reference(self.grader.source, self.check)

    @cached_property
    def advice(self) -> "Advice":
        return advice_on(self.grader, self.check)

    @property
    def tone(self) -> str:
        return "model" if self.check.asks_a_model else ROLE_TONES[self.check.role]

    @property
    def marks(self) -> str:
        if self.check.role == "gate":
            return "Must pass"
        if self.check.role == "penalty":
            return f"Can cost {percent(self.check.penalty)}"
        return f"{percent(self.share)} of the score"

    @property
    def rules(self) -> str:
        """The prompt's sentences, but for the passage, which the page quotes."""
        return "\n".join(f"- {rule}" for rule in rules(self.check)[bool(self.check.passage) :])

    @cached_property
    def secrets(self) -> list[str]:
        return list(self.check.secrets())


@dataclass(frozen=True)
class Advice:
    notes: list[str]
    refusal: str = ""


@dataclass(frozen=True)
class Asked:
    """An open question, with the checks of the file that it is about."""

    number: int
    question: OpenQuestion
    checks: list[Listed]


@dataclass(frozen=True)
class Judged:
    """An example, and what the last audit made of it. With no score, it has not been tried."""

    example: Example
    variant: str
    score: float | None
    is_misjudged: bool
    finding: str

    @property
    def percent(self) -> str:
        return figures.percent(self.score or 0)


def advice_on(grader: Grader, check: BaseCheck) -> Advice:
    try:
        return Advice(grader.notes(check))
    except Invalid as error:
        return Advice([], str(error))


def listed_checks(grader: Grader) -> list[Listed]:
    if not (spec := grader.spec):
        return []
    drafts = _model_drafts(grader)
    return [
        Listed(
            grader,
            number,
            check,
            spec.share(check),
            next((model for model, draft in drafts if draft == _untitled(check)), ""),
        )
        for number, check in enumerate(spec.checks, start=1)
    ]


def open_questions(grader: Grader, checks: list[Listed]) -> list[Asked]:
    return [
        Asked(number, asked, [each for each in checks if each.check.file == asked.file])
        for number, asked in enumerate(grader.spec.questions if grader.spec else [], start=1)
    ]


def unchecked(grader: Grader) -> list[str]:
    """Deliverables that no check reads, where nobody has said that they need none."""
    if not (grader.spec and grader.variant_names):
        return []
    return unchecked_deliverables(grader.task_source, grader.spec)


def unused_files(grader: Grader) -> list[str]:
    """The other reference files that no check uses, and no question is about."""
    asked = [each.file for each in grader.spec.questions] if grader.spec else []
    told = {*unchecked(grader), *asked}
    return [n for n in grader.files("reference") if n not in told and not is_used(n, grader.checks)]


def judged_examples(grader: Grader) -> list[Judged]:
    run = grader.build.run if grader.build else None
    report = run.report if run else None
    scores = {(each.variant, each.probe): each.score for each in report.scores} if report else {}
    names = {id_: name for name, id_ in grader.variant_ids.items()}
    judged = []
    for each in grader.examples:
        variant, key = names[each.variant_id], f"example:{each.side}:{each.name}"
        found = [f for f in report.signs if f.key.endswith(key)] if report else []
        found = [finding for finding in found if finding.variant == variant]
        score = scores.get((variant, f"{each.side} example {each.name}"))
        is_misjudged = any(finding.blocking for finding in found)
        judged.append(Judged(each, variant, score, is_misjudged, found[0].message if found else ""))
    return judged


def lacks_examples(grader: Grader, package: Package | None) -> bool:
    """Also of an edited or uploaded package, which the gate does not hold to the checks."""
    return package is not None and any(
        package.manifest.get(f"data/{package.slug}/{variant['name']}/examples/{path}") != hash_
        for variant in grader.source["variants"]
        for path, hash_ in files_in(variant["files"], "examples").items()
    )


def own_tryouts(grader: Grader) -> QuerySet[Tryout]:
    """A tried file is its sender's own, so nobody else sees it or its result."""
    tryouts = Tryout.objects.filter(build__task=grader.task, made_by=grader.access.user)
    return tryouts.select_related("job").order_by("-id")


def _model_drafts(grader: Grader) -> list[tuple[str, dict[str, Any]]]:
    accepted = Proposal.objects.filter(
        consultation__task=grader.task, field="grader_spec", state=Proposal.State.ACCEPTED
    )
    drafts = []
    for model, check in accepted.values_list("consultation__model", "value"):
        with suppress(Invalid):
            drafts.append((model, _untitled(parse_spec({"checks": [check]}).checks[0])))
    return drafts


def _untitled(check: BaseCheck) -> dict[str, Any]:
    return check.model_dump(exclude={"title"})
