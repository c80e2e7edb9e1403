import pytest
from django.urls import reverse

from tests.factories import person


@pytest.mark.parametrize(
    ("route", "section"),
    [
        ("home", "home"),
        ("experts:people", "admin"),
        ("releases:next", "admin"),
        ("review:settings", "admin"),
        ("review:table", "review:table"),
        ("workflow:tasks", "workflow:tasks"),
    ],
)
def test_the_menu_marks_the_section_that_a_page_is_in(web, route, section):
    response = web(person("admin")).get(reverse(route))

    assert response.context["menu_current"] == reverse(section)
