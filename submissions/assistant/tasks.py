from django.conf import settings

from core.jobs import Lease, handler
from submissions.assistant.help_requests import consult
from submissions.assistant.models import Consultation
from workflow.revisions import draft_hash


@handler("assistant.consult", "Ask the assistant")
def run_consultation(job: Lease, consultation_id: int) -> None:
    consultation = Consultation.objects.get(pk=consultation_id)
    consultation.model = settings.MODEL_NAME[:200]
    consultation.draft_hash = draft_hash(consultation.task)
    answer = consult(consultation)
    with job.commit():
        consultation.remarks = answer.remarks
        consultation.save()
        for field, value in answer.proposals:
            consultation.proposals.create(field=field, value=value)
