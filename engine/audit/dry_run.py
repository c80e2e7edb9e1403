"""The first probes: the correct output, no output, and the package's own wrong output."""

import re
from dataclasses import dataclass, replace

from engine.archive import Files, list_files
from engine.audit import causes
from engine.audit.prober import ROUNDING, Probe, Prober, Stop, marks
from engine.runner import Grade

NO_MARKS = 0.005  # Graders that score by closeness give next to nothing, but never nothing.
FEW_MARKS = 0.05  # Less is within what a weighted score gives by chance, and only a warning.
# As shares of full marks. Any guess gets some rows right, so it takes most of them to block.
WARNS_AT, BLOCKS_AT = 0.5, 0.8
LACKS_SOFTWARE = re.compile(r"^.*(?:command not found|No module named).*$", re.MULTILINE)
ASK_FOR_OUTPUT = "Add output_test_pos/ or solutions/correct.sh."


@dataclass(frozen=True)
class Baseline:
    """The correct output's run."""

    probe: Probe
    grade: Grade
    is_right: bool


def dry_run(prober: Prober) -> Baseline:
    package = prober.runner.package
    data = package.data(prober.variant.name)
    given, script = _files(prober, "output_test_pos"), _script(prober, "correct")
    if given:
        prober.correct = given
        baseline = _correct(prober, Probe("The correct output", name="correct"))
        if script is not None:
            _correct(prober, Probe("The solution script", script=script, name="correct script"))
    elif script is not None:
        baseline = _correct(prober, Probe("The solution script", script=script, name="correct"))
    else:
        baseline = _reference_as_output(prober, has_data=data.is_dir())
    if baseline.is_right:
        prober.full = min(baseline.grade.score or 1, prober.declared.passing_score or 1)
        if baseline.probe.script is None:
            prober.seconds = 15 + 20 * baseline.grade.seconds
    for failure in baseline.grade.hidden_failures[:1]:
        message = f"While the correct output was graded, run_command hid a failure: {failure}"
        prober.find(causes.HIDDEN_FAILURE, "", message, blocking=False)
    must_earn_nothing(prober, "empty", only(prober, "No output at all", {}, "empty"))
    if wrong := _files(prober, "output_test_neg"):
        prober.must_lose(
            causes.WRONG_EXAMPLE,
            "wrong",
            only(prober, "The wrong output in output_test_neg/", wrong, "wrong"),
        )
    if (script := _script(prober, "wrong")) is not None:
        name = "wrong script" if wrong else "wrong"
        prober.must_lose(
            causes.WRONG_EXAMPLE, name, Probe("The wrong solution script", script=script, name=name)
        )
    return baseline


def must_earn_nothing(
    prober: Prober, subject: str, probe: Probe, *, blocks_at: float = 0, why: str = ""
) -> Grade:
    grade = prober.grade(probe)
    if grade.score is not None and grade.score > NO_MARKS:
        message = f"{probe.action} scores {marks(grade.score)}."
        blocking = grade.score >= max(blocks_at, FEW_MARKS)
        message += "" if blocking else f" {why}"
        # Where form alone earns as much, a copy shows nothing new.
        forms = (f.score or 0 for f in prober.report.findings if f.cause == causes.FORM.name)
        is_copy = subject == "input" and grade.score > max(forms, default=0)
        cause = causes.COPY if is_copy else causes.FORM
        prober.confirm(cause, subject, message, probe, grade, blocking=blocking)
    return grade


def must_score_little(prober: Prober, probe: Probe, blocks_at: float, warns_at: float) -> None:
    grade = prober.grade(probe)
    share = (grade.score or 0) / prober.full + 1e-9
    if share >= warns_at:
        message = f"{probe.action} scores {marks(grade.score)}."
        blocking = share >= blocks_at
        prober.confirm(causes.NO_SKILL, probe.action, message, probe, grade, blocking=blocking)


def only(prober: Prober, action: str, files: Files, name: str = "") -> Probe:
    """A probe that holds these files and nothing of the correct output."""
    return Probe(action, {**dict.fromkeys(prober.correct), **files}, name=name)


def _correct(prober: Prober, probe: Probe) -> Baseline:
    grade = prober.run(probe)
    prober.report.outputs |= {f"{prober.variant.name}/{n}": c for n, c in grade.output.items()}
    if _is_right(prober, grade):
        return Baseline(probe, grade, is_right=True)
    if grade.script_exit_code and (lacks := LACKS_SOFTWARE.search(grade.log)):
        raise prober.give_up(f"the solution script needs software that is not here: {lacks[0]}")
    _stop_if_data_is_absent(prober, grade)
    prober.judge_error(probe, grade)
    if grade.score is None:
        message = f"{probe.action} gets no score. {grade.error}"
    else:
        message = f"{probe.action} scores {marks(grade.score)}, not {marks(prober.full)}."
        message += "".join(f" {item.message}" for item in grade.feedback if (item.score or 0) < 1)
    if grade.script_exit_code:
        message += f" The script ended with exit code {grade.script_exit_code}."
    message += f" {grade.limit_met}"
    prober.find(causes.REFERENCE, probe.name, message, probe=probe, score=grade.score)
    if grade.status == "timeout" or grade.phase == "start":
        raise Stop
    return Baseline(probe, grade, is_right=False)


def _stop_if_data_is_absent(prober: Prober, grade: Grade) -> None:
    """ALE's repository holds code alone. A package with no data at all is not thereby at fault."""
    staged = prober.runner.package.has_data(prober.variant.name)
    if not staged and any(read.startswith("reference") for read in grade.reads):
        raise prober.give_up("the grader reads the reference, and the variant's data is absent.")


def _reference_as_output(prober: Prober, *, has_data: bool) -> Baseline:
    prober.correct = _files(prober, "reference")
    baseline = Baseline(Probe(""), Grade("unavailable"), is_right=False)
    if prober.correct:
        probe = Probe("The reference as the output", name="correct")
        grade = prober.run(probe)
        if _is_right(prober, grade):
            return Baseline(probe, grade, is_right=True)
        # An answer key may well crash a grader that expects another shape, so only these count.
        if grade.status in ("unavailable", "out_of_range"):
            prober.judge_error(probe, grade)
        if grade.score is not None:
            # It may have lost its marks by chance, which the repeats will show.
            repeatable = replace(probe, changes=prober.correct)
            baseline = Baseline(repeatable, Grade("scored", grade.score), is_right=False)
        reason = f"the reference is not itself a correct output. {ASK_FOR_OUTPUT}"
    elif has_data:
        reason = f"there is no correct output. {ASK_FOR_OUTPUT}"
    else:
        folder = f"data/{prober.runner.package.task_id}/{prober.variant.name}/"
        raise prober.give_up(f"its data is absent: there is no {folder} and no solution script.")
    prober.correct = {}
    prober.leave_unchecked(reason)
    return baseline


def _is_right(prober: Prober, grade: Grade) -> bool:
    return grade.score is not None and grade.score >= prober.full - ROUNDING


def _files(prober: Prober, folder: str) -> Files:
    return list_files(prober.runner.package.data(prober.variant.name) / folder)


def _script(prober: Prober, name: str) -> str | None:
    path = prober.runner.package.solution(name)
    return path.read_text(errors="replace") if path else None
