import re
from collections import defaultdict
from urllib.parse import urlencode

from django.urls import reverse

from tests.leaks.walking import entries, undone

ELEMENT = re.compile(rb'<\w+(?: class="[^"]*")?| name="\w+"')


def addresses(world):
    """Each route's name, and its URLs in this world."""
    found = defaultdict(list)
    for name, call in entries(world):
        url = reverse(name, args=call.args)
        found[name] += [f"{url}?{urlencode(q, doseq=True)}".removesuffix("?") for q in call.queries]
    return found


def pages(world, clients, *, every_form=False):
    """Each HTML page once, as a role that may see it. Or each time that it shows something new."""
    for urls in addresses(world).values():
        yield from _views([u for u in urls if not u.startswith("/api/")], clients, every_form)


def _views(urls, clients, every_form):
    seen = set()
    for url in urls:
        for role, client in clients.items():
            with undone(client):
                response = client.get(url)
            assert response.status_code < 500, f"{url} as {role}"
            if response.status_code == 405:  # it is a page for nobody
                break
            if response.status_code != 200 or "text/html" not in response["Content-Type"]:
                continue
            if not (elements := set(ELEMENT.findall(response.content))) <= seen:
                seen |= elements
                yield url, role, response
                if not every_form:
                    return
