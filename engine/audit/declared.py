"""What a package tells the audit outright: a built grader's spec, and an engineer's corrections."""

import codecs
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from engine.audit import outline
from engine.errors import Invalid
from engine.package import Package
from engine.prompts.reading import Correction, Term

CORRECTIONS = "audit_corrections.json"  # Beside the card.
MAX_CORRECTIONS_BYTES = 2**20
CORRECTION_LIST = TypeAdapter(list[Correction])


class DeclaredField(BaseModel):
    file: str
    field: str = ""

    def covers(self, file: str, field: outline.Field) -> bool:
        """Its `field` is a column, a sheet, a dotted path without indices, or "" for all."""
        within = (f"{path}.".startswith(f"{self.field}.") for path in field.paths)
        return self.file == file and (not self.field or any(within))


class DeclaredTolerance(DeclaredField):
    absolute: float = Field(default=0, ge=0, allow_inf_nan=False)
    relative: float = Field(default=0, ge=0, allow_inf_nan=False)


class Declared(BaseModel):
    """The card's "fivegate". A built grader's prompt came from the same spec."""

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

    corrections: list[Correction] = Field(default=[], exclude=True)

    @classmethod
    def of(cls, package: Package) -> "Declared":
        path = package.folder / CORRECTIONS
        corrections = parse_corrections(path.read_bytes()) if path.is_file() else []
        try:
            declared = cls.model_validate(package.card.get("fivegate") or {})
        except ValidationError as error:
            raise _refusal(error, "task_card.json", "fivegate") from None
        return declared.model_copy(update={"corrections": corrections})

    @property
    def is_built(self) -> bool:
        return bool(self.equivalences)

    def terms(self, file: str, fields: Sequence[outline.Field]) -> Iterator[Term]:
        term = partial(Term, file=file, source="spec")
        for change, is_allowed in self.equivalences.get(file, {}).items():
            yield term(kind=change, holds=is_allowed)
        if file not in self.equivalences or DeclaredField(file=file) in self.ungraded:
            yield term(kind="ungraded", is_firm=False)
        for field in fields:
            stated = [found for found in self.tolerances if found.covers(file, field)]
            for found in stated:
                absolute, relative = Decimal(str(found.absolute)), Decimal(str(found.relative))
                yield term(
                    kind="tolerance", field=field.label, absolute=absolute, relative=relative
                )
            if not stated and any(found.covers(file, field) for found in self.ungraded):
                yield term(kind="ungraded", field=field.label, is_firm=False)


def parse_corrections(data: bytes) -> list[Correction]:
    if len(data) > MAX_CORRECTIONS_BYTES:
        raise Invalid(f"{CORRECTIONS} is over the limit of 1 MB.")
    try:
        return CORRECTION_LIST.validate_json(data.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        raise _refusal(error, CORRECTIONS) from None


def _refusal(error: ValidationError, file: str, *under: str) -> Invalid:
    first = error.errors()[0]
    where = ".".join(map(str, (*under, *first["loc"])))
    return Invalid(f"{file}{', ' * bool(where)}{where}: {first['msg']}.")
