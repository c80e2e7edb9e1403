"""One task through every gate, over HTTP, with four people. The only admin is its author."""

import requests

from tests.factories import ACCOUNTANTS, ACCOUNTING, INPUT, REFERENCE
from tests.implementation.factories import code, zipped
from tests.review.factories import REVIEW
from tests.serving import PATIENCE, wait_for

PASSWORD = "a sample password"
LEDGER = {
    "title": "Total the ledger by item",
    "description": "Total the amounts in ledger.csv for each item.",
    "software": "Any spreadsheet",
    "deliverable": "totals.csv, with the columns item and total.",
    "evaluation": "Every total matches the reference.",
    "files": {"input/ledger.csv": INPUT, "reference/totals.csv": REFERENCE},
}


class Person:
    def __init__(self, url, token=None):
        self.root, self.http = f"{url}/api/v1/", requests.Session()
        self.http.trust_env = False
        self.http.headers.update({"Authorization": f"Bearer {token}"} if token else {})

    def send(self, method, path, body=None, **options):
        response = self.http.request(
            method, self.root + path, json=body, timeout=PATIENCE, **options
        )
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response.json()

    def get(self, path):
        return self.send("GET", path)

    def post(self, path, body=None, **options):
        return self.send("POST", path, body, **options)

    def move(self, task, action, **body):
        """Look at the task, then act on what was seen."""
        seen = self.get(f"tasks/{task}/")
        body |= {"stage": seen["stage"], "revision": seen["revision"]}
        return self.post(f"tasks/{task}/{action}/", body)

    def waits_as(self, kind, task):
        inbox = self.get("inbox/")["results"]
        return any((seat["kind"], seat["task"]["id"]) == (kind, task) for seat in inbox)


def found_team(server):
    """The first admin, and three colleagues who each review, build and QC."""
    visitor = Person(server.url)
    founder = {"name": "Sample Admin", "email": "admin@admin.example", "password": PASSWORD}
    token = server.setup_link.split("/")[-2]
    account = visitor.post("setup/", founder | {"token": token, "team_size": 4})
    admin, team = Person(server.url, account["api_token"]), []
    for n in range(3):
        roles = {"roles": ["reviewer", "engineer", "qc"], "subfields": [ACCOUNTING]}
        token = admin.post("invitations/", roles | {"email": f"member@org{n}.example"})["token"]
        member = {"token": token, "name": f"Sample Member {n}", "password": PASSWORD}
        team.append(Person(server.url, visitor.post("invitations/accept/", member)["api_token"]))
    return admin, team


def turn(team, kind, task):
    return wait_for(lambda: next((p for p in team if p.waits_as(kind, task)), None), f"a {kind}")


def submit(author, spec):
    task = author.post("tasks/", {"title": spec["title"]})["id"]
    parts = {name: text for name, text in spec.items() if name != "files"}
    tags = {"subfield": ACCOUNTING, "occupations": [ACCOUNTANTS]}
    rights = {"rights": "own", "no_personal_data": True}
    author.send("PATCH", f"tasks/{task}/draft/", tags | rights | parts)
    for name, content in spec["files"].items():
        kind, _, path = name.partition("/")
        upload = {"data": {"kind": kind}, "files": {"files": (path, content)}}
        author.post(f"tasks/{task}/draft/files/", **upload)
    author.move(task, "submit")
    return task


def review(team, task):
    turn(team, "reviewer", task).move(task, "review", **REVIEW)
    turn(team, "chair", task).move(task, "decision", verdict="accept", summary="Sound work.")


def upload_package(engineer, task):
    archive = zipped(code(engineer.get(f"tasks/{task}/")["slug"]))
    return engineer.post(f"tasks/{task}/packages/", files={"archive": ("p.zip", archive)})


def build_package(engineer, task):
    return engineer.post(f"tasks/{task}/grader/build/")


def implement(team, task, make_package):
    engineer = turn(team, "engineer", task)
    engineer.move(task, "claim")
    package = make_package(engineer, task)
    run = f"tasks/{task}/runs/{engineer.post(f'tasks/{task}/runs/')['id']}/"
    wait_for(lambda: engineer.get(run)["job"]["ended_at"], "the dry-run")
    assert engineer.get(run)["verdict"] == "pass", engineer.get(run)
    engineer.move(task, "handover", package=package["hash"])
    return engineer, package["hash"], engineer.get(run)["report"]


def sign(team, task, package):
    member = turn(team, "qc", task)
    checks = ["reference", "reproducible", "bounds", "context"]
    member.move(task, "qc/sign", package=package, checks=checks, caveats=[])
    return member


def publish(admin, task):
    admin.post("releases/next/", {"tasks": [task]})
    wait_for(lambda: admin.get("releases/next/")["job"]["ended_at"], "the preview")
    return admin.post("releases/next/publish/", {"hash": admin.get("releases/next/")["hash"]})


def clear(member, task, details):
    """Lets out what the search for personal data found, which must be just these things."""
    path = f"tasks/{task}/pool/outgoing/"
    wait_for(lambda: not member.get(path)["waiting"], "the search")
    asked = [each for each in member.get(path)["questions"] if each["concern"] == "sensitive"]
    assert [each["detail"] for each in asked] == details
    hashes = [each["hash"] for each in asked]
    member.post(
        path, {"concern": "sensitive", "hashes": hashes, "goes_out": True, "reason": "Public"}
    )


def through_every_gate(server, spec=LEDGER, make_package=upload_package, to_clear=()):
    """Returns the admin, the task's id and the report of its dry-run."""
    admin, team = found_team(server)
    task = submit(admin, spec)
    review(team, task)
    engineer, package, report = implement(team, task, make_package)
    member = sign(team, task, package)
    assert member is not engineer
    assert Person(server.url).get("public/tasks/")["count"] == 0
    if to_clear:
        clear(member, task, to_clear)
    publish(admin, task)
    return admin, task, report
