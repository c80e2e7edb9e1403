"""Checks as the grading library takes them, and grading with no sandbox or model."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any

from engine.builder.spec import GraderSpec
from engine.grading import scoring, work
from engine.specs.settings import BaseCheck
from engine.specs.source import Files, VariantSource

MEANT_ZEROS = ("baseline", "expert", "limit", "value")


def settings(check: BaseCheck) -> dict[str, Any]:
    """The check as main.py holds it: no answers, and nothing that is left empty or unused."""
    public = {k: v for k, v in check.compiled().items() if k not in check.hidden_settings}
    return _pruned(public | {"has_answers": bool(check.hidden_settings)})


def reference_files(spec: GraderSpec, variant: VariantSource) -> Files:
    """The variant's reference, with the answers that the spec holds."""
    answers = {
        check.title: _filled(
            _pruned({key: check.compiled()[key] for key in sorted(fields)}), variant
        )
        for check in spec.checks
        if (fields := check.hidden_settings)
    }
    text = json.dumps(answers, indent=2, ensure_ascii=False) + "\n"
    return {**variant.reference, **({scoring.ANSWERS_FILE: text.encode()} if answers else {})}


def rehearse(
    spec: GraderSpec, variant: VariantSource, output: Files, checks: Sequence[BaseCheck] = ()
) -> scoring.Result:
    """Grade an output in this process, by all the spec's checks or by those given."""
    checks = checks or spec.checks
    used = (each for check in checks for each in (check, *check.inner))
    kinds = {check.kind: import_module(type(check).__module__).grade for check in used}
    held = work.Files.work(
        input=variant.input, output=output, reference=reference_files(spec, variant)
    )
    # A thread of its own, because the caller's may have an event loop running.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(
            asyncio.run, scoring.grade(list(map(settings, checks)), kinds, held)
        ).result()


def _filled(value: Any, variant: VariantSource) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, variant) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, variant) for item in value]
    return variant.fill(value) if isinstance(value, str) else value


def _pruned(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_pruned, value))
    if not isinstance(value, dict):
        return value
    items = ((key, _pruned(item)) for key, item in value.items())
    return {key: item for key, item in items if _says_something(key, item)}


def _says_something(key: str, value: Any) -> bool:
    if key == "partial_credit":
        return not value
    return bool(value) or key == "path" or (value == 0.0 and key in MEANT_ZEROS)
