import re
from pathlib import Path

from core import jobs
from implementation.builder import builds
from implementation.builder.models import Build
from implementation.models import Run
from tests.factories import draft_task, run_jobs
from tests.implementation.builder.test_services import TABLE


def test_only_the_job_component_polls():
    templates = Path(__file__).parents[2] / "templates"
    polls = re.compile(r'hx-trigger="[^"]*(every |load delay)')

    found = {path.name for path in templates.rglob("*.html") if polls.search(path.read_text())}

    assert found == {"job.html", "log_lines.html"}


def test_an_audit_that_ends_while_its_panel_is_drawn_is_asked_for_again(db, web, monkeypatch):
    task = draft_task(grader_spec={"checks": [TABLE]})
    builds.audit(task, by=(author := task.authors.get()))
    run_jobs("builder.build")
    open_job = Build.open_job.fget

    def after_the_end(build):
        jobs.cancel(Run.objects.get().job)
        return open_job(build)

    monkeypatch.setattr(Build, "open_job", property(after_the_end))
    url = f"/tasks/{task.pk}/grader/audit/"
    panel = web(author).get(url, headers={"HX-Request": "true"}).text

    assert (f'hx-get="{url}"' in panel, "Audit again" in panel) == (True, False)
