"""Every form of every page, in Chromium: what is typed outlasts a reload, and is sent once."""

import re
from copy import deepcopy
from urllib.parse import urljoin

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.everywhere.test_text import Page, filled
from tests.everywhere.walk import pages
from tests.leaks.walking import undone

pytestmark = pytest.mark.slow

FORMS = "[...document.forms].filter(form => form.method === 'post' && !form.matches('[hx-post]'))"
# Changes every control, and gives each form that takes more than a line, with what it then holds.
ENTER = f"""typing => {FORMS}.map(form => {{
    const controls = [...form.elements].filter(each => each.name && each.name !== "confirm"
        && !each.disabled && !["hidden", "password", "file", "submit"].includes(each.type));
    if (controls.length < 2 && controls[0]?.type !== "textarea") return [];
    const samples = {{number: "7", date: "2099-01-02", email: "typed@example.org"}};
    for (const each of typing ? controls.slice(0, 40) : []) {{
        if (each.options) each.selectedIndex = each.options.length - 1;
        else if (["checkbox", "radio"].includes(each.type)) each.checked = true;
        else each.value = samples[each.type] ?? (each.rows ? "  Typed\\nwords" : "Typed");
        each.dispatchEvent(new Event("input", {{bubbles: true}}));
    }}
    return controls.filter(each => each.checked || !["checkbox", "radio"].includes(each.type))
        .map(each => `${{each.name}}=${{each.value}}`);
}}).filter(held => held.length)"""
WRITES = re.compile(r"(INSERT|UPDATE|DELETE)\b")


def send_twice(client, address, data):
    """The first answer's status, and how the second differed: in its answer, or by a write."""
    with undone(client):
        cookies = deepcopy(client.cookies)
        first = client.post(address, filled(data))
        client.cookies = cookies  # as after a double click, which drops the first answer
        with CaptureQueriesContext(connection) as queries:
            second = client.post(address, filled(data))
    # A refusal did nothing, and is simply made again.
    if first.status_code >= 400 or (first.status_code == 200 and not first.wsgi_request.user.pk):
        return first.status_code, []
    writes = [query["sql"][:60] for query in queries if WRITES.match(query["sql"])]
    answers = {(each.status_code, each.get("Location")) for each in (first, second)}
    return first.status_code, writes + (list(answers) if len(answers) > 1 else [])


def test_every_form_keeps_its_text_and_acts_once(world, clients, show):
    faults, kept, accepted, tried, typed_in = [], 0, 0, set(), set()
    for url, role, response in pages(world, clients):
        forms = [form for form in Page(response).forms if form.get("method") == "post"]
        shapes = {tuple(form["values"]) for form in forms if len(form["values"]) > 2} - typed_in
        if shapes and b"<html" in response.content:
            typed_in |= shapes
            if typed := show(url, role, response).evaluate(ENTER, True):
                kept += len(typed)
                if (found := show(url, role, response).evaluate(ENTER, False)) != typed:
                    faults.append(f"{url} held {typed}, and after a reload {found}")
        for form in forms:
            address, values = urljoin(url, form.get("action")), form["values"]
            assert values["once"], address
            if (key := (re.sub(r"\d+", "", address), *values)) not in tried:
                tried.add(key)
                values |= {name: values[name] or "Typed" for name in form["typed"]}
                status, again = send_twice(clients[role], address, values)
                accepted += status == 302
                faults += [f"{address}, sent again: {each}" for each in again]

    print(f"{kept} forms typed in, {len(tried)} sent twice, {accepted} accepted")
    assert not faults, "\n".join(faults)
    assert (kept > 30, accepted > 40) == (True, True)
