"""How long the audit of a built table grader takes under bubblewrap, loading included.

SIZE probes (100) of a table of 200 rows, and the whole audit of one of 200 times SIZE rows.
"""

import tempfile
import time
from pathlib import Path

from engine.archive import write_folder
from engine.audit import Budget, Report, audit
from engine.builder import TaskSource, VariantSource, build, propose
from engine.package import Package
from engine.sandbox import get_sandbox

ROWS = 200
LARGE_COLUMNS = 4


def timed(rows: int, columns: int, budget: Budget) -> tuple[Report, float]:
    names = [f"fee_{chr(97 + n % 26) * (1 + n // 26)}" for n in range(columns)]
    body = [
        [f"M-{row:03}", *(f"{(row * 37 + n * 101) % 900 + 1.25:.2f}" for n in range(columns))]
        for row in range(rows)
    ]
    table = "".join(",".join(row) + "\n" for row in [["matter", *names], *body])
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (reference := root / "fees.csv").write_text(table)
        variant = VariantSource(
            "base", input={"notes.txt": b"A sample."}, reference={"fees.csv": reference}
        )
        task = TaskSource(
            task_id="sample/fees",
            title="Sample fees",
            description="Work out the fees.",
            variants=[variant],
        )
        write_folder(build(task, propose({"fees.csv": reference})), root / "bundle")
        began = time.perf_counter()
        report = audit(Package(root / "bundle", task.task_id), get_sandbox(), budget=budget)
        return report, round(time.perf_counter() - began, 2)


def main(size: int | None) -> dict[str, object]:
    size = size or 100
    # Each column adds about a dozen probes, and the budget stops the audit at `size` of them.
    report, seconds = timed(ROWS, max(8, size // 10), Budget(probes=size))
    large, large_seconds = timed(ROWS * size, LARGE_COLUMNS, Budget())
    return {
        "probes": report.probes,
        "seconds": seconds,
        "rows": ROWS,
        "blocking": len(report.blocking),
        "large_table": {
            "rows": ROWS * size,
            "probes": large.probes,
            "seconds": large_seconds,
            "verdict": large.verdict,
        },
    }
