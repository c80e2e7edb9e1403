import os
from pathlib import Path

import pytest
from django.core.management import call_command
from django.test import Client
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.browser"]

ROOT = Path(__file__).parent.parent
# CI does not repeat the quick tests in these on PostgreSQL.
ONCE = (
    # They use no database.
    "tests/engine/",
    "tests/fuzz/test_readers.py",
    "tests/portal/test_build_and_grade.py",
    "tests/portal/test_check.py",
    "tests/portal/test_settings.py",
    "tests/releases/leaderboard/test_intervals.py",
    "tests/review/assignment/test_min_cost_flow.py",
    "tests/taxonomy/test_onet.py",
    "tests/taxonomy/test_shipped.py",
    # They take long, test no lock, and send few queries that other tests do not.
    "tests/implementation/audits/test_audits.py::test_a_real_finding",
    "tests/implementation/builder/test_examples.py",
    "tests/implementation/builder/test_pages.py::test_a_sound_check_of_any_kind",
    "tests/implementation/builder/test_pages.py::test_saving_a_checks_form_untouched",
    "tests/implementation/builder/test_services.py",
    "tests/implementation/test_outdated_code.py",
    "tests/implementation/test_services.py",
    "tests/leaks/",
    "tests/portal/demo/test_solvers.py",
    "tests/portal/test_api.py::test_the_schema_is_valid",
    "tests/qc/test_faults.py",
    "tests/qc/test_gate.py",
    "tests/qc/test_lifts.py",
    "tests/releases/leaderboard/test_standings.py::test_an_agent_that_does_far_better",
    "tests/releases/test_api.py",
    "tests/releases/test_invariants.py",
    "tests/releases/test_leak_scan.py",
    "tests/releases/test_outlet.py::test_a_file_that_the_code_needs",
    "tests/releases/test_outlet.py::test_what_was_ready_before",
    "tests/releases/test_publishing.py::test_notes_come_from",
    "tests/review/test_records.py",
    "tests/trials/test_ambiguity.py::test_after_a_repair",
    "tests/trials/test_findings.py::test_qc_is_alarmed_once",
    "tests/walks/",
)
# And the slow tests in these are left to `scripts/test -m extra`.
EXTRA = (
    "tests/engine/environments/test_systems.py",
    "tests/everywhere/test_text.py::test_every_form_takes_markup",
    "tests/implementation/environments/test_sandbox_choice.py::test_a_task_passes_gate_4_with_the_same_scores_as_under_bubblewrap[qemu",
    "tests/journeys/test_api.py::test_a_task_on_the_real_wage_workbook",
    "tests/journeys/test_real_work.py",
    "tests/portal/demo/test_work.py",
    "tests/portal/test_pooler.py",
    "tests/releases/test_browser.py",
    "tests/releases/test_invariants.py",
    "tests/review/test_browser.py",
    "tests/submissions/assistant/test_llama.py::test_the_server_can_follow_the_other_schemas",
    "tests/submissions/test_browser.py",
    "tests/submissions/test_large_upload.py",
)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(ONCE):
            item.add_marker("once")
        if item.nodeid.startswith(EXTRA) and item.get_closest_marker("slow"):
            item.add_marker("extra")
    yield
    # They use no test database, so pytest-django puts them last, where one would run on alone.
    items.sort(key=lambda item: not item.nodeid.startswith("tests/journeys/"))


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """Backups read which migrations have run, and SQLite's tables are made without them."""
    with django_db_blocker.unblock():
        call_command("migrate", fake=True, verbosity=0, skip_checks=True)


def outside_folder(variable, default, holds):
    path = Path(os.environ.get(variable) or default)
    if not path.is_dir():
        pytest.skip(f"Set {variable} to a folder that holds {holds}.")
    return path


@pytest.fixture(scope="session")
def shared_data():
    return outside_folder("FIVEGATE_TEST_DATA", ROOT.parent / "shared/data", "onet/ and ale-runs/")


@pytest.fixture(scope="session")
def ale_tree():
    return outside_folder(
        "FIVEGATE_TEST_ALE", ROOT.parent / "agents-last-exam", "rdi-berkeley/agents-last-exam"
    )


@pytest.fixture
def api(db):
    """`api(user)` is a client signed in to the API; `api()` is a visitor's."""
    from rest_framework.test import APIClient

    def client_for(user=None):
        client = APIClient()
        if user:
            client.force_authenticate(user)
        return client

    return client_for


@pytest.fixture
def web(db):
    """`web(user)` is a client signed in to the pages; `web()` is a visitor's."""

    def client_for(user=None):
        client = Client()
        if user:
            client.force_login(user)
        return client

    return client_for
