import pytest
from playwright.sync_api import expect

from core.errors import Forbidden, Refused
from implementation import packages, runs
from implementation.environments import services
from tests.factories import fresh, person, run_jobs, seat
from tests.implementation.factories import add_package, engineer_of, packaged_task


@pytest.fixture
def task(db):
    return packaged_task()


def declare(task, **texts):
    return services.declare(task, by=engineer_of(task), base=packages.current(task).hash, **texts)


def test_declaring_by_api_makes_a_package_and_a_build_with_a_log_and_versions(task, api, index):
    client, url = api(engineer_of(task)), f"/api/v1/tasks/{task.pk}/environment/"
    base = client.get(url).json()["base"]

    saved = client.put(url, {"base": base, "pip": "Gauge == 1.0"}, format="json").json()
    run_jobs("environments.build")

    assert (saved["pip"], saved["apt"]) == ("gauge==1.0\n", "")
    assert saved["base"] == packages.current(task).hash != base
    build = client.get(url := f"{url}builds/{saved['build']['id']}/").json()
    assert (build["job"]["state"], build["sandbox"]) == ("done", "bubblewrap")
    assert build["versions"]["pip"].items() >= {"gauge": "1.0", "dial": "0.1"}.items()
    assert " + dial==0.1" in [line["text"] for line in client.get(f"{url}log/").json()["results"]]


def test_reading_a_builds_log_on_its_page_is_recorded_once(task, web):
    build, client = declare(task, pip="a==1"), web(engineer_of(task))

    statuses = [client.get(f"{build.get_absolute_url()}log/").status_code for _ in range(2)]

    assert statuses == [200, 200]
    assert task.exposures.filter(what=f"the log of build {build.pk}").count() == 1


def test_the_same_software_again_makes_no_package_and_no_build(task):
    first = declare(task, pip="a==1\nb==2")
    package = packages.current(task)

    assert declare(task, pip="B==2\na==1") == first
    assert packages.current(task) == package


def test_declaring_nothing_takes_the_files_out_again(task):
    before = packages.current(task).hash
    declare(task, apt="jq=1.6*")

    assert declare(task) is None
    assert packages.current(task).hash == before


def test_a_worker_with_another_disk_runs_with_the_versions_that_were_built(
    task, index, tmp_path, monkeypatch
):
    declare(task, pip="gauge==1.0")
    run_jobs("environments.build")
    index.add_wheel("dial", "0.2")
    monkeypatch.setenv("FIVEGATE_IMAGES", str(tmp_path / "another-worker"))

    run = runs.start(task, by=engineer_of(task), depth="basic")
    run_jobs("implementation.run")

    assert (fresh(run).verdict, fresh(run).versions["pip"]["dial"]) == ("pass", "0.1")
    assert " + dial==0.1" in run.job.log_text()


def test_a_failed_build_says_why_and_can_be_tried_again(task, index):
    build = declare(task, pip="gauge==2.0")
    run_jobs("environments.build")
    index.add_wheel("gauge", "2.0")

    again = services.start_build(task, by=engineer_of(task))
    run_jobs("environments.build")

    assert "no version of gauge==2.0" in fresh(build.job).error
    assert [fresh(each.job).state for each in (build, again)] == ["failed", "done"]


def test_a_worker_without_the_sandbox_names_the_command(task, index, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    build = declare(task, apt="jq=1.6*")

    run_jobs("environments.build")

    job = fresh(build.job)
    assert (job.state, job.attempts) == ("failed", 1)
    assert job.error.startswith(
        "The worker cannot use the podman sandbox. Podman is not installed."
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"pip": "pandas"}, "Line 1 of the pip packages: 'pandas' is not a pinned package."),
        ({"pip": "pandas==2", "base": "old"}, "The package changed after you opened it."),
    ],
)
def test_a_refused_form_keeps_the_text_and_the_package(task, web, fields, message):
    package = packages.current(task)
    url = f"/tasks/{task.pk}/implementation/environment/"

    form = web(engineer_of(task)).post(url, {"base": package.hash, **fields}).context["form"]

    assert form.non_field_errors()[0].startswith(message)
    assert (form["pip"].value(), packages.current(task)) == (fields["pip"], package)


def test_a_faulty_list_in_an_uploaded_package_is_shown_for_mending(task, web):
    add_package(task, {f"tasks/{task.slug}/environment/requirements.txt": b"pandas\n"})

    page = web(engineer_of(task)).get(f"/tasks/{task.pk}/implementation/environment/")

    assert page.context["form"]["pip"].value() == "pandas\n"


def test_only_the_engineer_declares_and_cancels(task):
    build = declare(task, pip="a==1")
    seat(task, reviewer := person("reviewer", "engineer"), "reviewer")

    with pytest.raises(Forbidden):
        services.declare(task, by=reviewer, base=packages.current(task).hash, pip="b==1")
    with pytest.raises(Forbidden):
        services.cancel_build(build, by=reviewer)
    services.cancel_build(build, by=engineer_of(task))

    assert fresh(build.job).state == "cancelled"
    with pytest.raises(Refused, match="already ended"):
        services.cancel_build(build, by=engineer_of(task))


@pytest.mark.slow
def test_an_engineer_declares_software_and_watches_it_build(page_for, index, worker):
    task = packaged_task()
    page = page_for(engineer_of(task))
    page.goto(f"/tasks/{task.pk}/implementation/environment/")

    page.get_by_label("pip packages").fill("gauge==1.0")
    page.get_by_role("button", name="Save and build").click()

    expect(page.get_by_text("Built", exact=True)).to_be_visible()
    expect(page.get_by_role("log")).to_contain_text("+ gauge==1.0")
    page.get_by_text("Exact software").click()
    expect(page.get_by_role("row", name="dial 0.1 pip")).to_be_visible()
