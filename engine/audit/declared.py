"""What a built grader's card says of it, under "fivegate". The prompt came from the same spec."""

from decimal import Decimal
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from engine.audit import shape
from engine.errors import Invalid
from engine.prompts.stated import Bound


class DeclaredField(BaseModel):
    file: str
    field: str = ""

    def covers(self, file: str, field: shape.Field) -> bool:
        """Its `field` is a column, a sheet, a dotted path without indices, or "" for all."""
        within = (f"{path}.".startswith(f"{self.field}.") for path in field.paths)
        return self.file == file and (not self.field or any(within))


class DeclaredTolerance(DeclaredField):
    absolute: float = Field(default=0, ge=0, allow_inf_nan=False)
    relative: float = Field(default=0, ge=0, allow_inf_nan=False)


class Declared(BaseModel):
    tolerances: list[DeclaredTolerance] = []
    equivalences: dict[str, dict[str, bool]] = {}
    """For each graded file, whether each way of saving the same answer is allowed."""
    ungraded: list[DeclaredField] = []
    approximate: list[str] = []
    """Files judged by phrases, likeness, behaviour or a model, where slight damage may pass."""
    open: list[str] = []
    """What the spec leaves unsettled, such as a question to the expert."""
    passing_score: float | None = Field(default=None, gt=0, le=1)
    spread: float | None = Field(default=None, ge=0, lt=1)

    @classmethod
    def of(cls, card: dict[str, Any]) -> "Declared":
        try:
            return cls.model_validate(card.get("fivegate") or {})
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, ("fivegate", *first["loc"])))
            raise Invalid(f"task_card.json, {where}: {first['msg']}.") from None

    def bounds(self, file: str, field: shape.Field) -> list[Bound]:
        return [
            Bound(Decimal(str(found.absolute)), Decimal(str(found.relative)), "")
            for found in self.tolerances
            if found.covers(file, field)
        ]

    def reads_fields(self, file: str) -> bool:
        return any(
            self.equivalences.get(file, {}).get(way) for way in ("number_spelling", "row_order")
        )

    def leaves_out(self, file: str, field: shape.Field) -> bool:
        is_measured = bool(self.bounds(file, field))
        return not is_measured and any(found.covers(file, field) for found in self.ungraded)

    def leaves_out_file(self, file: str) -> bool:
        return file not in self.equivalences or DeclaredField(file=file) in self.ungraded
