from core.jobs import Lease, handler
from workflow.scans import scanning
from workflow.scans.models import Scan


@handler("editor.scan", "Scan a draft's files")
def scan(job: Lease, hashes: list[str]) -> None:
    for hash_ in hashes:
        job.check()
        if waiting := Scan.objects.filter(pk=hash_, state=Scan.State.WAITING).first():
            scanning.run(waiting)
