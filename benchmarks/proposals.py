"""How fair the graders are that are proposed for the jobs in $FIVEGATE_BENCH_JOBS.

Each job is a folder as `fivegate build` takes it. Its right/ and wrong/ answers are kept from the
builder, and graded in the sandbox: a right one must score 1, and a wrong one under 0.5.
"""

import os
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from engine.archive import list_files, write_folder
from engine.builder import build, propose
from engine.builder.jobs import read_job
from engine.errors import Invalid
from engine.package import Package
from engine.runner import open_runner
from engine.sandbox import get_sandbox


def main(size: int | None) -> dict[str, object]:
    if not (folder := os.environ.get("FIVEGATE_BENCH_JOBS")):
        raise Invalid("Set FIVEGATE_BENCH_JOBS to a folder of jobs.")
    results: Counter[str] = Counter()
    for job in sorted(path.parent for path in Path(folder).glob("*/prompt.md"))[:size]:
        try:
            result = judge(job)
        except Invalid:
            result = "refused"
        print(f"{job.name}: {result}", flush=True)
        results[result] += 1
    return {"jobs": results.total(), **results}


def judge(job: Path) -> str:
    task = read_job(job)
    variant = replace(task.variants[0], examples={})
    spec = propose(variant.reference, prompt=task.asking, inputs=variant.input)
    if not spec.checks:
        return "asks, and has no draft"
    with tempfile.TemporaryDirectory() as root:
        write_folder(build(replace(task, variants=[variant]), spec), Path(root))
        with open_runner(Package(Path(root), task.task_id), get_sandbox()) as runner:
            right, wrong = (
                [
                    runner.grade("base", output=list_files(each)).score
                    for each in job.glob(f"{side}/*")
                ]
                for side in ("right", "wrong")
            )
    is_fair = all(score == 1 for score in right) and all(s is not None and s < 0.5 for s in wrong)
    if spec.questions:
        return f"asks, and its draft is {'fair' if is_fair else 'unfair'}"
    return "fair" if is_fair else "silently unfair"
