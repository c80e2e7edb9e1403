"""Which records name a stored file. It reads the models themselves, so none can be forgotten."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db import models

from core.models import Blob
from workflow.models import Task

HASH = re.compile(r"\b[0-9a-f]{64}\b")


@dataclass(frozen=True)
class Holding:
    hash: str
    table: type[models.Model]
    row: Any
    # None for what is no one task's, such as an archive of several.
    task: int | None


def holdings() -> Iterator[Holding]:
    """Each hash in a key to a blob or in a JSON column. Some of the latter name no blob."""
    for table in apps.get_models():
        columns = [
            field.attname
            for field in table._meta.concrete_fields
            # What has a blob as its own key, such as a scan, describes the file and holds nothing.
            if not field.primary_key
            and (field.related_model is Blob or isinstance(field, models.JSONField))
        ]
        if not columns:
            continue
        task = models.F(path) if (path := _path_to_task(table)) else models.Value(0)
        rows = table._base_manager.order_by().values_list("pk", task, *columns)
        for pk, task_id, *values in rows:
            for hash_ in set(HASH.findall(json.dumps(values))):
                yield Holding(hash_, table, pk, task_id or None)


def owners(hashes: Set[str]) -> dict[str, list[str]]:
    """Whose each file is, in words for whoever runs the server."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for held in holdings() if hashes else ():
        if held.hash in hashes:
            found[held.hash][_describe(held)] = None
    return {hash_: list(names) for hash_, names in found.items()}


def _describe(held: Holding) -> str:
    record = f"{held.table._meta.verbose_name} {held.row}"
    if held.task is None:
        return record
    task = Task.objects.get(pk=held.task)
    row = held.table._base_manager.get(pk=held.row)
    named = getattr(row, "manifest", None) or {getattr(row, "path", record): held.hash}
    path = next((path for path, hash_ in named.items() if hash_ == held.hash), record)
    authors = ", ".join(task.authors.values_list("email", flat=True)) or "nobody here"
    return f"task {task.pk} “{task}” by {authors}, as {path}"


def _path_to_task(table: type[models.Model]) -> str:
    """The shortest chain of foreign keys, of those that are always set where there is one."""
    for optional in (False, True):
        waiting, seen = deque([(table, "")]), {table}
        while waiting:
            model, path = waiting.popleft()
            if model is Task:
                return f"{path}pk"
            for field in model._meta.concrete_fields:
                target = field.related_model
                if isinstance(target, type) and target not in seen and (optional or not field.null):
                    seen.add(target)
                    waiting.append((target, f"{path}{field.name}__"))
    return ""
