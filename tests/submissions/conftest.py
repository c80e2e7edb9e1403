import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.factories import draft_task, person


class DraftApi:
    """An author's calls to their draft's routes."""

    def __init__(self, client, task):
        self.client, self.url = client, f"/api/v1/tasks/{task.pk}/draft/"

    def __getattr__(self, method):
        return lambda path="", data=None, **options: getattr(self.client, method)(
            self.url + path, data, **options
        )

    def add(self, files, **place):
        uploads = [SimpleUploadedFile("file", content) for content in files.values()]
        data = {"files": uploads, "paths": list(files), **place}
        return self.post("files/", data, format="multipart")

    def files(self):
        return {
            variant["name"]: [f"{file['kind']}/{file['path']}" for file in variant["files"]]
            for variant in self.get().json()["variants"]
        }


@pytest.fixture
def author(db):
    return person("expert", name="Sample Expert")


@pytest.fixture
def task(author):
    return draft_task(author)


@pytest.fixture
def draft(api, author, task):
    return DraftApi(api(author), task)
