"""Walks every route as every role, and looks for markers that the role may not read."""

import io
import re
import zipfile

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from core.models import Job
from tests.leaks.planting import MODULES, planted_world
from tests.leaks.world import EVERYONE, Call
from workflow.access import visible_tasks

TASK_ROUTE = re.compile(r"(?:/api/v1)?/tasks/(\d+)/")
COMMITTEE = ("zqnamereviewerqz", "zqnamechairqz", "zqnameqcqz", "zqnamesolverqz")

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module")
def world(django_db_setup, django_db_blocker):
    yield from planted_world(django_db_setup, django_db_blocker)


def route_names(resolver, prefix=""):
    for pattern in resolver.url_patterns:
        if isinstance(pattern, URLResolver):
            inner = f"{prefix}{pattern.namespace}:" if pattern.namespace else prefix
            yield from route_names(pattern, inner)
        else:
            yield f"{prefix}{pattern.name}"


def text_of(response):
    content = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content += b"".join(archive.read(name) for name in archive.namelist())
    return f"{content.decode(errors='replace')} {dict(response.headers)}".lower()


def visits(client, world, module):
    """Each request's URL, status and text. Whatever a request changes is undone."""
    for name, calls in module.routes(world).items():
        for call in [calls] if isinstance(calls, Call) else calls:
            url = reverse(name, args=call.args)
            for send, data in [*((client.get, query) for query in call.queries), (client.post, {})]:
                cookies = client.cookies.output(header="", attrs=[], sep=";")
                with transaction.atomic():
                    response = send(url, data)
                    text = text_of(response).replace(url.lower(), "")  # as in `?next=`
                    transaction.set_rollback(True)
                client.cookies.clear()
                client.cookies.load(cookies)
                yield f"{send.__name__} {url} {data}", url, response.status_code, text


def test_every_route_has_an_entry(world):
    entered = {name for module in MODULES.values() for name in module.routes(world)}

    assert set(route_names(get_resolver())) == entered


@pytest.mark.parametrize("app", MODULES)
@pytest.mark.slow
def test_no_role_reads_what_it_may_not(world, app):
    faults = []
    for who in sorted(EVERYONE):
        client, user = Client(), getattr(world.people, who, None)
        visible = set(visible_tasks(user).values_list("pk", flat=True)) if user else set()
        if user:
            client.force_login(user)
        for request, url, status, text in visits(client, world, MODULES[app]):
            task = TASK_ROUTE.match(url)
            secrets = [m for m, readers in world.markers.items() if who not in readers]
            if who == "conflicted_admin" and task:
                secrets += COMMITTEE
            faults += [f"{who} read {m}: {request}" for m in secrets if m in text]
            if user and task and int(task[1]) not in visible and status not in (404, 405):
                faults.append(f"{who} got {status}, and not 404: {request}")

    assert faults == []


def test_the_walk_finds_the_markers_that_a_role_may_read(world):
    (client := Client()).force_login(world.people.admin)

    read = " ".join(text for *_, text in visits(client, world, MODULES["workflow"]))

    planted = ["title", "description", "evaluation", "input", "reference", "filename", "draft"]
    assert [name for name in [*planted, "nameauthor", "note"] if f"zq{name}qz" not in read] == []


def test_no_mail_tells_anyone_what_they_may_not_read(world):
    who_is = {user.email: who for who, user in vars(world.people).items()}
    mails = [job.arguments for job in Job.objects.filter(name="core.send_mail")]

    faults = [
        (mail["address"], marker, mail["subject"])
        for mail in mails
        for marker, readers in world.markers.items()
        if marker in f"{mail['subject']} {mail['body']}".lower()
        and who_is.get(mail["address"], "visitor") not in readers
        # A vacancy is offered to every engineer, who may see the task until it is claimed.
        and not (marker == "zqtitleqz" and mail["subject"].startswith("A task needs an engineer"))
    ]

    assert len(mails) > 5
    assert faults == []
