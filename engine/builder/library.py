"""The code that a built package carries: only what its checks' grading can reach.

The engine's modules are copied definition by definition, so a kind's settings, its proposal and the
formats that a task does not use stay behind. In the package, `engine` is called `grading`.
"""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import engine
from engine import formats, shapes
from engine.builder.spec import GraderSpec
from engine.grading.work import in_archive
from engine.specs.settings import BaseCheck

ROOT = Path(engine.__file__).parent.parent
# The registry finds these by name, so no import leads to them.
READING = ("NAME", "SUFFIXES", "SHAPE", "KEYS", "MAX_BYTES", "read", "recognises")
FALLBACKS = ("text", "delimited", "json")
# An older one is often installed already, and lacks an option that the grader uses.
OLDEST = {"chardet": ">=7.8"}
Definition = tuple[str, str]


def modules_of(spec: GraderSpec) -> dict[str, str]:
    """The module of each kind that the spec uses."""
    return {check.kind: type(check).__module__.rpartition(".")[2] for check in _checks(spec)}


def libraries(spec: GraderSpec) -> list[str]:
    """What the grader needs beyond the standard library, by the names that pip knows."""
    needed = {name for check in _checks(spec) for name in check.needs}
    return sorted(needed.union(shapes.LIBRARIES, *map(formats.libraries, _files(spec))))


def requirements_file(spec: GraderSpec) -> str:
    return "".join(f"{name}{OLDEST.get(name, '')}\n" for name in libraries(spec))


def sources(spec: GraderSpec) -> dict[str, str]:
    """The text of each file of the package's grading/ folder."""
    waiting = [("engine.grading.scoring", "grade"), ("engine.grading.work", "Work")]
    waiting += [(f"engine.checks.{module}", "grade") for module in modules_of(spec).values()]
    used = {form for name in _files(spec) if (form := formats.format_of(name))}
    used |= {formats.FORMATS[name] for name in FALLBACKS}
    reached = _reach(waiting + [(form.__name__, name) for form in used for name in READING])
    carried = {module for module, _ in reached if module.startswith("engine.formats.")}
    names = [*READING, *["write"] * (("engine.formats", "write") in reached)]
    reached = _reach([*reached, *((module, name) for module in carried for name in names)])
    modules = {module for module, _ in reached} | {"engine.checks"}
    files = {_path(module): _source(module, reached) for module in sorted(modules)}
    return {
        "shapes/__init__.py": "",
        **files,
        "__init__.py": '"""The code of this task\'s checks."""\n',
    }


def _checks(spec: GraderSpec) -> list[BaseCheck]:
    return [each for check in spec.checks for each in (check, *check.inner)]


def _files(spec: GraderSpec) -> set[str]:
    """Each file that is read by its format."""
    checks = [check for check in _checks(spec) if getattr(check, "compare", "") != "bytes"]
    names = {n for c in checks for n in (*c.outputs, c.reference_file, *c.inputs, *c.aids)}
    return names | {in_archive(name)[0] for name in names}


def _file(module: str) -> Path:
    path = ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def _renamed(module: str) -> str:
    return re.sub(r"^engine(?:\.grading)?", "grading", module)


def _path(module: str) -> str:
    return _renamed(module).removeprefix("grading.").replace(".", "/") + (
        "/__init__.py" if _file(module).name == "__init__.py" else ".py"
    )


@cache
def _parsed(module: str) -> tuple[list[str], list[ast.stmt]]:
    text = _file(module).read_text(encoding="utf-8")
    return text.splitlines(keepends=True), ast.parse(text).body


def _defines(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Import() | ast.ImportFrom():
            return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [statement.name]
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            return [
                node.id for each in targets for node in ast.walk(each) if isinstance(node, ast.Name)
            ]
    return []


@cache
def _origins(module: str) -> dict[str, Definition]:
    """Where each name that it imports from the engine comes from. A module's own name is ""."""
    origins = {}
    for statement in _parsed(module)[1]:
        if isinstance(statement, ast.ImportFrom) and (source := statement.module or "").startswith(
            "engine"
        ):
            for alias in statement.names:
                is_module = _file(f"{source}.{alias.name}").exists()
                origins[alias.asname or alias.name] = (
                    (f"{source}.{alias.name}", "") if is_module else (source, alias.name)
                )
    return origins


@cache
def _uses(module: str, name: str) -> list[Definition]:
    origins = _origins(module)
    if name in origins:
        return [origins[name]]
    found = []
    for statement in _parsed(module)[1]:
        for node in ast.walk(statement) if name in _defines(statement) else ():
            if isinstance(node, ast.Name):
                found.append((module, node.id))
            elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                source, member = origins.get(node.value.id, ("", "?"))
                found += [] if member else [(source, node.attr)]
    return found


def _reach(waiting: list[Definition]) -> set[Definition]:
    reached: set[Definition] = set()
    while waiting:
        if (definition := waiting.pop()) not in reached:
            reached.add(definition)
            waiting += _uses(*definition)
    return reached


def _source(module: str, reached: set[Definition]) -> str:
    return re.sub(r"\n{4,}", "\n\n\n", "".join(_kept(module, reached)))


def _kept(module: str, reached: set[Definition]) -> Iterator[str]:
    """Each statement that is reached, with the comments and blank lines above it."""
    lines, statements = _parsed(module)
    start = 0
    for statement in statements:
        above, start = start, statement.end_lineno or start
        names = [name for name in _defines(statement) if (module, name) in reached]
        if isinstance(statement, ast.ImportFrom) and names:
            kept = [alias for alias in statement.names if (alias.asname or alias.name) in names]
            yield "".join(lines[above : statement.lineno - 1])
            yield ast.unparse(ast.ImportFrom(_renamed(statement.module or ""), kept, 0)) + "\n"
        elif names or statement is statements[0]:
            yield "".join(lines[above:start])
