"""Whatever people type stays text: in pages, mail headers, file names, commands and code."""

import ast
import json
import re
import shlex
from email import message_from_bytes, policy
from email.message import EmailMessage
from html.parser import HTMLParser
from urllib.parse import urljoin

import pytest
from django.apps import apps
from django.core import mail
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import models
from django.http import HttpResponse
from django.urls import reverse
from django.utils.html import escape

from engine.builder import build
from engine.builder.proposals import propose
from engine.builder.rehearsal import settings
from tests import factories
from tests.engine.builder import kinds
from tests.everywhere.walk import pages
from tests.fuzz.damage import EFFORT
from tests.leaks.walking import undone
from tests.leaks.world import MARKER

MARKUP = "\"'><zq-x zq-y=1>"
CODE = "\"\"\"'''\\\nimport os # $checks {0} %s `id` $(id); \u2028"
ODD = [MARKUP, "9" * 30, "-1", "nan", "²", "0001-01-01", "İ\u202e😀" * 200, ""]


class Page(HTMLParser):
    """A page's forms, each with the values that it would send, and any markup of `MARKUP`."""

    def __init__(self, response):
        super().__init__()
        self.forms, self.injected, self.select = [], [], None
        self.feed(response.getvalue().decode(errors="replace"))

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "zq-x" or any("zq-" in name or "'" in name for name in given):
            self.injected.append(self.get_starttag_text())
        if tag == "form":
            self.forms.append(given | {"values": {}, "typed": set()})
        elif self.forms:
            self._control(tag, given, self.forms[-1])

    def _control(self, tag, given, form):
        name, kind = given.get("name"), given.get("type", "text")
        if tag == "select":
            self.select = name
        elif tag == "option" and ("selected" in given or not form["values"].get(self.select)):
            form["values"][self.select or ""] = given.get("value") or ""
        elif name and tag in ("input", "textarea", "button"):
            value = given.get("value") or {"checkbox": "on", "email": "new@example.org"}.get(kind)
            form["values"].setdefault(name, SimpleUploadedFile if kind == "file" else value or "")
            if tag != "button" and kind == "text":
                form["typed"].add(name)


def filled(values):
    return {
        name: value(f"{MARKUP}.csv", MARKUP.encode()) if value is SimpleUploadedFile else value
        for name, value in values.items()
    }


def put_markup_after_every_marker():
    """Markers are wherever someone's text is kept, including what no form would let through."""
    for model in apps.get_models():
        for field in model._meta.concrete_fields:
            is_json = isinstance(field, models.JSONField)
            if not (is_json or isinstance(field, models.CharField | models.TextField)):
                continue
            added = json.dumps(MARKUP)[1:-1] if is_json else MARKUP
            rows = model._base_manager.filter(**{f"{field.name}__icontains": "zq"})
            for pk, value in rows.values_list("pk", field.name):
                text = json.dumps(value) if is_json else value
                text = MARKER.sub(lambda marker, added=added: marker[0] + added, text)
                if len(text) <= (field.max_length or len(text)):
                    rows.filter(pk=pk).update(**{field.name: json.loads(text) if is_json else text})


def test_the_reader_of_pages_sees_markup_that_got_through():
    leaks = [f"<p>{MARKUP}</p>", f'<a title="{MARKUP}">', f"<p>{escape(MARKUP)}</p>"]

    assert [bool(Page(HttpResponse(html)).injected) for html in leaks] == [True, True, False]


@pytest.mark.slow
def test_stored_text_is_never_markup(world, clients):
    put_markup_after_every_marker()

    views = list(pages(world, clients, every_form=EFFORT > 1))

    assert [(url, role) for url, role, response in views if Page(response).injected] == []
    assert sum(escape(MARKUP) in response.text for *_, response in views) > 30


@pytest.mark.slow
def test_every_form_takes_markup_and_odd_values(world, clients):
    faults, tried = [], set()
    for url, role, response in pages(world, clients):
        for form in Page(response).forms:
            action, values = urljoin(url, form.get("action")), form["values"]
            if (key := (re.sub(r"\d+", "", action), *values)) in tried:
                continue
            tried.add(key)
            client = clients[role]
            send = client.post if form.get("method") == "post" else client.get
            # Markup alone where people type, so that it is saved. Then each odd value everywhere.
            changes = [dict.fromkeys(form["typed"], MARKUP)]
            changes += [dict.fromkeys(values, odd) for odd in ODD[: 2 * EFFORT] if len(values) > 1]
            for change in changes:
                with undone(client):
                    answer = send(action, filled(values | change), follow=True)
                    if answer.status_code >= 500:
                        faults.append(f"{action} {str(change)[:200]}: {answer.exc_info[1]!r}")
                    elif "html" in answer.get("Content-Type", "") and Page(answer).injected:
                        faults.append(f"{action} shows markup")

    assert not faults, "\n".join(faults)
    assert len(tried) > 40


def test_a_title_adds_no_header_to_a_mail(db):
    title = "Fees\r\nBcc: spy@example.org\n\nFrom: =?utf-8?q?x?=\u2028é"
    engineer = factories.person("engineer", name=title)
    factories.accepted_task(title=title)
    factories.run_jobs("core.send_mail")

    sent = next(each for each in mail.outbox if each.to == [engineer.email])
    message = message_from_bytes(sent.message().as_bytes(), policy=policy.default)

    assert "Fees Bcc: spy@example.org" in message["Subject"]
    assert (message.get_all("To"), message["Bcc"]) == ([engineer.email], None)
    assert len(message.get_all("From")) == 1


@pytest.mark.parametrize("name", ['a"; filename="b.html', f"{MARKUP}.svg", "-rf $(id) %0a é.csv"])
def test_a_file_is_downloaded_under_its_name_and_never_shown(web, name):
    task = factories.draft_task(files={f"input/{name}": b"<script>"})

    url = reverse("workflow:file", args=[task.pk, 0, "base", f"input/{name}"])
    response = web(task.authors.get()).get(url)

    (headers := EmailMessage())["Content-Disposition"] = response["Content-Disposition"]
    assert (headers.get_content_disposition(), headers.get_filename()) == ("attachment", name)
    assert response["Content-Type"] == "application/octet-stream"
    assert response["X-Content-Type-Options"] == "nosniff"


def test_text_is_only_ever_a_constant_in_a_built_grader():
    def built(text):
        task = kinds.task({"memo.txt": f"Fees {text}"}, title=text, description=f"Say {text}.")
        spec = kinds.spec({"kind": "text", "file": "memo.txt", "required": [f"Fees {text}"]})
        files = build(task, spec)
        code = {path: data for path, data in files.items() if path.endswith(".py")}
        return ast.parse(code.pop("tasks/samples/fees/main.py")), code, spec

    (main, library, spec), (plain_main, plain_library, _) = built(CODE), built("plain")

    assert list(map(type, ast.walk(main))) == list(map(type, ast.walk(plain_main)))
    assert library == plain_library
    assigned = {n.targets[0].id: n.value for n in main.body if isinstance(n, ast.Assign)}
    assert ast.literal_eval(assigned["CHECKS"]) == [settings(spec.checks[0])]


@pytest.mark.parametrize("name", ["my solution.py", "a; id 'b'.py", "$(id).py", "-c.py"])
def test_a_file_name_is_one_argument_of_a_proposed_command(name):
    spec = propose({name: b"print(2)", "cases/1.in": b"", "cases/1.out": b"2"})

    _, program = shlex.split(spec.checks[0].command)

    assert program in (name, f"./{name}")
    assert not program.startswith("-")
