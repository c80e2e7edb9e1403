"""Co-authors. Each may edit and submit the task, and none may ever judge it."""

from core.errors import Invalid, Refused
from experts.models import Role, User
from experts.services import notify
from workflow import seats
from workflow.drafts import editing
from workflow.history import record
from workflow.models import Entry, Seat, Task


def add_coauthor(task: Task, *, by: User, email: str) -> User:
    with editing(task, by) as task:
        person = User.objects.with_role(Role.EXPERT).filter(email=email.lower()).first()
        if person is None:
            raise Invalid(f"No expert here has the address {email}. Ask an admin to invite them.")
        if person in task.authors:
            raise Refused(f"{person} is an author already.")
        seats.add_author(task, person)
        record(task, "added a co-author", by=by, audience=Entry.Audience.AUTHORS)
        notify([person], "coauthor", task=task, by=by)
    return person


def remove_author(task: Task, *, by: User, person: User) -> None:
    with editing(task, by) as task:
        authors = task.seats.held().filter(kind=Seat.Kind.AUTHOR)
        if authors[0].user == person and by != person:
            raise Refused("Only the first author can take themselves off a task.")
        if not authors.exclude(user=person).exists():
            raise Refused("A task needs an author. Add another first, or withdraw the task.")
        text = "left the authors" if by == person else "removed a co-author"
        record(task, text, by=by, audience=Entry.Audience.AUTHORS)
        seats.revoke(authors.filter(user=person))
