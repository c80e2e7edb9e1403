import re
import tomllib

import pytest

from tests.conftest import ROOT

pytestmark = pytest.mark.once

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
PACKAGES = [path.parent for path in ROOT.glob("*/__init__.py")]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            yield page, (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_to_a_file_and_its_heading():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page, target, anchor in links()
        if not target.is_file() or (anchor and anchor not in anchors(target))
    ]

    assert broken == []


def test_every_page_and_picture_is_linked_from_another_page():
    linked = {target for page, target, _ in links() if target != page}

    assert set(ROOT.glob("docs/**/*.*")) - linked == set()


def test_every_page_that_the_code_names_is_there():
    sources = [ROOT / "compose.yaml", *(path for each in PACKAGES for path in each.rglob("*.py"))]
    named = set(re.findall(r"(?<![\w/])docs/[\w/-]+\.md", " ".join(p.read_text() for p in sources)))

    assert "docs/security.md" in named
    assert {name for name in named if not (ROOT / name).is_file()} == set()


def test_the_picture_of_the_layers_is_the_contract_that_imports_are_held_to():
    picture = (ROOT / "docs/architecture.md").read_text().split("```")[1]
    contract = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    rows = [re.findall(r"(\w+)/", line) for line in picture.splitlines()]

    assert [" | ".join(row) for row in rows if row] == contract["contracts"][0]["layers"]


def test_every_top_level_folder_has_its_job_named():
    folders = [*PACKAGES, *(ROOT / name for name in ("docs", "scripts", "static", "templates"))]
    text = (ROOT / "docs/architecture.md").read_text()

    assert [each.name for each in folders if not re.search(rf"[ `]{each.name}/[\s`]", text)] == []
