import io
import json
import zipfile

import pytest
from django.urls import reverse

from core.errors import Forbidden, Refused, Stale
from engine.audit.report import Finding
from engine.exchange.kit_verdict import UNCHECKED
from implementation import gate, packages
from implementation.outside_runs import services
from implementation.services import hand_over
from tests.engine.exchange.run_folders import probe_runs
from tests.factories import fresh, person
from tests.implementation.factories import (
    add_package,
    engineer_of,
    packaged_task,
    recorded_run,
    zipped,
)
from workflow.lifecycle import Seen

pytestmark = pytest.mark.django_db

WINDOWS = "The task needs Windows."


def windows_task(**report):
    task = packaged_task()
    recorded_run(packages.current(task), unchecked=[WINDOWS], **report)
    return task


def attach(task, *, by=None, package=None, **changes):
    package = package or packages.current(task).hash
    return services.attach(
        task,
        by=by or engineer_of(task),
        seen=Seen.of(task),
        package=package,
        archive=zipped(probe_runs(package, task=task.slug, **changes)),
        reason="On the lab's Windows machine.",
    )


def test_outside_runs_pass_the_gate_and_leave_caveats_for_qc():
    task = windows_task()
    package = packages.current(task)
    before = gate.blockers(package)

    attach(task)
    attach(task)
    hand_over(task, by=engineer_of(task), seen=Seen.of(task), package=package.hash)

    assert (before, fresh(task).stage) == ([WINDOWS], "qc")
    assert [(caveat.kind, caveat.text) for caveat in package.all_caveats()] == [
        ("unchecked", f"Run elsewhere. {text}") for text in (WINDOWS, *UNCHECKED)
    ]


def test_runs_that_show_a_fault_block_even_after_sound_ones():
    task = windows_task()
    attach(task)

    attach(task, empty={"score": 0.5})

    assert gate.blockers(packages.current(task)) == [
        "Fix, in the runs made elsewhere: Marks without work."
    ]


def test_outside_runs_do_not_answer_for_what_was_found_here():
    leak = Finding(code="answer_leak", blocking=True, message="In input.", key="leak")
    task = windows_task(findings=[leak])

    attach(task)

    [blocker] = gate.blockers(packages.current(task))
    assert leak.title in blocker


def test_outside_runs_count_only_for_their_own_package():
    task = windows_task()
    old = attach(task).package

    new = add_package(task, {f"tasks/{task.slug}/notes.md": b"Changed."})
    recorded_run(new, unchecked=[WINDOWS])

    assert gate.blockers(new) == [WINDOWS]
    with pytest.raises(Stale):
        attach(task, package=old.hash)


def test_outside_runs_are_only_for_what_could_not_be_checked_here():
    task = packaged_task()

    with pytest.raises(Refused, match="Dry-run the package here first"):
        attach(task)
    recorded_run(packages.current(task))
    with pytest.raises(Refused, match="could check this package here"):
        attach(task)


def test_only_the_engineer_adds_runs():
    with pytest.raises(Forbidden):
        attach(windows_task(), by=person("admin"))


def test_the_kit_names_the_package_and_its_variants_places(api):
    task = windows_task(variants=["unknown here", "base"])
    package = packages.current(task)

    response = api(engineer_of(task)).get(reverse("outside_runs:api_kit", args=[task.pk]))

    kit = zipfile.ZipFile(io.BytesIO(response.getvalue()))
    assert set(package.manifest) < set(kit.namelist())
    assert json.loads(kit.read("fivegate_probe/package.json"))["hash"] == package.hash
    assert json.loads(kit.read("probes.yaml"))["tasks"] == [{"path": task.slug, "variants": [1]}]
    assert task.exposures.get().kind == "export"


def test_the_page_keeps_the_reason_after_a_refusal_and_marks_the_runs(web, api):
    task = windows_task()
    package, url = packages.current(task).hash, reverse("outside_runs:task", args=[task.pk])
    fields = {**vars(Seen.of(task)), "package": package, "reason": "Needs a licence."}
    client = web(engineer_of(task))

    short = zipped(probe_runs(package, task=task.slug, wrong=None))
    refused = client.post(url, fields | {"archive": short})
    whole = zipped(probe_runs(package, task=task.slug))
    created = api(engineer_of(task)).post(
        reverse("outside_runs:api_task", args=[task.pk]), fields | {"archive": whole}, "multipart"
    )

    assert "no run yet: wrong (base)" in refused.text
    assert "Needs a licence." in refused.text
    assert (created.status_code, created.data["package"]) == (201, package)
    assert "run elsewhere, and not by Fivegate" in client.get(url).text
    assert client.get(f"{url}runs/").getvalue() == whole.getvalue()
