"""Run folders, as ALE's runner writes them."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from engine.archive import MB, extract, is_clutter, list_files
from engine.capped import Cap
from engine.errors import Invalid
from engine.shapes.decoding import storable_json

LARGEST_RECORD_MB = 256
ROUNDING = 1e-9

# The runner grades the untouched machine even when it could not launch the agent on it.
NOT_LAUNCHED = (
    "install crashed",
    "launch crashed",
    "sandbox_entry:",
    "docker_entry:",
    "DockerExecutor:",
    "docker run transport",
    "ship_ale",
    "launcher ",
)

Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Run:
    """One attempt. It has a score or an error, never both."""

    run_id: str
    harness: str
    model: str
    task_id: str
    variant_index: int
    ended_at: datetime
    agent_status: str
    score: float | None
    error: str
    folder: Path
    reached_grader: bool = True
    agent_error: str = ""
    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None

    def trajectory(self) -> dict[str, Any] | None:
        """The record in the schema `ALE-v1.0`, as it was written."""
        path = self.folder / "trajectory.json"
        return _read(path, _Trajectory).model_dump() if path.is_file() else None

    def output(self) -> dict[str, Path]:
        """What the agent delivered, if the runner was set to keep it."""
        return list_files(self.folder / "output")


class _Failure(BaseModel):
    message: str | None = None


class _Agent(BaseModel):
    id: str
    model: str | None = None


class _Task(BaseModel):
    path: str
    variant_index: Count


class _Termination(BaseModel):
    phase: str | None = None
    error: _Failure | None = None


class _Timings(BaseModel):
    duration_s: Amount | None = None


class _Usage(BaseModel):
    total_cost_usd: Amount | None = None
    total_input_tokens: Count | None = None
    total_output_tokens: Count | None = None


class _Record(BaseModel):
    run_id: str
    timestamp_utc: datetime
    agent: _Agent
    task: _Task
    status: str
    termination: _Termination | None = None
    timings: _Timings | None = None
    usage: _Usage | None = None


class _Result(BaseModel):
    eval_status: str
    score: float | None = Field(default=None, strict=True)
    error: _Failure | str | None = None


class _Trajectory(BaseModel, extra="allow"):
    instruction: str = ""
    steps: list[dict[str, Any]]


class _Start(BaseModel):
    agent: str
    model: str | None = None
    task: str
    variant_index: Count


class _FirstEvent(BaseModel):
    ts: datetime
    run_id: str
    data: _Start


@contextmanager
def open_runs(path: Path) -> Iterator[list[Run]]:
    """Every run at any depth in a folder or an archive. The files last until the block ends."""
    if not path.exists():
        raise Invalid(f"There is no file or folder at {path}.")
    with tempfile.TemporaryDirectory(prefix="fivegate-runs-") as scratch:
        root = path
        if path.is_file():
            extract(path, root := Path(scratch))
        runs = []
        for folder in _run_folders(root):
            try:
                runs.append(read_run(folder))
            except Invalid as error:
                where = folder.relative_to(root).as_posix()
                raise Invalid(str(error) if where == "." else f"{where}/{error}") from None
        if not runs:
            raise Invalid(
                f"{path.name} holds no run folder: one with run.json and eval_result.json."
            )
        yield runs


def _run_folders(root: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(name for name in inner if not is_clutter(name))
        if {"run.json", "eval_result.json", "events.jsonl"} & set(names):
            inner.clear()  # An agent can write a run.json of its own into its output.
            yield Path(folder)


def read_run(folder: Path) -> Run:
    if not (folder / "run.json").exists() and (folder / "events.jsonl").is_file():
        return _cut_short(folder)
    record = _read(folder / "run.json", _Record)
    result = _read(folder / "eval_result.json", _Result)
    stopped = _why_not_graded(record, result)
    error = stopped or _why_no_score(result)
    usage = record.usage or _Usage()
    return Run(
        run_id=record.run_id,
        harness=record.agent.id,
        model=record.agent.model or "",
        task_id=_task_id(record.task.path),
        variant_index=record.task.variant_index,
        ended_at=_instant(record.timestamp_utc),
        agent_status=record.status,
        score=None if error or result.score is None else min(max(result.score, 0.0), 1.0),
        error=error,
        folder=folder,
        reached_grader=not stopped,
        agent_error=_first_line(record.termination.error) if record.termination else "",
        cost_usd=usage.total_cost_usd,
        input_tokens=usage.total_input_tokens,
        output_tokens=usage.total_output_tokens,
        seconds=record.timings.duration_s if record.timings else None,
    )


def _why_not_graded(record: _Record, result: _Result) -> str:
    end = record.termination or _Termination()
    cause = _first_line(end.error)
    if result.eval_status == "not_executed":
        phase = f" at {end.phase.replace('_', ' ')}" if end.phase else ""
        return f"The run stopped{phase}, before grading: {cause or record.status}"
    if record.status == "failed" and cause.startswith(NOT_LAUNCHED):
        return f"The agent did not start: {cause}"
    return ""


def _why_no_score(result: _Result) -> str:
    if result.eval_status != "success" or _first_line(result.error):
        return f"Grading failed: {_first_line(result.error) or result.eval_status}"
    if result.score is None:
        return "The grader gave no score."
    if not -ROUNDING <= result.score <= 1 + ROUNDING:
        return f"The grader gave {result.score}, which is not between 0 and 1."
    return ""


def _cut_short(folder: Path) -> Run:
    """A runner that is killed leaves only its log of events."""
    with (folder / "events.jsonl").open("rb") as file:
        event = _parse(file.readline(MB), _FirstEvent, "events.jsonl")
    return Run(
        run_id=event.run_id,
        harness=event.data.agent,
        model=event.data.model or "",
        task_id=_task_id(event.data.task),
        variant_index=event.data.variant_index,
        ended_at=_instant(event.ts),
        agent_status="unfinished",
        score=None,
        error="The runner stopped before it recorded a result.",
        folder=folder,
        reached_grader=False,
    )


def _task_id(path: str) -> str:
    return "/".join(path.replace("\\", "/").strip("/").split("/")[-2:])


def _instant(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9999:
        raise Invalid(f"run.json dates the run in the year {moment.year}.")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _first_line(failure: _Failure | str | None) -> str:
    message = failure.message if isinstance(failure, _Failure) else failure
    return (message or "").strip().partition("\n")[0][:500]


def _read(path: Path, model: type[Model]) -> Model:
    if not path.is_file() or path.is_symlink():
        raise Invalid(f"{path.name} is missing.")
    if path.stat().st_size > LARGEST_RECORD_MB * MB:
        raise Invalid(f"{path.name} is larger than {LARGEST_RECORD_MB} MB.")
    data = path.read_bytes()
    return Cap(path.name, len(data)).run(_parse, data, model, path.name)


def _parse(data: bytes, model: type[Model], name: str) -> Model:
    try:
        text = data.decode(json.detect_encoding(data))
        return model.model_validate(json.loads(storable_json(text)))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the whole file"
        raise Invalid(
            f"{name} is not as ALE's runner writes it. {where}: {first['msg']}."
        ) from None
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{name} is not valid JSON: {error}.") from None
