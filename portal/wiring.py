"""Where the gates meet. Lower apps read these tables through the settings, and import no gate."""

from collections.abc import Callable, Iterable

from exchange.archives import archives_of
from implementation import gate
from implementation.builder import services as builder
from implementation.queries import gate_reached
from qc import gate as qc_gate
from qc import queries as qc
from releases import queries as releases
from releases import takedowns
from review import author_response, rounds
from review import queries as review
from trials import queries as trials
from workflow import queries as submissions
from workflow.access import Access
from workflow.models import Stage, Task
from workflow.pages import Tab

# The jobs that each event starts. `entered_<stage>` and `draft_saved` pass `task_id`.
EVENT_JOBS: dict[str, list[str]] = {
    "draft_saved": ["builder.follow_draft"],
    "entered_review": [
        "review.assign",
        "review.advise",
        "builder.follow_revision",
        "sourcing.find_duplicates",
        "sourcing.meet_commission",
        "qc.seat",
    ],
    "entered_implementation": ["builder.follow_revision", "qc.seat"],
    "entered_changes": ["qc.seat"],
    "entered_qc": ["qc.seat", "trials.regrade"],
    "entered_quarantined": ["review.assign", "qc.seat"],
    "entered_withdrawn": ["review.assign", "sourcing.end_commission"],
    "people_changed": ["review.fill_seats", "qc.fill_seats", "operations.free_builds"],
    "changed_ReviewPolicy": ["review.fill_seats"],
    "changed_QcPolicy": ["qc.fill_seats"],
}

# What keeps a task at each stage.
BLOCKERS: dict[str, Callable[[Access], list[str]]] = {
    Stage.DRAFT: submissions.draft_blockers,
    Stage.CHANGES: submissions.draft_blockers,
    Stage.REVIEW: review.blockers,
    Stage.IMPLEMENTATION: gate.task_blockers,
    Stage.QC: qc_gate.task_blockers,
}

# How each gate fills its seats again once a conflict is declared or lifted.
RESEAT: list[Callable[[Task], None]] = [rounds.reseat, qc_gate.advance]

# What later gates need of a draft before it is submitted.
DRAFT_CHECKS: list[Callable[[Task], list[str]]] = [builder.draft_needs, author_response.unanswered]

# Whether a takedown covers a task's revision of that number, so that it may not go out.
TAKEN_DOWN: Callable[[Task, int], bool] = takedowns.covers

# What finds the uploaded and exported archives that hold a task, for a takedown to erase.
ARCHIVES: list[Callable[[Task], Iterable[str]]] = [archives_of]

TASK_TABS = [
    Tab("Overview", "workflow:task"),
    Tab("Edit", "submissions:edit", lambda a: a.task.is_editable and a.can_edit),
    Tab("Grader", "builder:task", lambda a: a.sees_hidden),
    Tab("Changes", "submissions:compare", lambda a: a.sees_hidden and a.task.revision_number > 1),
    Tab("Review", "review:task", lambda a: a.sees_hidden),
    Tab("Implementation", "implementation:task", gate_reached),
    Tab("QC", "qc:task", qc.gate_reached),
    Tab("Trials", "trials:task", trials.tab_shown),
    Tab("Pool", "releases:task", releases.has_standing),
    Tab("History", "workflow:history"),
]
