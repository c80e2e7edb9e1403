"""What an agent said and did, in ALE's schema. Keys that are not named here are kept."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from engine.errors import Invalid

LONGEST_SHOWN = 20_000


class Part(BaseModel, extra="allow"):
    type: str = "text"
    text: str | None = None

    def __str__(self) -> str:
        return self.text or ("" if self.type == "text" else f"[{self.type}]")


class Call(BaseModel, extra="allow"):
    id: str = ""
    name: str = ""
    arguments: dict[str, Any] = {}

    @property
    def texts(self) -> dict[str, str]:
        return {k: v if isinstance(v, str) else json.dumps(v) for k, v in self.arguments.items()}

    @property
    def text(self) -> str:
        return "\n".join(f"{name}: {text}" for name, text in self.texts.items())


class Result(BaseModel, extra="allow"):
    tool_call_id: str = ""
    content: list[Part] = []
    is_error: bool = False

    @property
    def text(self) -> str:
        return "\n".join(map(str, self.content))


class Observation(BaseModel, extra="allow"):
    results: list[Result] = []
    error: str | None = None


class Step(BaseModel, extra="allow"):
    step_id: int = 0
    source: str = "agent"
    message: str | list[Part] | None = None
    reasoning: str | None = None
    tool_calls: list[Call] = []
    observation: Observation | None = None

    @property
    def text(self) -> str:
        said = self.message or ""
        return said if isinstance(said, str) else "\n".join(map(str, said))

    def shown(self, number: int) -> "Step":
        """Its text alone, with each long piece cut short."""
        seen = self.observation or Observation()
        return Step(
            step_id=number,
            source=_cut(self.source),
            message=_cut(self.text),
            reasoning=_cut(self.reasoning),
            tool_calls=[
                Call(name=_cut(call.name), arguments={k: _cut(v) for k, v in call.texts.items()})
                for call in self.tool_calls
            ],
            observation=Observation(
                error=_cut(seen.error),
                results=[
                    Result(content=[Part(text=_cut(result.text))], is_error=result.is_error)
                    for result in seen.results
                ],
            ),
        )


class Trajectory(BaseModel, extra="allow"):
    schema_version: str = "ALE-v1.0"
    instruction: str = ""
    steps: list[Step] = []

    @classmethod
    def parse(cls, record: object) -> "Trajectory":
        try:
            return cls.model_validate(record)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the whole of it"
            raise Invalid(
                f"The trajectory is not in ALE's schema. {where}: {first['msg']}."
            ) from None

    def add(self, step: Step) -> None:
        step.step_id = len(self.steps) + 1
        self.steps.append(step)

    def to_bytes(self) -> bytes:
        # A program may print half a surrogate pair, which no page could show.
        return json.dumps(self.model_dump(), ensure_ascii=False).encode(errors="replace")


def read_page(file: Path, number: int, size: int) -> tuple[int, list[Step]]:
    """The count of steps, and those on this page, or on the last if there are fewer pages.

    They are numbered from 1, whatever ids the harness gave them.
    """
    steps = Trajectory.parse(json.loads(file.read_bytes())).steps
    start = size * max(0, min(number - 1, (len(steps) - 1) // size))
    return len(steps), [s.shown(n) for n, s in enumerate(steps[start : start + size], start + 1)]


def _cut(text: str | None) -> str:
    return f"{text[: LONGEST_SHOWN - 1]}…" if text and len(text) > LONGEST_SHOWN else text or ""
