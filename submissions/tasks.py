from core.errors import Invalid
from core.jobs import Lease, handler
from core.uploads import services as uploads
from core.uploads.models import Upload
from submissions import files
from workflow.drafts import Place
from workflow.models import Task


@handler(files.FINISH_UPLOAD, "Finish an upload")
def finish_upload(job: Lease, upload_id: str) -> None:
    upload = Upload.objects.get(pk=upload_id)
    task = Task.objects.get(pk=upload.destination["task"])
    try:
        blob = uploads.assemble(upload)
        with job.commit():
            stored = {Place(**upload.destination["place"]): blob}
            files.attach(task, stored, by=upload.owner, is_folder=upload.destination["is_folder"])
    except Invalid:
        uploads.drop_chunks(upload)
        raise
    uploads.drop_chunks(upload)
