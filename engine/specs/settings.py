"""What every kind of check has. The form and the API's schema are made from these fields."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)
from pydantic_core import PydanticUndefined

from engine import formats
from engine.archive import safe_path
from engine.errors import Invalid
from engine.specs.source import VariantSource
from engine.specs.wording import figure

if TYPE_CHECKING:
    from engine.specs.brief import Brief

Pick = Literal["reference", "input", "folder", "column", "sheet", "source"]
MATCH_CASE = "Letter case counts"
TEXTUAL = frozenset({"line_ends", "bom"})


def ask(
    title: str,
    default: Any = PydanticUndefined,
    about: str = "",
    *,
    labels: Mapping[str, str] | None = None,
    percent: bool = False,
    pick: Pick | None = None,
    lines: bool = False,
    **bounds: Any,
) -> Any:
    """A setting, with the words in which a form asks an expert for it.

    `labels` names each choice. A `percent` is kept as a share. `pick` says where its values come
    from: the reference's files or folders, the input's files, `columns()`, or the files that a rule
    can read ("source"). Text with `lines` may have several.
    """
    form = {"labels": labels and dict(labels), "percent": percent, "pick": pick, "lines": lines}
    extra: Any = {"x-form": {key: value for key, value in form.items() if value}}
    return Field(default, title=title, description=about or None, json_schema_extra=extra, **bounds)


def _file_name(name: str) -> str:
    try:
        return name and safe_path(name)
    except Invalid as error:
        raise ValueError(str(error)) from None


FileName = Annotated[str, AfterValidator(_file_name)]
Words = Annotated[str, StringConstraints(min_length=1)]
NamedFile = Annotated[Words, AfterValidator(_file_name)]


class Part(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        # A default of 1 becomes 1.0, as it does once stored, so both build the same bytes.
        validate_default=True,
        defer_build=True,
    )


class Tolerance(Part):
    """A number may be off by the larger of the two. `relative` is a share: 0.01 is 1%."""

    absolute: float = ask("May be off by this amount", 0, ge=0)
    relative: float = ask("Or by this per cent", 0, percent=True, ge=0, lt=1)
    rounded: bool = ask("Or it may be rounded, to two decimals and three digits or more", False)

    def __bool__(self) -> bool:
        return bool(self.absolute or self.relative or self.rounded)

    def __str__(self) -> str:
        absolute, relative = figure(self.absolute), f"{figure(self.relative * 100)}%"
        rounded = ", or rightly rounded to two decimals and three digits or more" * self.rounded
        if self.absolute and self.relative:
            return f"within {absolute} or {relative}, whichever is larger{rounded}"
        if self.absolute or self.relative:
            return f"within {absolute if self.absolute else relative}{rounded}"
        return f"exact{rounded}"

    def around(self, value: float) -> float:
        return max(self.absolute, self.relative * abs(value))

    def past(self, value: float) -> float:
        """A step that takes a number just out of it."""
        rounding = 0.006 * self.rounded
        return float(f"{max(1.2 * self.around(value), rounding) or 1:.6g}")


class Scale(Part):
    """Marks rise evenly from the baseline's measure (0) to the expert's (1).

    The baseline is a figure, or a reference file that is measured as the output is.
    """

    baseline: float | None = ask("No marks at", None)
    baseline_file: FileName = ask(
        "Or no marks at the result of this file",
        "",
        "A plain or naive answer among your reference files.",
        pick="reference",
    )
    expert: float | None = ask("Full marks at", None, "Left empty, it is your own file's result.")

    @model_validator(mode="after")
    def _has_two_ends(self) -> Self:
        if (self.baseline is None) == (not self.baseline_file):
            raise ValueError("Give the baseline as a figure or as a file, and not as both.")
        if self.baseline is not None and self.baseline == self.expert:
            raise ValueError("The baseline and the expert's result must differ.")
        return self


@dataclass(frozen=True)
class Promise:
    """What the audit may hold a check to, where any damage to its file must lose marks."""

    allowed: frozenset[str] = TEXTUAL
    """The other ways of saving the same answer that keep their marks."""
    fields: list[tuple[str, bool, Tolerance | None]] = field(default_factory=list)
    """Each field of the reference: its name, whether it is graded, and a number's tolerance."""


