import pytest

from engine.limits import Limits
from implementation import packages
from implementation.environments.models import SandboxPolicy
from tests.factories import fresh
from tests.implementation.factories import engineer_of, packaged_task

pytestmark = pytest.mark.django_db


def in_force(task):
    with packages.on_disk(packages.current(fresh(task))) as package:
        return package.run_limits()


def test_an_engineer_sets_limits_on_the_page_and_the_ceiling_still_holds(web):
    task = packaged_task()
    url, base = f"/tasks/{task.pk}/implementation/environment/limits/", packages.current(task).hash
    client = web(engineer_of(task))

    refused = client.post(url, {"base": base, "seconds": 7201})
    client.post(url, {"base": base, "seconds": 900, "memory_mb": 4000})

    assert "The time limit can be at most 7,200 s here." in refused.text
    assert in_force(task) == Limits(seconds=900, memory_mb=4000)
    SandboxPolicy(seconds=300).save()
    assert in_force(task) == Limits(seconds=300, memory_mb=4000)
    assert "4,000 MB" in client.get(url).text


def test_limits_are_set_and_cleared_by_api(api):
    task = packaged_task()
    client, url = api(engineer_of(task)), f"/api/v1/tasks/{task.pk}/environment/limits/"
    first = client.get(url).json()

    changed = client.put(url, first | {"disk_mb": 5000}, format="json").json()

    assert (first["disk_mb"], first["in_force"]["disk_mb"]) == (None, 2048)
    assert (changed["disk_mb"], changed["in_force"]["disk_mb"]) == (5000, 5000)
    assert client.put(url, first, format="json").status_code == 409
    assert client.put(url, {"base": changed["base"]}, format="json").json() == first
