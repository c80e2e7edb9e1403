"""Importing a task's main.py, calling its hooks and reading its score. This file stands alone."""

import importlib.util
import inspect
import math
import reprlib
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

ROUNDING = 1e-9


class NoScore(Exception):
    pass


class OutOfRange(Exception):
    pass


def load_module(bundle_root: Path, task_id: str) -> ModuleType:
    folder = bundle_root / "tasks" / task_id
    sys.path[:0] = [str(folder), str(folder / "scripts"), str(bundle_root)]
    name = "_task_" + task_id.replace("/", "_")
    spec = importlib.util.spec_from_file_location(name, folder / "main.py")
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def find_hook(module: ModuleType, role: str) -> Callable[..., Any] | None:
    """The function named "load", "start" or "evaluate", or else the one marked as such."""
    if callable(named := getattr(module, role, None)):
        return named
    functions = filter(inspect.isfunction, vars(module).values())
    return next((f for f in functions if getattr(f, "cua_bench_role", None) == role), None)


def load_tasks(module: ModuleType) -> list[Any]:
    if not (load := find_hook(module, "load")):
        raise TypeError("main.py has no load().")
    tasks = load()
    is_list = isinstance(tasks, list | tuple)
    if not (is_list and tasks and all(hasattr(task, "description") for task in tasks)):
        raise TypeError(f"load() must return a list of cb.Task, not {reprlib.repr(tasks)}.")
    for task in tasks:
        if getattr(task, "metadata", None) is None:
            task.metadata = {}
        if not isinstance(task.metadata, dict):
            raise TypeError(f"A task's metadata must be a dict, not {reprlib.repr(task.metadata)}.")
    return list(tasks)


async def call_hook(module: ModuleType, role: str, variant: int, session: object) -> Any:
    """Call start() or evaluate(), if it is there. As under ALE, load() runs anew for each."""
    if not (hook := find_hook(module, role)):
        return None
    result = hook(load_tasks(module)[variant], session)
    return await result if inspect.isawaitable(result) else result


def to_score(result: Any) -> float:
    value = result
    if isinstance(result, list):
        value = result[0] if result else None
    elif isinstance(result, dict):
        if result.get("error"):  # As in ALE's runner, whatever score stands beside it.
            raise NoScore(f"evaluate() returned an error: {reprlib.repr(result['error'])}")
        value = result.get("final_score") if result.get("score") is None else result["score"]
    try:
        score = float(value)
    except OverflowError:
        score = math.inf
    except (TypeError, ValueError):
        raise NoScore(f"evaluate() returned {reprlib.repr(result)}, not a score.") from None
    if not -ROUNDING <= score <= 1 + ROUNDING:
        raise OutOfRange(f"evaluate() returned {score}, but a score lies between 0 and 1.")
    return min(1.0, max(0.0, score))