@dataclass(frozen=True)
class Sample:
    """The expert's file, changed in a way that the check must accept or must refuse."""

    name: str
    is_right: bool
    content: bytes


class Choice(Part):
    """An answer to a question. Its `checks`, if it has any, replace those of the file."""

    label: Words
    checks: list[dict[str, Any]] | None = None


class OpenQuestion(Part):
    """What a proposal could not tell. While one is open, no audit is complete."""

    text: Words
    file: FileName = ""
    choices: list[Choice] = []


@dataclass
class Proposal:
    checks: list["BaseCheck"] = field(default_factory=list)
    questions: list[OpenQuestion] = field(default_factory=list)


class BaseCheck(Part):
    """`file` is the output's name, and `reference` that of the expert's file if it differs.

    `work.zip/fees.csv` is a file in an archive, and `masks/*.png` is each such file of a folder.
    """

    heading: ClassVar[str]
    about: ClassVar[str]
    # The shapes that it can judge; with none, any file.
    shapes: ClassVar[tuple[type, ...]] = ()
    # Kinds are asked for a proposal from the lowest rank up. The first to make one has the file.
    rank: ClassVar[int] = 50
    # What its grading imports, by pip's names.
    libraries: ClassVar[tuple[str, ...]] = ()
    # Settings that give the answer away, and so are kept with each variant's reference.
    answers: ClassVar[tuple[str, ...]] = ()
    # Whether it takes the expert's answer for the only right one.
    compares: ClassVar[bool] = True
    has_parts: ClassVar[bool] = True
    # The measure of a perfect answer: all of it right, or else no distance from it.
    perfect: ClassVar[float] = 1
    # Whether its `secrets` are code, which only an engineer needs to see.
    secrets_are_code: ClassVar[bool] = False
    # What a scale's figures mean, and whether they are percentages.
    scale_unit: ClassVar[tuple[str, bool]] = ("per cent right", True)

    kind: str
    title: str = ask("Name of the check", "", max_length=200)
    file: NamedFile = ask("The agent saves its file as")
    reference: FileName = ""
    passage: str = ask(
        "The words of the task that ask for this",
        "",
        "Nobody should lose marks for something that they were never asked to do.",
    )
    role: Literal["score", "gate", "penalty"] = ask(
        "What it does to the score",
        "score",
        labels={
            "score": "It earns marks",
            "gate": "It must pass, or the whole score is 0",
            "penalty": "It takes marks away if it fails",
        },
    )
    weight: float = ask(
        "Weight", 1, "A check of weight 2 earns twice as much as one of weight 1.", gt=0, le=1000
    )
    penalty: float = ask("Per cent of the score that it takes", 0.1, percent=True, gt=0, le=1)
    partial_credit: bool = ask("Give partial credit for the part that is right", True)
    scale: Scale | None = None

    @classmethod
    def suits(cls, name: str) -> bool:
        shape = formats.shape_of(name)
        return not cls.shapes or (shape or formats.FORMATS["text"].SHAPE) in cls.shapes

    @classmethod
    def propose(cls, brief: "Brief", name: str) -> Proposal | None:
        """Checks for this reference file, or None if it or the prompt calls for another kind."""
        return None

    @classmethod
    def draft(cls, brief: "Brief", name: str) -> dict[str, Any]:
        """The settings to start from when an expert picks this kind. They may be incomplete."""
        proposal = cls.propose(brief, name)
        return proposal.checks[0].model_dump() if proposal and proposal.checks else {"file": name}

    def sentences(self) -> Iterator[str]:
        """What the solver is told. They hold no answer."""
        raise NotImplementedError

    def secrets(self) -> Iterator[str]:
        """What it looks for that the solver is not told, for those who may see the reference."""
        yield from ()

    def notes(self, variant: VariantSource) -> Iterator[str]:
        """What helps to judge its settings, worked out from the files. Invalid refuses a build."""
        yield from ()

    def promise(self, variant: VariantSource) -> Promise | None:
        """None where slight damage may rightly pass. `samples` then show that it works."""
        return None

    def promised(self, variant: VariantSource) -> Promise | None:
        """The same, worked out once, since that reads the whole reference."""
        if (key := self.model_dump_json()) not in variant.promises:
            variant.promises[key] = self.promise(variant)
        found: Promise | None = variant.promises[key]
        return found

    def for_files(self, variant: VariantSource) -> Self:
        """Proposed from the first file of its pattern, made to suit them all."""
        return self

    def samples(self, variant: VariantSource) -> Iterator[Sample]:
        yield from ()

    def compiled(self) -> dict[str, Any]:
        """The settings that its `grade` is given."""
        unused = {"score": {"penalty"}, "penalty": {"weight"}, "gate": {"weight", "penalty"}}
        settings = self.model_dump(exclude=unused[self.role])
        if self.scale and self.scale.expert is None and not self.measures:
            settings["scale"]["expert"] = self.perfect
        return settings

    def each(self, variant: VariantSource) -> list[Self]:
        """Itself, or for a pattern, a copy for each file that fits."""
        if "*" not in self.file:
            return [self]
        folder = self.file.rpartition("/")[0]
        return [
            self.model_copy(
                update={"file": posixpath.join(folder, posixpath.basename(name)), "reference": name}
            )
            for name in variant.matching(self.reference_file)
        ]

    @property
    def asks_for_perfection(self) -> bool:
        return not self.scale or self.scale.expert in (None, self.perfect)

    @property
    def reference_file(self) -> str:
        return self.reference or self.file

    @property
    def outputs(self) -> list[str]:
        return [self.file, *getattr(self, "other_files", [])]

    @property
    def inputs(self) -> list[str]:
        """The input files that it reads."""
        return getattr(self, "input_files", [])

    @property
    def aids(self) -> list[str]:
        """Reference files, and folders (`name/`), that it uses beside the expert's answer."""
        return [self.scale.baseline_file] if self.scale and self.scale.baseline_file else []

    @property
    def inner(self) -> list["BaseCheck"]:
        """The checks that it applies to files of its own making."""
        return []

    @property
    def needs(self) -> set[str]:
        """The libraries of its grading, beyond those of its files' formats."""
        return set(self.libraries)

    @property
    def hidden_settings(self) -> set[str]:
        names = {name for name in self.answers if getattr(self, name)}
        return names | {"scale"} if self.measures else names

    @property
    def needs_a_runner(self) -> bool:
        """Whether it runs somebody's code or asks a model, which is done only in a sandbox."""
        return False

    @property
    def asks_a_model(self) -> bool:
        return False

    @property
    def only_forbids(self) -> bool:
        """Whether nearly any file would meet it."""
        return False

    @property
    def measures(self) -> bool:
        """Whether it yields a figure of the task's own, which has no perfect value."""
        return False

    @model_validator(mode="after")
    def _gives_nothing_away(self) -> Self:
        if self.role == "score" and self.only_forbids:
            raise ValueError(
                "A check that only forbids would give marks to any file. Ask for something as "
                "well, or make it a check that must pass, or a penalty."
            )
        if self.scale and not self.measures:
            expert = self.perfect if self.scale.expert is None else self.scale.expert
            baseline = self.scale.baseline
            if self.perfect and not (0 <= (baseline or 0) < expert <= 1):
                raise ValueError("The baseline must be below the expert's result, both in 0 to 1.")
            if not self.perfect and not (expert >= 0 and (baseline is None or baseline > expert)):
                raise ValueError("The baseline must be further off than the expert's result.")
        return self

    def require_shape(self, *shapes: type) -> None:
        for name in (self.file, self.reference_file):
            if formats.shape_of(name) not in shapes:
                ends = [end for end, form in formats.BY_SUFFIX.items() if form.SHAPE in shapes]
                raise ValueError(f"{name} must end in one of: {', '.join(ends)}.")


def kinds() -> dict[str, type[BaseCheck]]:
    """Every kind that `engine.checks` has defined, by rank."""
    ranked = sorted(BaseCheck.__subclasses__(), key=lambda kind: (kind.rank, kind.__name__))
    return {str(kind.model_fields["kind"].default): kind for kind in ranked}


def parse_check(data: Any) -> Any:
    if not isinstance(data, Mapping):
        return data
    if not isinstance(data.get("kind"), str) or data["kind"] not in kinds():
        raise ValueError(f"Its kind must be one of: {', '.join(kinds())}.")
    return kinds()[data["kind"]].model_validate(data)
