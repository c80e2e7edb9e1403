import pytest

from tests.factories import person

# Each policy's page, its API route, a choice to make on the first and another on the second.
POLICIES = [
    ("/review/settings/", "review/settings", {"double_blind": False}, {"quorum": 5}),
    ("/qc/settings/", "qc/settings", {"days": 3}, {"quorum": 5}),
    ("/admin/releases/policy/", "releases/policy", {"share": 30}, {"reserve": 5}),
    ("/admin/sandboxes/", "sandbox-policy", {"require_vm": True}, {"seconds": 60}),
    ("/admin/model/", "model-policy", {"monthly_cap": "9.00"}, {"input_price": "1.00"}),
]


@pytest.mark.parametrize(("page", "route", "first", "second"), POLICIES)
def test_the_page_and_the_api_change_only_what_an_admin_chose(web, api, page, route, first, second):
    admin, route = person("admin"), f"/api/v1/{route}/"
    defaults = api(admin).get(route).json()
    shown = {field.name: field.value() for field in web(admin).get(page).context["form"]}

    saved = web(admin).post(page, shown | first)
    patched = api(admin).patch(route, second, format="json").json()

    assert (saved.status_code, saved.url) == (302, page)
    assert patched == defaults | first | second != defaults
    other = person("reviewer", "qc", "engineer")
    refused = [web(other).post(page, shown), api(other).patch(route, defaults, format="json")]
    assert [answer.status_code for answer in refused] == [403, 403]
    assert api(admin).get(route).json() == patched
