"""What the pages of a run read."""

from dataclasses import dataclass

from django.http import Http404

from core.models import Blob
from engine.audit.report import Code, Finding
from engine.prompts.reading import Said, grouped
from implementation import gate, packages
from implementation.models import Caveat, Package, Run
from workflow.access import Access
from workflow.models import Seat, Task

DIFF_LINES_SHOWN = 40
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
        return self.finding.mend if self.to_fix else ""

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


def outputs(task: Task) -> dict[str, list[str]]:
    """The fields of each output, as the newest audit saw them."""
    run = Run.objects.filter(package__task=task, depth=Run.Depth.FULL).exclude(verdict="").last()
    return run.report.fields if run and run.report else {}


def understood(run: Run | None) -> list[Said]:
    """What the audit read from the task's words. A built grader's checks speak for themselves."""
    terms = run.report.reading if run and run.report else []
    return grouped(term for term in terms if term.source != "spec")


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
