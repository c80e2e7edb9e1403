"""What the grader's page shows."""

from dataclasses import dataclass

from django.db.models import QuerySet

from engine.builder.prompt import rules
from engine.builder.proposals import is_used
from engine.specs.settings import BaseCheck
from engine.specs.wording import percent
from implementation.builder.graders import Grader
from implementation.builder.models import Tryout
from implementation.builder.sources import lacks_reference

ROLE_TONES = {"score": "info", "gate": "warn", "penalty": "bad"}


@dataclass(frozen=True)
class Listed:
    """One check, as the page lists it."""

    number: int
    check: BaseCheck
    is_stray: bool
    share: float
    lacking: list[str]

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

    @property
    def answers(self) -> list[str]:
        return list(self.check.secrets())


def listed_checks(grader: Grader) -> list[Listed]:
    if not (spec := grader.spec):
        return []
    return [
        Listed(
            number,
            check,
            not grader.task_source.says(check.passage),
            spec.share(check),
            lacks_reference(grader.source, check),
        )
        for number, check in enumerate(spec.checks, start=1)
    ]


def unchecked_files(grader: Grader) -> list[str]:
    """Reference files that no check uses."""
    checks = grader.spec.checks if grader.spec else []
    return [name for name in grader.files("reference") if not is_used(name, checks)]


def own_tryouts(grader: Grader) -> QuerySet[Tryout]:
    """A tried file is its sender's own, so nobody else sees it or its result."""
    tryouts = Tryout.objects.filter(build__task=grader.task, made_by=grader.access.user)
    return tryouts.select_related("job").order_by("-id")
