import pytest

from implementation import packages
from tests.factories import person
from tests.implementation.factories import add_package, code, engineer_of, packaged_task, zipped


@pytest.fixture
def task(db):
    return packaged_task()


@pytest.fixture
def engineer(web, task):
    return web(engineer_of(task))


def at(task, path=""):
    return f"/tasks/{task.pk}/implementation/packages/{path}"


def test_an_engineer_sees_what_a_package_changed_and_restores_the_one_before(task, engineer):
    notes = f"tasks/{task.slug}/notes.txt"
    first = add_package(task, {notes: b"one\ntwo\n"})
    add_package(task, {notes: b"one\nthree\n", f"tasks/{task.slug}/logo.png": b"\x00\xff"})

    shown = engineer.get(at(task)).context
    offered = engineer.get(at(task, f"{first.pk}/changes/")).text
    engineer.post(at(task, f"{first.hash}/restore/"))

    assert [(each.change, each.diff) for each in shown["changes"]] == [
        ("added", ""),
        ("changed", "@@ -1,2 +1,2 @@\n one\n-two\n+three"),
    ]
    assert (len(shown["page"]), "Restore this package" in offered) == (3, True)
    assert packages.current(task).manifest == first.manifest
    assert task.history.last().text == f"restored {first}"


def test_only_the_engineer_restores_and_only_an_earlier_package(task, api):
    first, now = packages.current(task), add_package(task, lenient=True)

    def restore(user, hash):
        return api(user).post(f"/api/v1/tasks/{task.pk}/packages/{hash}/restore/").status_code

    assert [restore(user, first.hash) for user in (task.authors.get(), person("admin"))] == [
        403
    ] * 2
    assert [restore(engineer_of(task), h) for h in (now.hash, "0", first.hash)] == [409, 409, 201]


def test_adding_a_file_at_a_path_that_is_taken_asks_first(task, engineer):
    package, path = packages.current(task), f"tasks/{task.slug}/main.py"
    form = {"base": package.hash, "path": f"./{path}", "content": "pass"}

    asked = engineer.post(at(task, f"{package.hash}/new/"), form)
    assert (f"already has {path}" in asked.text, packages.current(task)) == (True, package)

    engineer.post(at(task, f"{package.hash}/new/"), form | {"confirm": "on"})
    assert packages.current(task).manifest[path] != package.manifest[path]


def test_an_upload_that_drops_the_declared_software_says_how_to_undo_it(task, engineer):
    add_package(task, {f"tasks/{task.slug}/environment/requirements.txt": b"pandas==2.2.3\n"})

    page = engineer.post(at(task, "upload/"), {"archive": zipped(code(task.slug))}, follow=True)

    assert "leaves out the software that was declared in requirements.txt" in page.text


def test_the_editor_opens_the_current_file_from_an_earlier_packages_address(task, engineer):
    notes = f"tasks/{task.slug}/notes.txt"
    old, now = add_package(task, {notes: b"old"}), add_package(task, {notes: b"new"})

    form = engineer.get(at(task, f"{old.hash}/files/{notes}")).context["form"]

    assert (form["content"].value(), form["base"].value()) == ("new", now.hash)
