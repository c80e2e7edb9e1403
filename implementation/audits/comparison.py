"""What differs between two runs of a task."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from engine.audit.report import Finding, Report
from implementation.models import Run

# After one of these, a variant's other probes are not made, or tell nothing.
STOPPERS = ("reference_fails", "flaky")


@dataclass(frozen=True)
class Change:
    """None stands for "not in that run"."""

    name: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Comparison:
    fixed: list[Finding]
    not_rechecked: list[Finding]
    found: list[Finding]
    remaining: list[Finding]
    scores: list[Change]
    tolerances: list[Change]
    files: list[Change]
    software: list[Change]


def compare(old: Run, new: Run) -> Comparison:
    before, after = (run.report or Report(task="") for run in (old, new))
    old_keys, new_keys = ({sign.key for sign in report.signs} for report in (before, after))
    # Later probes depend on earlier results, so only those that both runs made can be compared.
    scores = [
        change for change in _changes(_scores(before), _scores(after)) if change.old and change.new
    ]
    absent = [found for found in before.findings if not _is_among(found, new_keys)]
    return Comparison(
        fixed=[found for found in absent if _looked_for(found, before, after)],
        not_rechecked=[found for found in absent if not _looked_for(found, before, after)],
        found=[found for found in after.findings if not _is_among(found, old_keys)],
        remaining=[found for found in after.findings if _is_among(found, old_keys)],
        scores=scores,
        tolerances=_changes(_tolerances(before), _tolerances(after)),
        files=_changes(old.package.manifest, new.package.manifest),
        software=_changes(_software(old), _software(new)),
    )


def _is_among(finding: Finding, keys: set[str]) -> bool:
    """A cause stands as long as one sign of it does."""
    return any(sign.key in keys for sign in finding.signs)


def _looked_for(finding: Finding, before: Report, after: Report) -> bool:
    """Whether the later run would have shown the fault, had it still been there."""
    if finding.code == "load_failed":
        return finding.variant in after.variants if finding.variant else after.loaded
    scores = [score for score in after.scores if score.variant == finding.variant]
    stopped = {found.variant for found in after.signs if found.code in STOPPERS}
    if not scores or finding.variant in stopped:
        return False
    if not after.unchecked and (after.depth == "full" or before.depth == "basic"):
        return True
    # Of a run that was cut short, only the very probe that caused the finding can speak.
    again = [score.score for score in scores if score.probe == finding.probe]
    if finding.code == "reference_fails":
        return 1 in again
    return finding.code != "flaky" and any(score is not None for score in again)


def _changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[Change]:
    names = dict.fromkeys([*old, *new])
    return [Change(n, old.get(n), new.get(n)) for n in names if old.get(n) != new.get(n)]


def _scores(report: Report) -> dict[str, str]:
    return {f"{score.variant}: {score.probe}": score.result for score in report.scores}


def _tolerances(report: Report) -> dict[str, str]:
    return {f"{t.variant}: {t.name} at {t.value:g}": t.measured for t in report.tolerances}


def _software(run: Run) -> dict[str, str]:
    versions: dict[str, Any] = {"sandbox": run.sandbox, **run.versions}
    listed = {
        f"{name} ({source})": version
        for source in ("pip", "apt")
        for name, version in versions.pop(source, {}).items()
    }
    return versions | listed
