"""The output is run on fixed inputs, and what it prints is compared or measured."""

import math
from collections.abc import Iterator
from itertools import zip_longest
from typing import Literal, Self

from pydantic import model_validator

from engine.errors import CannotGrade, Invalid
from engine.grading.isolation import command_for, printed_by, run_isolated
from engine.grading.work import Outcome, Settings, Work, raw, tally
from engine.shapes.decoding import decode
from engine.shapes.values import PLAIN, Notation, quoted, within
from engine.specs import tolerances
from engine.specs.brief import Brief
from engine.specs.settings import BaseCheck, FileName, Proposal, Tolerance, Words, ask
from engine.specs.source import VariantSource
from engine.specs.wording import code, figure


class BehaviourCheck(BaseCheck):
    """`cases` is a reference folder of NAME.in, with the NAME.out that each should print.

    Beside the output, the command finds `input_files`, and `tool_files` from the reference.
    """

    heading = "Run it, and read what it prints"
    about = "A program is run on your cases, or your own tool measures the result."
    rank = 5
    compares = False
    scale_unit = ("the number printed, or the share of cases from 0 to 1", False)

    kind: Literal["behaviour"] = "behaviour"
    command: Words = ask("Command", about="Such as: python3 solve.py")
    compare: Literal["output", "measure"] = ask(
        "How it is judged",
        "output",
        labels={
            "output": "What it prints must match each case",
            "measure": "The last number printed is scaled from a baseline (set it below)",
        },
    )
    cases: FileName = ask(
        "Folder of cases",
        "",
        "A reference folder in which each NAME.in has the NAME.out that it should print.",
        pick="folder",
    )
    seconds: float = ask("Seconds allowed for each case", 10, gt=0, le=600)
    tolerance: Tolerance = Tolerance()
    other_files: list[FileName] = ask(
        "Other files that the agent delivers with it", [], pick="reference"
    )
    input_files: list[FileName] = ask("Input files that it needs", [], pick="input")
    tool_files: list[FileName] = ask("Your tools that the command uses", [], pick="reference")

    @property
    def measures(self) -> bool:
        return self.compare == "measure"

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        if self.measures and not self.scale:
            raise ValueError("A measured result needs a baseline to be scaled from.")
        if not self.measures and not self.cases:
            raise ValueError("Name the reference folder that holds the cases.")
        names = [self.file, *self.other_files, *self.input_files, *self.tool_files]
        if len(set(names)) < len(names):
            raise ValueError("The output, input and tool files must all have different names.")
        if any(self.cases and name.startswith(f"{self.cases}/") for name in self.tool_files):
            raise ValueError("A case cannot be a tool file: the program would see the answer.")
        return self

    @property
    def needs_a_runner(self) -> bool:
        return True

    @property
    def aids(self) -> list[str]:
        return super().aids + self.tool_files + [f"{self.cases}/"] * bool(self.cases)

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal | None:
        files = brief.variant.reference
        cases = [
            n for n in sorted(files) if "/" in n and n.endswith(".in") and f"{n[:-3]}.out" in files
        ]
        if not cases or not (command := command_for(name)):
            return None
        folder, tolerance = (
            cases[0].rpartition("/")[0],
            tolerances.stated(brief, name) or Tolerance(),
        )
        return Proposal([cls(file=name, command=command, cases=folder, tolerance=tolerance)])

    def sentences(self) -> Iterator[str]:
        if self.other_files:
            yield f"Deliver {code(self.other_files)} with it."
        beside = f", beside the input {code(self.input_files)}" if self.input_files else ""
        # A command that names the grader's own tools would send the solver looking for them.
        command = "the grader's own tool" if self.tool_files else f"`{self.command}`"
        yield (
            f"It is copied to an empty folder{beside}, where {command} is run with no network, and "
            f"must end with status 0 within {figure(self.seconds)} s."
        )
        if self.cases:
            yield "Each of several hidden cases is given on standard input."
        if self.measures:
            yield "The last number printed is the result."
        else:
            yield f"Each line printed is compared word by word; numbers are {self.tolerance}."

    def notes(self, variant: VariantSource) -> Iterator[str]:
        if self.cases:
            cases = variant.matching(f"{self.cases}/*.in")
            needed = [] if self.measures else [f"{name[:-3]}.out" for name in cases]
            for name in needed if cases else [f"{self.cases}/1.in"]:
                if not variant.has(name):
                    raise Invalid(f"The check '{self.title}' needs the reference file {name}.")
            yield f"It is run on {len(cases)} cases."


async def grade(check: Settings, work: Work) -> Outcome:
    measuring = check["compare"] == "measure"
    cases = await _cases(check, work, with_outputs=not measuring)
    files = {name: await work.given(name, raw) for name in check.get("input_files", [])}
    files |= {name: await work.expected(name, raw) for name in check.get("tool_files", [])}
    for name in [check["file"], *check.get("other_files", [])]:
        files[name] = await work.submitted(name, raw)

    faults, measures, passed = [], [], 0
    for name, stdin, want in cases:
        run = await run_isolated(work, check["command"], files, stdin, check["seconds"])
        try:
            printed = printed_by(run, check["seconds"])
            if measuring:
                measures.append(_last_number(printed))
            else:
                _compare(printed, want, check.get("tolerance", {}))
            passed += 1
        except Invalid as error:
            faults.append(f"case {name} {error}" if name else f"it {error}")
            if measuring:
                raise Invalid(f"There is nothing to measure: {faults[0]}.") from None
            # A program that hangs on every case must not use up the grader's own time.
            if run["timed_out"]:
                faults[-1] += ", so no later case was run"
                break
    if measuring:
        mean = sum(measure / len(measures) for measure in measures)
        return Outcome(0.0, "It ran.", measure=mean)
    return tally(check, passed, len(cases), "cases", faults)


async def _cases(check: Settings, work: Work, with_outputs: bool) -> list[tuple[str, bytes, str]]:
    """Each NAME.in of the cases' folder, with the NAME.out that it should give."""
    folder = check.get("cases", "")
    if not folder:
        return [("", b"", "")]
    path = f"{work.reference_dir}/{folder}"
    names = await work.session.list_dir(path) if await work.session.directory_exists(path) else []
    cases = []
    for name in sorted(name.removesuffix(".in") for name in names if name.endswith(".in")):
        stdin = await work.expected(f"{folder}/{name}.in", raw)
        want = await work.expected(f"{folder}/{name}.out", decode) if with_outputs else ""
        cases.append((name, stdin, want))
    if not cases:
        raise CannotGrade(f"The reference has no cases: no file {folder}/NAME.in.")
    return cases


def _compare(printed: str, want: str, tolerance: Settings) -> None:
    lines = zip_longest(printed.strip().splitlines(), want.strip().splitlines(), fillvalue="")
    for number, (line, wanted) in enumerate(lines, start=1):
        words = zip_longest(line.split(), wanted.split(), fillvalue="")
        if not all(_same(word, wanted_word, tolerance) for word, wanted_word in words):
            raise Invalid(f"printed {quoted(line)} on line {number}, not {quoted(wanted)}")


def _same(word: str, wanted: str, tolerance: Settings) -> bool:
    if PLAIN.fullmatch(word) and PLAIN.fullmatch(wanted):
        return within(Notation().number(word), Notation().number(wanted), tolerance)
    return word == wanted


def _last_number(printed: str) -> float:
    word = "".join(printed.split()[-1:])
    if not PLAIN.fullmatch(word) or not math.isfinite(float(word)):
        raise Invalid(f"printed {quoted(word)} last, which is not a finite number")
    return float(word)
