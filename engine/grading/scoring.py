"""From checks to one score: gates, then weights, then penalties."""

import json
import posixpath
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from engine.errors import CannotGrade, Invalid
from engine.grading.work import Grader, Outcome, Settings, Work, reference_name, tally

ANSWERS_FILE = "_grader.json"
FEEDBACK_MARK = "FIVEGATE_FEEDBACK"


class Result(NamedTuple):
    score: float
    outcomes: dict[str, Outcome]

    def feedback_line(self) -> str:
        feedback = [
            {"check": title, "score": outcome.score, "message": outcome.message}
            for title, outcome in self.outcomes.items()
        ]
        return f"{FEEDBACK_MARK} {json.dumps(feedback)}"


async def grade(checks: Sequence[Settings], kinds: Mapping[str, Grader], work: Work) -> Result:
    """Run every check. Raises CannotGrade, and gives no score, if the fault is not the solver's."""
    if not checks:
        raise CannotGrade("A grader needs at least one check.")
    outcomes: dict[str, Outcome] = {}
    shut, work = False, work._replace(kinds=kinds)
    # Gates go first, and a model last, so that no call is paid for once the score must be 0.
    for check in sorted(checks, key=lambda c: ("asks_a_model" in c, c["role"] != "gate")):
        if shut and "asks_a_model" in check:
            outcome = Outcome(0.0, "Not asked, because a check that must pass failed.")
        else:
            outcome = await run_check(await with_answers(check, work), kinds[check["kind"]], work)
        shut = shut or (check["role"] == "gate" and outcome.score < 1)
        outcomes[check["title"]] = outcome
    outcomes = {check["title"]: outcomes[check["title"]] for check in checks}
    return Result(combine(checks, [outcome.score for outcome in outcomes.values()]), outcomes)


def combine(checks: Sequence[Settings], scores: Sequence[float]) -> float:
    earned = possible = lost = 0.0
    for check, score in zip(checks, scores, strict=True):
        if check["role"] == "gate" and score < 1:
            return 0.0
        if check["role"] == "score":
            earned += check["weight"] * score
            possible += check["weight"]
        if check["role"] == "penalty":
            lost += check["penalty"] * (1 - score)
    return _clamped((earned / possible if possible else 1.0) - lost)


async def with_answers(check: Settings, work: Work) -> Settings:
    """Add the settings that would give the answer away, which are kept with the reference."""
    if not check.get("has_answers"):
        return check
    answers = await work.expected(ANSWERS_FILE, lambda data, _: json.loads(data))
    return {**check, **answers[check["title"]]}


async def run_check(check: Settings, grader: Grader, work: Work) -> Outcome:
    if "*" in check["file"]:
        return await _run_on_each(check, grader, work)
    ends = await _scale_ends(check, grader, work) if check.get("scale") else None
    try:
        outcome = await grader(check, work)
    except Invalid as error:
        return Outcome(0.0, str(error))
    if ends is None:
        return outcome
    baseline, expert = ends
    score = _clamped((_measure(outcome) - baseline) / (expert - baseline))
    scale = f"On a scale from {baseline:.6g} (no marks) to {expert:.6g} (full marks)"
    return Outcome(score, f"{outcome.message} {scale}, it is {_measure(outcome):.6g}.")


async def _run_on_each(check: Settings, grader: Grader, work: Work) -> Outcome:
    """Each file of a folder counts the same, and one too many counts as wrong."""
    if not (names := await work.matching(work.reference_dir, reference_name(check))):
        raise CannotGrade(f"The reference has no file {reference_name(check)}.")
    folder, faults, earned = posixpath.dirname(check["file"]), [], 0.0
    files = [posixpath.join(folder, posixpath.basename(name)) for name in names]
    for file, name in zip(files, names, strict=True):
        outcome = await run_check({**check, "file": file, "reference": name}, grader, work)
        earned += outcome.score
        faults += [f"{file}: {outcome.message.removesuffix('.')}"] * (outcome.score < 1)
    try:
        extra = sorted(set(await work.matching(work.output_dir, check["file"])) - set(files))
    except Invalid:  # A damaged archive has cost each of its files their marks.
        extra = []
    faults += [f"{name} should not be there" for name in extra]
    return tally(check, earned, len(files) + len(extra), "files", faults)


async def _scale_ends(check: Settings, grader: Grader, work: Work) -> tuple[float, float]:
    """The measures of the baseline and of the expert's work, as stated or as measured now."""

    async def end(stated: float | None, name: str) -> float:
        if stated is not None:
            return stated
        stand_ins = {other: other for other in check.get("other_files", [])} | {check["file"]: name}
        try:
            return _measure(await grader(check, work._replace(stand_ins=stand_ins)))
        except Invalid as error:
            raise CannotGrade(f"The reference file {name} cannot be measured: {error}") from None

    scale = check["scale"]
    baseline = await end(scale.get("baseline"), scale.get("baseline_file", ""))
    expert = await end(scale.get("expert"), reference_name(check))
    if baseline == expert:
        raise CannotGrade("The baseline is as good as the expert's result, so there is no scale.")
    return baseline, expert


def _measure(outcome: Outcome) -> float:
    return outcome.score if outcome.measure is None else outcome.measure


def _clamped(score: float) -> float:
    return min(score, 1.0) if score > 0 else 0.0
