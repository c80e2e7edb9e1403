"""A task that is known to work. Where it fails, the fault is the machine's."""

import tempfile
from pathlib import Path

from engine import builder
from engine.archive import write_folder
from engine.audit import audit
from engine.package import Package
from engine.sandbox import Sandbox

TASK = builder.TaskSource(
    task_id="fivegate/control",
    title="Control",
    description="Add up the numbers in numbers.txt.",
    inputs="",
    software="",
    deliverable="sum.txt, which holds the sum alone.",
    evaluation="",
    variants=[
        builder.VariantSource(
            "base", input={"numbers.txt": b"1200\n34\n"}, reference={"sum.txt": b"1234\n"}
        )
    ],
)
SPEC = {"checks": [{"kind": "exact", "title": "The sum", "file": "sum.txt"}]}


def passes(sandbox: Sandbox) -> bool:
    with tempfile.TemporaryDirectory(prefix="fivegate-control-") as folder:
        write_folder(builder.build(TASK, builder.parse_spec(SPEC)), Path(folder))
        return audit(Package(Path(folder), TASK.task_id), sandbox, depth="basic").verdict == "pass"
