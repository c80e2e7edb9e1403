"""The share of planted defects that the audit blocks with the right code, and the sound graders
that it blocks. SIZE limits each part to its first packages."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.planted import development, held_out
from benchmarks.planted.sample import Sample
from engine.audit import Report, audit
from engine.sandbox import get_sandbox

PARTS = {"development": development.SAMPLES, "held_out": held_out.SAMPLES}


def audit_sample(sample: Sample) -> Report:
    with tempfile.TemporaryDirectory() as folder:
        return audit(sample.write(Path(folder)), get_sandbox())


def is_judged_rightly(sample: Sample, report: Report) -> bool:
    if not sample.code:
        return not report.blocking
    return any(finding.code == sample.code for finding in report.blocking)


def main(size: int | None) -> dict[str, object]:
    results: dict[str, object] = {}
    for part, samples in PARTS.items():
        misjudged, blocked = [], 0
        reports = ThreadPoolExecutor(2).map(audit_sample, samples[:size])
        for sample, report in zip(samples[:size], reports, strict=True):
            print(f"{sample.name}: {report.verdict}, {report.probes} probes", file=sys.stderr)
            blocked += bool(sample.code and report.blocking)
            if not is_judged_rightly(sample, report):
                misjudged.append(sample)
        defects = sum(bool(sample.code) for sample in samples[:size])
        missed = [sample.name for sample in misjudged if sample.code]
        results[part] = {
            "defects": defects,
            "caught": defects - len(missed),
            "blocked_under_any_code": blocked,
            "rate": round(1 - len(missed) / defects, 3) if defects else None,
            "missed": missed,
            "sound": len(samples[:size]) - defects,
            "sound_blocked": [sample.name for sample in misjudged if not sample.code],
        }
    return results
