"""How a deliverable is judged. The grader and the prompt are both written from this."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self, Union

from pydantic import Field, ValidationError, model_validator

from engine.checks import KINDS
from engine.errors import Invalid
from engine.specs.settings import BaseCheck, FileName, OpenQuestion, Part

if TYPE_CHECKING:
    Check = BaseCheck
else:
    Check = Annotated[Union[tuple(KINDS.values())], Field(discriminator="kind")]  # noqa: UP007


class GraderSpec(Part):
    """Only a grader that asks a model may declare a `passing_score` and a `spread`."""

    checks: list[Check] = Field(max_length=100)
    questions: list[OpenQuestion] = Field(default=[], max_length=200)
    not_graded: list[FileName] = Field(default=[], description="Deliverables that need no check.")
    passing_score: float | None = Field(default=None, gt=0, le=1)
    spread: float | None = Field(default=None, ge=0, le=0.5)

    @property
    def model_share(self) -> float:
        """The most that a model's answers can move the score."""
        asked = [check for check in self.checks if check.asks_a_model]
        if any(check.role == "gate" for check in asked):
            return 1.0
        penalties = sum(check.penalty for check in asked if check.role == "penalty")
        return min(1.0, sum(map(self.share, asked)) + penalties)

    def answered(self, number: int, choice: int) -> dict[str, Any]:
        """The spec's data once a question is answered. Both count from 1."""
        try:
            asked = self.questions[number - 1]
            chosen = asked.choices[choice - 1]
            if min(number, choice) < 1:
                raise IndexError
        except IndexError:
            raise Invalid("There is no such question or answer. Reload the page.") from None
        spec = self.model_dump(mode="json")
        del spec["questions"][number - 1]
        others = [check for check in spec["checks"] if check["file"] != asked.file]
        if chosen.checks is not None:
            spec["checks"] = others + chosen.checks
            spec["not_graded"] += [] if chosen.checks else [asked.file]
        elif asked.file and len(others) == len(spec["checks"]):
            raise Invalid(f"{asked.file} has no check yet. Add one, and then answer.")
        return spec

    def share(self, check: BaseCheck) -> float:
        """The part of the full score that this check earns."""
        total = sum(other.weight for other in self.checks if other.role == "score")
        return check.weight / total if check.role == "score" else 0.0

    @model_validator(mode="after")
    def _can_tell_right_from_wrong(self) -> Self:
        if self.questions and not self.checks:
            return self
        if not self.checks:
            raise ValueError("A grader needs at least one check.")
        if all(check.role == "penalty" or check.only_forbids for check in self.checks):
            raise ValueError("A grader needs a check that asks for something, or any file passes.")
        if not self.model_share and (self.passing_score, self.spread) != (None, None):
            raise ValueError("Only a grader that asks a model may have a passing score or spread.")
        return self

    @model_validator(mode="after")
    def _titles_are_distinct(self) -> Self:
        taken: set[str] = set()
        for check in self.checks:
            title, count = check.title or check.file, 1
            check.title = title
            while check.title in taken:
                count += 1
                check.title = f"{title[:190]} ({count})"
            taken.add(check.title)
        return self


def parse_spec(data: Mapping[str, Any]) -> GraderSpec:
    """A spec from its JSON, or Invalid with a sentence for each fault."""
    try:
        return GraderSpec.model_validate(data)
    except ValidationError as error:
        raise Invalid(" ".join(_sentence(fault) for fault in error.errors())) from None


def _sentence(fault: Mapping[str, Any]) -> str:
    place = list(fault["loc"])
    where = []
    if place[:1] == ["checks"] and len(place) > 1:
        where, place = [f"Check {place[1] + 1}"], place[3:]
    where += [step.replace("_", " ") for step in place if isinstance(step, str)]
    message = fault["msg"].removeprefix("Value error, ").removesuffix(".")
    return f"{', '.join(where)}: {message}." if where else f"{message}."
