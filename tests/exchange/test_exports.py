import io
import json
import zipfile

import pytest
from django.urls import reverse

from engine.archive import list_files, write_folder
from engine.package import LEFT_BY_TOOLS
from portal.cli import main
from tests.exchange.trees import imported, task_files
from tests.factories import person, run_jobs, seat, submitted_task
from tests.implementation.factories import engineer_of, packaged_task
from workflow import conflicts
from workflow.models import Exposure, Task

pytestmark = pytest.mark.django_db

FORM = {"format": "ale", "recipient": "Myself"}
TREE = task_files() | task_files("legal/wills", vm={"snapshot": "cpu-free"})


def export(client, tasks, **fields):
    body = {"tasks": [task.pk for task in tasks], **fields}
    url = f"/api/v1/exports/{client.post('/api/v1/exports/', body, format='json').data['id']}/"
    run_jobs("exchange.export_ale", "exchange.export_harbor")
    return client.get(url).data, client.get(f"{url}archive/").getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_bundle_holds_the_files_unchanged_and_each_download_is_an_exposure(api):
    admin, tiers = person("admin"), {"selected_tasks/full/last-exam.txt": b"legal/wills\n"}
    imported(TREE | tiers)
    bare = submitted_task()

    state, first = export(api(admin), Task.objects.all(), recipient="Example Lab")
    _, second = export(api(admin), Task.objects.order_by("-pk"))

    assert first == second
    assert unzipped(first).items() >= (TREE | tiers).items()
    assert state["left_out"] == {bare.slug: "It has no package yet."}
    assert sorted(Exposure.objects.values_list("task__slug", "recipient", "user", "kind")) == [
        (slug, recipient, admin.pk, "export")
        for slug in ("legal/fees", "legal/wills")
        for recipient in ("Example Lab", "Whoever downloaded it")
    ]


def test_an_export_imports_as_what_is_already_here(api):
    task = packaged_task()

    _, archive = export(api(engineer_of(task)), [task])

    assert imported(unzipped(archive))[task.slug]["outcome"] == "unchanged"


def test_harbor_gets_the_prompt_from_the_sandbox_and_windows_tasks_are_left_out(api):
    imported(TREE)
    client = api(person("admin"))

    state, first = export(client, Task.objects.all(), format="harbor")
    _, second = export(client, Task.objects.all(), format="harbor")

    assert first == second
    assert b"Total input/ledger.csv by item" in unzipped(first)["legal__fees__base/instruction.md"]
    assert state["left_out"] == {
        "legal/wills": "It needs Windows, which a Harbor container does not have."
    }
    assert {exposure.task.slug for exposure in Exposure.objects.all()} == {"legal/fees"}


@pytest.mark.parametrize(("kind", "status"), [("solver", 403), (None, 400)])
def test_those_who_may_not_see_the_reference_cannot_export(api, kind, status):
    task, user = packaged_task(), person("expert")
    if kind:
        seat(task, user, kind)

    response = api(user).post("/api/v1/exports/", {"tasks": [task.pk]}, format="json")

    assert response.status_code == status


def test_an_export_closes_to_its_maker_with_the_task(web):
    task = packaged_task()
    client = web(engineer := engineer_of(task))
    url = client.post(reverse("exchange:export_task", args=[task.pk]), FORM).url
    run_jobs("exchange.export_ale")
    before = client.get(f"{url}archive/").status_code

    conflicts.add(task, engineer, reason="A colleague")

    assert (before, client.get(f"{url}archive/").status_code) == (200, 404)
    assert web(person("admin")).get(url).status_code == 404


@pytest.mark.parametrize(
    ("query", "slugs"), [("", 2), ("?stage=draft", 1), ("?stage=mistyped", 0), ("?page=2", 2)]
)
def test_the_page_exports_the_filtered_set(web, query, slugs):
    imported(task_files())
    imported(task_files("legal/wills"), stage="draft")
    client = web(person("admin"))

    page = client.post(reverse("exchange:exports") + query, FORM, follow=True)

    assert len(page.context["page"]) == slugs


def test_the_commands_preview_import_and_export(tmp_path, capsys):
    write_folder(TREE, tree := tmp_path / "tree")

    statuses = [main(["import", str(tree)])]
    after_preview = Task.objects.count()
    statuses += [
        main(["import", str(tree), "--stage", "draft"]),
        main(["import", str(tree), "--stage", "draft", "--ever-public", "no"]),
        main(["export", str(tmp_path / "fees.zip"), "--task", "fees"]),
        main(["export", str(tmp_path / "fees.zip")]),
        main(["export", str(tmp_path / "none"), "--task", "mistyped"]),
    ]

    assert (statuses, after_preview) == ([0, 2, 0, 0, 2, 2], 0)
    assert "2 new, 0 updated, 0 already here, 0 left out." in capsys.readouterr().out
    assert unzipped((tmp_path / "fees.zip").read_bytes()).items() >= task_files().items()
    assert [exposure.task.slug for exposure in Exposure.objects.all()] == ["legal/fees"]
    assert "fivegate export" in Exposure.objects.get().recipient
    assert (tmp_path / "fees.zip").stat().st_mode & 0o777 == 0o600


@pytest.mark.slow
def test_all_of_ales_packages_import_and_export_with_their_files_unchanged(
    ale_tree, tmp_path, capsys
):
    outcomes = []
    for _ in range(2):
        main(["import", str(ale_tree), "--stage", "draft", "--ever-public", "yes", "--json"])
        outcomes.append([line["outcome"] for line in json.loads(capsys.readouterr().out)["tasks"]])
    main(["export", str(tmp_path / "again")])

    theirs, ours = (
        {name: path.read_bytes() for name, path in list_files(root, skip=LEFT_BY_TOOLS).items()}
        for root in (ale_tree / "tasks", tmp_path / "again/tasks")
    )
    assert outcomes == [["new"] * 165, ["unchanged"] * 165]
    assert ours.items() <= theirs.items()
    assert theirs.keys() - ours.keys() == {"published_tasks.json", "pyproject.toml"}
