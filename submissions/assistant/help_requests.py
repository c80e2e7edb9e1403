"""Asking the model about a draft, as a job. Its answers change nothing until an author accepts."""

import io
from dataclasses import dataclass, field
from typing import Any

from django.core.files import File

from core import blobs, jobs
from core.errors import Invalid, Refused
from core.forms import MAX_TEXT
from core.llm.client import Client, why_unavailable
from engine.capped import Cap
from engine.documents.text import read_text
from experts.models import User
from submissions.assistant import drafted_checks, prompts
from submissions.assistant.models import Consultation
from workflow import drafts
from workflow.access import Access
from workflow.models import PARTS, Draft, Task
from workflow.outlet.model_clients import client_for
from workflow.outlet.parcels import kinds_in

Kind = Consultation.Kind
MAX_BRIEF_MB = 20


@dataclass
class Answer:
    # Each proposal's field and value.
    proposals: list[tuple[str, Any]] = field(default_factory=list)
    remarks: list[dict[str, str]] = field(default_factory=list)

    def remark(self, about: str, text: str, rating: str = "") -> None:
        self.remarks.append({"about": about, "rating": rating, "text": text})


def ask(
    task: Task, *, by: User, kind: str, notes: str = "", brief: File | None = None
) -> Consultation:
    drafts.require_editable(task, by)
    if reason := why_unavailable():
        raise Refused(reason)
    if kind == Kind.DRAFT and not (notes or brief):
        raise Invalid("Paste your notes, or choose a brief, for the model to draft from.")
    if kind != Kind.DRAFT and not task.draft.description:
        raise Invalid("Write a description first: the model has nothing to read yet.")
    if brief and brief.size > MAX_BRIEF_MB * 2**20:
        raise Invalid(f"{brief.name} is over {MAX_BRIEF_MB} MB. Paste the part that matters.")
    blob = blobs.store(brief) if brief else None
    with drafts.holding(task, by):
        if task.consultations.filter(kind=kind, job__ended_at=None).exists():
            raise Refused("The model is already working on that. Wait for it, or cancel it.")
        consultation = task.consultations.create(
            kind=kind,
            asked_by=by,
            notes=notes,
            brief=blob,
            brief_name=str(brief.name)[-255:] if brief else "",
        )
        consultation.job = jobs.enqueue("assistant.consult", consultation_id=consultation.pk)
        consultation.save()
    return consultation


def cancel(consultation: Consultation, *, by: User) -> None:
    Access(consultation.task, by).require_editor()
    if not (consultation.job and jobs.cancel(consultation.job)):
        raise Refused("The model had already finished.")


def consult(consultation: Consultation) -> Answer:
    task, kind = consultation.task, Kind(consultation.kind)
    # A draft and a stranger's questions must come from what the agent sees, never from the answer.
    with_reference = kind in (Kind.CRITERIA, Kind.CHECKS) and not why_unavailable(reference=True)
    text, files = prompts.describe_draft(task, with_reference=with_reference)
    if notes := _notes(consultation):
        if found := kinds_in(notes):
            raise Invalid(
                f"Nothing was sent to the model. There seems to be {found[0]} in your notes or "
                "brief. Paste the text without it."
            )
        text += f"\n\n# The expert's notes\n{notes}"
    purpose = f"Assistant: {kind.label.lower()}"
    client = client_for(task, consultation.asked_by, purpose, reference=with_reference, files=files)
    return ASKERS[kind](client, text, task.draft)


def _notes(consultation: Consultation) -> str:
    if consultation.brief is None:
        return consultation.notes
    name = consultation.brief_name
    data = consultation.brief.read()
    text = Cap(name, len(data)).run(read_text, io.BytesIO(data), name, limit=2 * MAX_TEXT)
    if not text:
        raise Invalid(f"{name} holds no text.")
    if len(text) > MAX_TEXT:
        raise Invalid(f"{name} has over {MAX_TEXT:,} characters. Paste the part that matters.")
    return f"{consultation.notes}\n\n{text}".strip()


def _draft(client: Client, text: str, draft: Draft) -> Answer:
    reply = client.ask(prompts.Drafted, instructions=prompts.CONTEXT + prompts.DRAFT, text=text)
    texts = {name: value.strip() for name, value in reply}
    texts["title"] = " ".join(reply.title.split())[:200]
    return Answer([(n, new) for n, new in texts.items() if new and new != getattr(draft, n)])


def _questions(client: Client, text: str, draft: Draft) -> Answer:
    instructions = prompts.CONTEXT + prompts.QUESTIONS
    answer = Answer()
    for asked in client.ask(prompts.Questions, instructions=instructions, text=text).questions:
        answer.remark(PARTS[asked.part], asked.question)
    return answer


def _criteria(client: Client, text: str, draft: Draft) -> Answer:
    instructions = prompts.CONTEXT + prompts.CRITERIA
    answer = Answer()
    for name, judged in client.ask(prompts.Criteria, instructions=instructions, text=text):
        answer.remark(name.capitalize(), judged.reason, judged.met)
    return answer


def _checks(client: Client, text: str, draft: Draft) -> Answer:
    instructions = prompts.CONTEXT + drafted_checks.instructions()
    answer = Answer()
    for proposed in client.ask(
        drafted_checks.ProposedChecks, instructions=instructions, text=text
    ).checks:
        try:
            answer.proposals.append(("grader_spec", drafted_checks.to_check(proposed, draft)))
        except Invalid as error:
            answer.remark("Left out", f"A check of “{proposed.file}”. {error}")
    return answer


ASKERS = {
    Kind.DRAFT: _draft,
    Kind.QUESTIONS: _questions,
    Kind.CRITERIA: _criteria,
    Kind.CHECKS: _checks,
}
