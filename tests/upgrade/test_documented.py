"""What the docs of commit 8ed5f08 showed still works, or the changelog has its upgrade step."""

import pkgutil
import re
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest
from django.urls import Resolver404, resolve

from portal.cli import parser_for
from tests.serving import ROOT

pytestmark = pytest.mark.once

SHOWN = tomllib.loads(Path(__file__).with_name("documented.toml").read_text())
CHANGELOG = (ROOT / "CHANGELOG.md").read_text()
MOVED = dict(re.findall(r"(?m)^\| `([\w.]+)` \| `([\w.]+)`", CHANGELOG))


def unexplained(broken):
    return [each for each in broken if f"`{each}`" not in CHANGELOG]


def answers(method, path):
    try:
        view = resolve(path).func
    except Resolver404:
        return False
    if not hasattr(view, "cls"):
        return True
    return method.lower() in (getattr(view, "actions", None) or dir(view.cls))


def exists(name):
    try:
        pkgutil.resolve_name(name)
    except (AttributeError, ImportError):
        return False
    return True


def present_name(name):
    """By the changelog's row for it, or else for the module or package that held it."""
    old = max((old for old in MOVED if f"{name}.".startswith(f"{old}.")), key=len, default="")
    return MOVED.get(old, "") + name.removeprefix(old)


def test_each_route_takes_its_methods():
    routes = [
        (method, path) for *methods, path in map(str.split, SHOWN["routes"]) for method in methods
    ]

    assert unexplained(" ".join(route) for route in routes if not answers(*route)) == []


@pytest.mark.parametrize("line", SHOWN["commands"])
def test_each_command_takes_its_flags(line):
    _, unknown = parser_for(words := line.split()).parse_known_args(words)

    assert unexplained(word for word in unknown if word.startswith("-")) == []


def test_each_benchmark_is_there():
    assert unexplained(n for n in SHOWN["benchmarks"] if not find_spec(f"benchmarks.{n}")) == []


def test_each_setting_is_named_by_the_code():
    packages = (path.parent for path in ROOT.glob("*/__init__.py"))
    product = (package for package in packages if package.name not in ("tests", "benchmarks"))
    code = "".join(path.read_text() for package in product for path in package.rglob("*.py"))

    assert unexplained(name for name in SHOWN["settings"] if f'"{name}' not in code) == []


def test_each_python_name_is_where_it_was_or_where_the_changelog_says():
    assert [name for name in SHOWN["names"] if not exists(present_name(name))] == []
