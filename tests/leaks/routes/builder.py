from django.core.files.uploadedfile import SimpleUploadedFile

from implementation.builder import builds, examples, services
from tests.leaks.world import ADMINS, INSIDERS, call

TABLE = {"kind": "table", "file": "totals.csv", "columns": [{"name": "item"}]}


def plant(world):
    people, rows = world.people, world.rows
    for task, by, phrase in [
        (rows.task, people.engineer, world.marker("phrase", INSIDERS)),
        (rows.draft, people.author, world.marker("draftphrase", {"author", *ADMINS})),
    ]:
        text = {"kind": "text", "file": "totals.csv", "required": [phrase]}
        asked = [{"text": f"Is {phrase} right?", "choices": [{"label": "Yes"}]}]
        services.save_spec(task, by=by, spec={"checks": [TABLE, text], "questions": asked})
    mine = SimpleUploadedFile(f"{world.marker('tried', {'engineer'})}.csv", b"")
    name = world.marker("example", INSIDERS)
    file = SimpleUploadedFile("kept.csv", world.marker("examplefile", INSIDERS).encode())
    kept = builds.try_file(rows.task, by=people.engineer, file=file)
    rows.example = examples.keep(
        rows.task, by=people.engineer, tryout=kept.pk, name=name, is_right=False
    )
    rows.tryout = builds.try_file(rows.task, by=people.engineer, file=mine)


def routes(world):
    task, draft = world.rows.task.pk, world.rows.draft.pk
    example = world.rows.example.pk
    both = [call(task), call(draft)]
    return {
        "builder:task": both,
        "builder:propose": call(draft),
        "builder:cancel": call(draft),
        "builder:answer": call(task),
        "builder:leave_ungraded": call(task),
        "builder:keep_example": call(task),
        "builder:example_file": call(task, example, "totals.csv"),
        "builder:api_example_file": call(task, example, "totals.csv"),
        "builder:api_example": call(task, example),
        "builder:api_examples": call(task),
        "builder:api_answers": call(task),
        "builder:api_cancel": call(draft),
        "builder:remove_example": call(task, example),
        "builder:add_check": call(task, queries=[{}, {"file": "totals.csv", "kind": "table"}]),
        "builder:check": [call(task, 1), call(draft, 2)],
        "builder:remove_check": call(task, 1),
        "builder:passing": call(task),
        "builder:audit": call(task),
        "builder:tryout": call(task),
        "builder:build": call(task),
        "builder:api_spec": [call(pk, body={"spec": {"checks": [TABLE]}}) for pk in (task, draft)],
        "builder:api_proposal": call(task),
        "builder:api_audit": call(task),
        "builder:api_tryouts": call(task),
        "builder:api_tryout": call(task, world.rows.tryout.pk),
        "builder:api_build": call(task),
    }
