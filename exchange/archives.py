"""The stored archives of several tasks that hold a given one, for a takedown to erase."""

from collections.abc import Iterator

from exchange.models import Export, Import
from trials.models import Upload
from workflow.models import Task


def archives_of(task: Task) -> Iterator[str]:
    exports = Export.objects.filter(packages__task=task)
    yield from filter(None, exports.values_list("archive", flat=True))
    for tree in Import.objects.all():
        if any(line.get("task") == task.pk for line in tree.report):
            yield tree.archive_id
    for upload in Upload.objects.all():
        if any(line.get("task_id") == task.pk for line in upload.report):
            yield upload.file_id
