"""What to send to a route that changes something.

A page is sent the forms that it shows, and an API route a body made from its schema. So a new
route gets a real body with no further code, unless it needs a value that only its entry can know.
"""

import re
from dataclasses import dataclass
from functools import cache
from urllib.parse import urldefrag, urlencode, urljoin

from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from implementation import packages
from portal.api_reference import openapi
from tests.factories import ACCOUNTING, REFERENCE
from tests.leaks.world import MARKER

FILE = object()
SAMPLES = {
    "binary": FILE,
    "boolean": True,
    "date": "2099-01-01",
    "email": "new@example.org",
    "file": FILE,
    "integer": 1,
    "number": 1,
    "url": "https://example.org/",
}
TEXT = "Sample words"
BODY_TYPES = ("application/json", "multipart/form-data")
FORM = re.compile(r"<form\b.*?</form>", re.DOTALL)
# They differ each time that a form is shown, and the test client needs neither.
KEYS = re.compile(r'<input[^>]*name="(csrfmiddlewaretoken|once)"[^>]*>')


@dataclass
class Request:
    method: str
    url: str
    body: dict
    is_json: bool = False

    def send(self, client, **options):
        send = getattr(client, self.method)
        if self.is_json:
            return send(self.url, self.body, "application/json", **options)
        body = {name: _with_files(value) for name, value in self.body.items()}
        if self.method == "get":
            return send(self.url, body, **options)
        if self.method != "post":  # which the client encodes itself
            body = encode_multipart(BOUNDARY, body)
        return send(self.url, body, MULTIPART_CONTENT, **options)


def _with_files(value):
    if isinstance(value, list):
        return [_with_files(each) for each in value]
    return SimpleUploadedFile("totals.csv", REFERENCE) if value is FILE else value


def known_values(world, task):
    """For the fields that name a row, or what the sender last saw."""
    newcomer, named = world.rows.newcomer, task or world.rows.task
    values = {"subfield": ACCOUNTING, "subfields": [ACCOUNTING], "cluster": 6}
    values |= {"email": newcomer.email, "person": newcomer.pk, "expert": newcomer.pk}
    values |= {"tasks": [named.pk], "variant": named.variants.first().pk}
    if task:
        values |= {"stage": task.stage, "revision": task.revision_number}
        if package := packages.current(task):
            values |= {"package": package.hash, "base": package.hash}
    return values


def to_api(url, known, given):
    """One write for each method that the schema has at this address."""
    for method, operation in openapi()["paths"].get(schema_path(url), {}).items():
        if method != "get":
            content = operation.get("requestBody", {}).get("content", {})
            kinds = [content[kind] for kind in BODY_TYPES if kind in content]
            body = (_sample(kinds[0]["schema"], known) if kinds else {}) | given
            has_file = any(value is FILE or value == [FILE] for value in body.values())
            query = {
                each["name"]: _sample(each["schema"], known)
                for each in operation.get("parameters", [])
                if each["in"] == "query" and each.get("required")
            }
            yield Request(
                method, f"{url}?{urlencode(query)}".rstrip("?"), body, is_json=not has_file
            )


def _sample(node, known):
    if "$ref" in node:
        return _sample(openapi()["components"]["schemas"][node["$ref"].rpartition("/")[2]], known)
    if choices := node.get("allOf") or node.get("oneOf"):
        return _sample(choices[0], known)
    if "enum" in node:
        return node["enum"][0]
    if node.get("type") == "array":
        return [_sample(node["items"], known)]
    if node.get("type") == "object":
        return {
            name: known[name] if name in known else _sample(node["properties"][name], known)
            for name in node.get("required", [])
        }
    return SAMPLES.get(node.get("format"), SAMPLES.get(node.get("type"), TEXT))


@cache
def path_pattern(path):
    steps = re.sub(r"\{(\w+)\}/", r"(?P<\1>[^/]+)/", path)
    return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>.+?)", steps))


@cache
def schema_path(url):
    """`people/unvetted/` is not a case of `people/{id}/`."""
    fitting = [path for path in openapi()["paths"] if path_pattern(path).fullmatch(url)]
    return min(fitting, key=lambda path: path.count("{"), default=None)


def on_page(url, html):
    """One write for each button of each form. Markers are taken out, or an echo would be a leak."""
    for form in FORM.findall(html):
        for action, body in _presses(MARKER.sub("sample", KEYS.sub("", form))):
            yield Request("post", urldefrag(urljoin(url, action)).url, body)


@cache
def _presses(html):
    form = BeautifulSoup(html, "html.parser").form
    if form.get("method") != "post" and not form.get("hx-post"):
        return []
    body = {}
    for control in form.select("input[name], textarea[name], select[name]"):
        if (value := _entered(control)) is not None:
            name, is_one = control["name"], control.get("type") == "radio"
            body[name] = body.get(name, [value]) if is_one else [*body.get(name, []), value]
    return [
        (
            button.get("formaction") or form.get("action") or form.get("hx-post", ""),
            body | ({button["name"]: [button.get("value", "")]} if "name" in button.attrs else {}),
        )
        for button in form.select("button:not([type=button])") or [form]
    ]


def _entered(control):
    """What stands in the control already, or else a sample if it must have a value."""
    kind, is_required = control.get("type"), control.has_attr("required")
    if kind in ("checkbox", "radio"):
        return control.get("value", "on")
    if control.name == "select":
        options = control.select("[selected]:not([value=''])")
        options += control.select("option:not([value=''])") if is_required else []
        return options[0].get("value", options[0].text) if options else None
    value = control.text.strip() if control.name == "textarea" else control.get("value", "")
    is_wanted = is_required or kind == "file" or control.name == "textarea"
    return value or (SAMPLES.get(kind, TEXT) if is_wanted else "")
