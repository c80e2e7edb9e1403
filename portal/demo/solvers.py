"""Scripted sample solvers, really run in the sandbox, so that the demo has trials to show."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from importlib import resources

from engine.agent.trajectory import Call, Observation, Part, Result, Step, Trajectory
from engine.runner import Runner, Variant, open_runner
from engine.sandbox import get_sandbox
from experts.models import User
from implementation import packages
from trials import recording
from trials.attempts import Attempt
from trials.models import Trial
from workflow.models import Task

HARNESS = "Scripted sample solver"
STOP_SHORT = """
import json, pathlib
for path in pathlib.Path("output").iterdir():
    text = path.read_text()
    if path.suffix == ".json":
        path.write_text(json.dumps(dict(list(json.loads(text).items())[:-1])))
    else:
        path.write_text("".join(text.splitlines(keepends=True)[:-1]))
"""
ROUND_DOWN = r"""
import pathlib, re
for path in pathlib.Path("output").iterdir():
    path.write_text(re.sub(r"(\d\.\d)\d+", r"\1", path.read_text()))
"""
# What each does to its answer once the sample's own script has worked it out.
HABITS = {
    "careful (no model)": "",
    "keeps one decimal (no model)": ROUND_DOWN,
    "drops the last row or field (no model)": STOP_SHORT,
}


def run(tasks: Iterable[Task], *, by: User) -> None:
    """`by` is an admin. A task is passed over unless a sample of its title has a `solver`."""
    scripts, sandbox = _scripts(), get_sandbox()
    attempts: list[Attempt] = []
    for task in tasks:
        if task.title in scripts and (package := packages.current(task)):
            with packages.on_disk(package) as folder, open_runner(folder, sandbox) as runner:
                for variant in runner.variants:
                    attempts += _attempts(runner, variant, scripts[task.title])
    recording.report(attempts, by=by)


def _scripts() -> dict[str, str]:
    files = (resources.files(__package__) / "samples").iterdir()
    samples = [tomllib.loads(file.read_text(encoding="utf-8")) for file in files]
    return {data["draft"]["title"]: data["solver"] for data in samples if "solver" in data}


def _attempts(runner: Runner, variant: Variant, source: str) -> Iterator[Attempt]:
    for name, habit in HABITS.items():
        script = "\n".join(
            f"python3 -I -S - <<'PYTHON'\n{part.strip()}\nPYTHON"
            for part in (source, habit)
            if part
        )
        grade = runner.grade(variant, script=script)
        trajectory = Trajectory(instruction=variant.description)
        trajectory.add(Step(source="user", message=variant.description))
        trajectory.add(Step(tool_calls=[Call(name="shell", arguments={"command": script})]))
        made = [Part(text=f"output/{path}\n{data.decode()}") for path, data in grade.output.items()]
        result = Result(content=made, is_error=bool(grade.script_exit_code))
        trajectory.add(Step(source="environment", observation=Observation(results=[result])))
        yield Attempt(
            where=name,
            task=runner.package.task_id,
            variant=variant.name,
            harness=HARNESS,
            model=name,
            run_id="sample",
            score=grade.score,
            error=grade.error,
            feedback=[asdict(item) for item in grade.feedback],
            cost_usd=0,
            seconds=grade.seconds,
            trajectory=trajectory,
            output=grade.output,
            source=Trial.Source.HERE,
        )
