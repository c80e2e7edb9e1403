from datetime import timedelta

from django.utils import timezone

from core import mail
from core.idempotency import KEPT
from core.jobs import Lease, handler
from core.models import Receipt

handler(mail.JOB, "Send a mail")(mail.deliver)


@handler("core.forget_receipts", "Forget old request receipts", every=timedelta(hours=1))
def forget_receipts(job: Lease) -> None:
    Receipt.objects.filter(created_at__lt=timezone.now() - KEPT).delete()
