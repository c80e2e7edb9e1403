"""Accepting or dismissing what the model proposed. The history records which."""

from core.diffs import Span, diff_words
from core.errors import Refused, Stale
from engine.hashing import hash_json
from experts.models import User
from submissions.assistant import drafted_checks
from submissions.assistant.models import Proposal
from workflow import drafts
from workflow.history import record
from workflow.models import Draft, Entry, Task


def diff(proposal: Proposal, draft: Draft) -> list[Span]:
    """Against the draft as it is now, which may have moved on since the model read it."""
    if proposal.is_check:
        return [Span("added", drafted_checks.in_words(proposal.value))]
    return diff_words(getattr(draft, proposal.field), proposal.value)


def base_of(proposal: Proposal, draft: Draft) -> str:
    """Names the text that accepting would write over. A check is added, and replaces nothing."""
    return hash_json("" if proposal.is_check else getattr(draft, proposal.field))


def accept(proposal: Proposal, *, by: User, base: str) -> None:
    with drafts.holding(proposal.consultation.task, by) as task:
        _decide(task, proposal, Proposal.State.ACCEPTED, by)
        if base != base_of(proposal, task.draft):
            raise Stale(
                "That part was edited after you saw this proposal. Read the new diff first."
            )
        if proposal.is_check:
            value = drafted_checks.with_check(task.draft.grader_spec, proposal.value)
        else:
            value, proposal.replaced = proposal.value, getattr(task.draft, proposal.field)
            proposal.save()
        drafts.save_draft(task, by=by, version=None, **{proposal.field: value})


def dismiss(proposal: Proposal, *, by: User) -> None:
    with drafts.holding(proposal.consultation.task, by) as task:
        _decide(task, proposal, Proposal.State.DISMISSED, by)


def _decide(task: Task, proposal: Proposal, state: Proposal.State, by: User) -> None:
    proposal.refresh_from_db()
    if proposal.state != Proposal.State.OPEN:
        raise Refused(f"That proposal was already {proposal.state}.")
    proposal.state = state
    proposal.save()
    what = f"the proposal of a model ({proposal.consultation.model}) for “{proposal.label}”"
    record(task, f"{state} {what}", by=by, audience=Entry.Audience.INSIDERS)
