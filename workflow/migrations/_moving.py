"""Bringing another app's models into `workflow`, with their rows."""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState

NEW = "workflow"


def take_over(old: str, names: list[str]) -> list[Operation]:
    """The migration must depend on every one that knows these models by their old app."""
    return [
        migrations.RunPython(_relabel(names, old, NEW), _relabel(names, NEW, old)),
        MoveModels(old, names),
        *(migrations.AlterModelTable(name, None) for name in names),
    ]


class MoveModels(Operation):
    """Changes only the state: the models' app, and every app's keys to them."""

    def __init__(self, old: str, names: list[str]) -> None:
        self.old, self.names = old, names

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        vars(state).pop("apps", None)  # rendered again when next read
        for name in self.names:
            model = state.models[NEW, name] = state.models.pop((self.old, name))
            model.app_label = NEW
            model.options["db_table"] = f"{self.old}_{name}"
        moved = {f"{self.old}.{name}": f"{NEW}.{name}" for name in self.names}
        for model in state.models.values():
            for name, field in model.fields.items():
                *_, args, options = field.deconstruct()
                if target := moved.get(options.get("to", "")):
                    model.fields[name] = type(field)(*args, **options | {"to": target})

    def database_forwards(self, *args: Any, **kwargs: Any) -> None:
        pass

    database_backwards = database_forwards


def _relabel(names: list[str], old: str, new: str) -> Any:
    def run(apps: Apps, schema_editor: object) -> None:
        kinds = apps.get_model("contenttypes", "ContentType").objects
        kinds.filter(app_label=old, model__in=names).update(app_label=new)

    return run
