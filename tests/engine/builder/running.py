from contextlib import contextmanager

from engine.builder import build
from engine.builder.rehearsal import rehearse
from engine.package import Package
from engine.runner import open_runner
from engine.sandbox import get_sandbox
from engine.specs.source import content
from tests.engine.builder import kinds


def write_package(root, task, spec):
    for path, file in build(task, spec).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content(file))
    return Package(root, task.task_id)


@contextmanager
def running(root, task, spec, relay=None):
    package = write_package(root, task, spec)
    with open_runner(package, get_sandbox(), log=lambda line: None, relay=relay) as runner:
        yield runner


def graded(check, reference, output):
    """One check's score and feedback for one file, in this process."""
    variant = kinds.task({check.get("reference", check["file"]): reference}).variants[0]
    data = output.encode() if isinstance(output, str) else output
    result = rehearse(kinds.spec(check), variant, {check["file"]: data})
    return result.score, result.outcomes[check["file"]].message
