"""Full-text search of tasks: FTS5 on SQLite, a GIN index on PostgreSQL.

Every word must begin a word of the task's text, in any letter case.
"""

import re

from django.db import connections
from django.db.models import BooleanField, Func, QuerySet, Value
from django.db.models.expressions import RawSQL

from workflow.models import Task

MAX_WORDS = 10

# Left alone, PostgreSQL would keep "ledger.csv" as one word, where SQLite finds two.
VECTOR = "to_tsvector('simple', regexp_replace({}, '[[:punct:]]', ' ', 'g'))"
ADD = "INSERT INTO task_search (rowid, search_text) VALUES (new.id, new.search_text);"
DROP = (
    "INSERT INTO task_search (task_search, rowid, search_text) "
    "VALUES ('delete', old.id, old.search_text);"
)
INDEX = {
    "postgresql": [
        "CREATE INDEX IF NOT EXISTS task_search ON workflow_task "
        f"USING gin ({VECTOR.format('search_text')})",
    ],
    "sqlite": [
        "CREATE VIRTUAL TABLE IF NOT EXISTS task_search "
        "USING fts5 (search_text, content='workflow_task', content_rowid='id')",
        *(
            f"CREATE TRIGGER IF NOT EXISTS task_search_{event.split()[0].lower()} "
            f"AFTER {event} ON workflow_task BEGIN {steps} END"
            for event, steps in [
                ("INSERT", ADD),
                ("DELETE", DROP),
                ("UPDATE OF search_text", DROP + ADD),
            ]
        ),
        "INSERT INTO task_search (task_search) VALUES ('rebuild')",
    ],
}


def install_index(using: str) -> None:
    """Run after every `migrate`, since SQLite drops a table's triggers to alter it."""
    connection = connections[using]
    with connection.cursor() as cursor:
        for statement in INDEX[connection.vendor]:
            cursor.execute(statement)


def matching(tasks: QuerySet[Task], text: str) -> QuerySet[Task]:
    words = re.findall(r"[^\W_]{1,100}", text)[:MAX_WORDS]
    if not words:
        return tasks.none()
    if connections[tasks.db].vendor == "sqlite":
        query = " ".join(f'"{word}"*' for word in words)
        found = RawSQL("SELECT rowid FROM task_search WHERE task_search MATCH %s", [query])
        return tasks.filter(pk__in=found)
    vector = Func("search_text", template=VECTOR.format("%(expressions)s"))
    query = " & ".join(f"{word}:*" for word in words)
    terms = Func(Value(query), template="to_tsquery('simple', %(expressions)s)")
    return tasks.filter(
        Func(vector, terms, function="", arg_joiner=" @@ ", output_field=BooleanField())
    )
