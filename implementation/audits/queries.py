"""What the pages of a run read."""

from dataclasses import dataclass

from django.http import Http404

from core.models import Blob
from engine.audit.report import Code, Finding
from implementation import gate, packages
from implementation.models import Caveat, Package, Run
from workflow.access import Access
from workflow.models import Seat

DIFF_LINES_SHOWN = 40
REMEDIES: dict[Code, str] = {
    "load_failed": "Mend the error that the log shows, then dry-run again.",
    "reference_fails": "Find out whether the grader or the correct output is wrong.",
    "free_points": "Give marks only for what the solver had to work out.",
    "wrong_answer_passes": "Make the grader check the part that was changed.",
    "equivalent_answer_fails": "Make the grader accept this form, or have the prompt rule it out.",
    "flaky": "Take chance, the clock and the order of files out of the grader.",
    "grader_crashes": "Make the grader give a score to output that it cannot read.",
    "timeout": "Find the slow step in the log, and bound it.",
    "score_out_of_range": "Make `evaluate()` return a score from 0 to 1.",
    "error_scored_as_zero": "Let the grader's own errors be raised, so that no solver is blamed.",
    "answer_leak": "Keep the answer out of the prompt and of the files that the solver gets.",
    "missing_file": "Ask the expert for the file, or correct its name in the prompt.",
    "unstated_requirement": "Have the prompt state it, or stop grading it.",
    "ungrounded_grader": "Make the grader compare the output with the reference or the input.",
    "hidden_failure": "Mend the command, and make its failure stop the run.",
}
# The cause of these can lie in the expert's words or files, which an engineer may not change.
GAPS: set[Code] = {"reference_fails", "answer_leak", "missing_file", "unstated_requirement"}


@dataclass(frozen=True)
class Shown:
    """A finding, with what the portal knows of it."""

    finding: Finding
    waiver: Caveat | None
    can_waive: bool
    has_file: bool
    has_diff: bool
    # Whether the reader is the engineer, and has yet to deal with it.
    to_fix: bool

    @property
    def remedy(self) -> str:
        return REMEDIES[self.finding.code] if self.to_fix else ""

    @property
    def may_be_gap(self) -> bool:
        return self.to_fix and self.finding.code in GAPS

    @property
    def diff_lines(self) -> list[tuple[str, str]]:
        """The start of the diff as tags and lines, with what would be invisible made visible."""
        text = self.finding.diff.replace("\r", "␍").replace("\ufeff", "‹byte-order mark›")
        lines = [line for line in text.splitlines() if not line.startswith(("--- ", "+++ "))]
        shown = [({"+": "ins", "-": "del"}.get(line[:1], "span"), line[:300]) for line in lines]
        return shown[:DIFF_LINES_SHOWN] + [("span", "…")] * (len(shown) > DIFF_LINES_SHOWN)


def is_engineers(access: Access, package: Package) -> bool:
    """Whether the reader is the engineer, and this the content that they are at work on."""
    current = packages.current(access.task) if access.open_seat(Seat.Kind.ENGINEER) else None
    return current is not None and current.hash == package.hash


def unchecked_item(package: Package, item_id: str) -> gate.Unchecked:
    for item in gate.remainder(package):
        if item.id == item_id:
            return item
    raise Http404


def findings(access: Access, run: Run) -> list[Shown]:
    if run.report is None:
        return []
    waivers, is_open = gate.waivers(run.package), is_engineers(access, run.package)
    return [
        Shown(
            finding,
            waivers.get(finding.key),
            can_waive=is_open and gate.can_waive(finding) and finding.key not in waivers,
            has_file=finding.file_path in run.files,
            has_diff=finding.diff_path in run.files,
            to_fix=is_open and finding.key not in waivers,
        )
        for finding in run.report.blocking + run.report.warnings
    ]


def finding_of(run: Run, finding_id: str) -> Finding:
    for finding in run.report.findings if run.report else ():
        if finding.id == finding_id:
            return finding
    raise Http404


def read_file(access: Access, run: Run, path: str) -> Blob:
    if path not in run.files:
        raise Http404
    access.read_hidden(f"{path} of a run of {run.package}")
    return Blob.objects.get(pk=run.files[path])
