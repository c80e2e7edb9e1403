"""Every route's requests, sent as every role. Whatever a request changes is undone."""

import io
import re
import zipfile
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace

from django.db import transaction
from django.test import Client
from django.urls import resolve, reverse

from tests.leaks import writes
from tests.leaks.planting import MODULES
from tests.leaks.world import EVERYONE, Call, call
from tests.leaks.writes import Request
from workflow.models import Task

TASK_ROUTE = re.compile(r"(?:/api/v1)?/tasks/(\d+)/")


@dataclass
class Visit:
    who: str
    request: Request
    status: int
    markers: set
    earned: set
    refused_fields: dict

    @property
    def route(self):
        return self.request.method, resolve(self.request.url.partition("?")[0]).view_name

    @property
    def task(self):
        return task_in(self.request.url)

    def __str__(self):
        return f"{self.who}: {self.request}"


def task_in(url):
    return (match := TASK_ROUTE.match(url)) and int(match[1])


@contextmanager
def undone(client):
    cookies = deepcopy(client.cookies)
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    client.cookies = cookies


def entries(world):
    """Each route's name, with each way to call it."""
    for module in MODULES.values():
        for name, calls in module.routes(world).items():
            yield from ((name, each) for each in ([calls] if isinstance(calls, Call) else calls))


def walk(world):
    """Each role reads every address. Then each sends every write, whoever was shown its form."""
    clients = {who: Client() for who in sorted(EVERYONE)}
    for who, user in vars(world.people).items():
        clients[who].force_login(user)
    calls = [(reverse(name, args=each.args), each) for name, each in entries(world)]
    forms = {}

    for url, entry in calls:
        for query in entry.queries:
            for visit, text in _as_everyone(world, clients, Request("get", url, query), {}):
                forms |= {(form.url, *form.body): form for form in writes.on_page(url, text)}
                yield visit

    to_send, with_a_form = [], {form.url for form in forms.values()}
    for form in forms.values():
        entry = dict(calls).get(form.url, call())
        to_send.append((replace(form, body=form.body | entry.body), entry))
    for url, entry in calls:
        if url.startswith("/api/"):
            known = writes.known_values(world, Task.objects.filter(pk=task_in(url)).first())
            to_send += [(each, entry) for each in writes.to_api(url, known, entry.body)]
        elif url not in with_a_form:
            to_send.append((Request("post", url, {}), entry))
    for request, entry in to_send:
        yield from (visit for visit, _ in _as_everyone(world, clients, request, entry.opens))


def _as_everyone(world, clients, request, opens):
    for who, client in clients.items():
        with undone(client):
            # What a form led to is told on the next page. A visitor is mostly led to sign in.
            response = request.send(client, follow=request.method != "get" and who != "visitor")
            text = text_of(response)
        if response.status_code == 405:
            return
        chain = getattr(response, "redirect_chain", None)
        status = chain[0][1] if chain else response.status_code
        read = text.lower().replace(request.url.lower(), "")  # as in `?next=`
        markers = {marker for marker in world.markers if marker in read}
        earned = opens.get(who, set()) if status < 400 else set()
        is_api_error = status == 400 and request.url.startswith("/api/")
        fields = response.json()["error"]["fields"] if is_api_error else {}
        yield Visit(who, request, status, markers, earned, fields), text


def text_of(response):
    content = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content += b"".join(archive.read(name) for name in archive.namelist())
    return f"{content.decode(errors='replace')} {dict(response.headers)}"
