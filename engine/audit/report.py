"""What an audit found. `Report.model_dump(mode="json")` is one task of `fivegate check --json`."""

from typing import Literal

from pydantic import BaseModel, Field, computed_field

from engine.hashing import hash_json
from engine.prompts.reading import Term

Depth = Literal["basic", "full"]
Verdict = Literal["pass", "fail", "incomplete"]
Code = Literal[
    "load_failed",
    "reference_fails",
    "free_points",
    "wrong_answer_passes",
    "equivalent_answer_fails",
    "flaky",
    "grader_crashes",
    "timeout",
    "score_out_of_range",
    "error_scored_as_zero",
    "answer_leak",
    "missing_file",
    "unstated_requirement",
    "ungrounded_grader",
    "hidden_failure",
]

AGAIN = ", again"  # Ends the name of a repeated probe.

TITLES: dict[Code, str] = {
    "load_failed": "The package does not load",
    "reference_fails": "The correct output does not get full marks",
    "free_points": "Marks without work",
    "wrong_answer_passes": "A wrong answer gets full marks",
    "equivalent_answer_fails": "A correct answer loses marks",
    "flaky": "The same output gets different scores",
    "grader_crashes": "The grader crashes",
    "timeout": "The grader runs out of time",
    "score_out_of_range": "A score outside 0 to 1",
    "error_scored_as_zero": "An error becomes a score",
    "answer_leak": "The solver can see the answer",
    "missing_file": "The prompt names a missing file",
    "unstated_requirement": "Graded on something the solver is never told",
    "ungrounded_grader": "The grader reads neither input nor reference",
    "hidden_failure": "A command failed unnoticed",
}


class Finding(BaseModel):
    code: Code
    blocking: bool
    variant: str = ""
    message: str
    cause: str = ""
    mend: str = Field(default="", description="What is likely to mend it.")
    others: list["Finding"] = Field(default=[], description="Other signs of the same cause.")
    key: str = Field(description="The same for the same fault in every audit; waivers name it.")
    probe: str = ""
    score: float | None = None
    file: str = Field(default="", description="The file that caused it.")
    diff: str = Field(default="", description="From the correct output to the probe's.")
    # The file's bytes may be large or binary, so they stay out of the JSON.
    content: bytes | None = Field(default=None, exclude=True, repr=False)

    @property
    def title(self) -> str:
        return TITLES[self.code]

    @property
    def signs(self) -> list["Finding"]:
        return [self, *self.others]

    @property
    def id(self) -> str:
        """The key in a form fit for an address or a folder's name."""
        return f"{self.code}-{hash_json(self.key)[:8]}"

    @property
    def file_path(self) -> str:
        """Where `Report.files` puts the file that caused it."""
        return f"findings/{self.id}/output/{self.file}"

    @property
    def diff_path(self) -> str:
        return f"findings/{self.id}/change.diff"


class Score(BaseModel):
    """One probe's result. The dry-run's probes are named `correct`, `empty` and `wrong`."""

    variant: str
    probe: str
    status: str
    score: float | None

    @property
    def is_of_correct_output(self) -> bool:
        return self.probe.removesuffix(AGAIN) == "correct"

    @property
    def result(self) -> str:
        return self.status.replace("_", " ") if self.score is None else str(round(self.score, 4))


class Tolerance(BaseModel):
    """How far one number may move and keep full marks, in the number's own unit."""

    variant: str
    file: str
    field: str
    value: float
    below: float | None = Field(description="None: no limit was found.")
    above: float | None
    stated: float | None = Field(description="None: the prompt states no tolerance.")
    agrees: bool

    @property
    def name(self) -> str:
        return f"{self.file} {self.field}".strip()

    @property
    def measured(self) -> str:
        below, above = ("∞" if side is None else f"{side:.3g}" for side in (self.below, self.above))
        if below != above:
            return f"−{below} to +{above}"
        return "exact" if below == "0" else f"±{below}"

    @property
    def stated_text(self) -> str:
        return "none" if self.stated is None else f"±{self.stated:.3g}" if self.stated else "exact"


class Report(BaseModel):
    task: str
    depth: Depth = "full"
    loaded: bool = False
    variants: list[str] = []
    findings: list[Finding] = []
    scores: list[Score] = []
    tolerances: list[Tolerance] = []
    reading: list[Term] = Field(default=[], description="What it took the task's words to say.")
    fields: dict[str, list[str]] = Field(default={}, description="Of each output, by its name.")
    tried: list[str] = Field(default=[], description="What was tried, in a few lines.")
    unchecked: list[str] = Field(default=[], description="Why the verdict cannot be `pass`.")
    seconds: float = 0
    # What the solution script made, by variant and path.
    outputs: dict[str, bytes] = Field(default={}, exclude=True, repr=False)

    def files(self) -> dict[str, bytes]:
        """What the audit leaves to look at: each finding's file and diff, and scripts' output."""
        files = {f"solution/{path}": content for path, content in self.outputs.items()}
        for finding in self.signs:
            if finding.diff:
                files[finding.diff_path] = finding.diff.encode()
            if finding.content is not None:
                files[finding.file_path] = finding.content
        return files

    @property
    def signs(self) -> list[Finding]:
        """Every finding, with those that are folded beneath it."""
        return [sign for finding in self.findings for sign in finding.signs]

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocking]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.blocking]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        if self.blocking:
            return "fail"
        return "incomplete" if self.unchecked or not self.loaded else "pass"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def probes(self) -> int:
        return len(self.scores)
