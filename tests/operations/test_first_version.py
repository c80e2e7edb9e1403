"""sample-first-version.zip is a backup of sample data, written by Fivegate's first version."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.serving import FIVEGATE, ROOT, clean_environment, empty_database

BACKUP = Path(__file__).with_name("sample-first-version.zip")
LOOK = """
import json, zipfile
from portal.bootstrap import start_django
start_django()
from allauth.mfa.models import Authenticator
from allauth.mfa.utils import decrypt
from core.models import Blob
from releases.custody import private_sets
from releases.models import PrivateSet, Release
from workflow.models import Entry, Task
from workflow.outlet.rules import is_taken_down
from workflow.search import matching
from tests.factories import run_jobs

run_jobs("releases.write_private_set")
held = PrivateSet.objects.get()
names = zipfile.ZipFile(private_sets.deliver(held, by=held.made_by).file_to_stream).namelist()
totp, codes = Authenticator.objects.order_by("-type")
print(json.dumps({
    "down": {t.title: is_taken_down(t, t.revision) for t in Task.objects.all()},
    "files": all(len(blob.read()) == blob.size for blob in Blob.objects.all()),
    "released": Release.objects.get().bundle.removed,
    "code": [name.rpartition("/")[2] for name in names if name.startswith("tasks/")],
    "secret": [totp.data["secret"].startswith("SAMPLE"), decrypt(totp.data["secret"])],
    "recovery": codes.wrap().get_unused_codes()[0],
    "seated": Entry.objects.get(text="seated a reviewer").about.name,
    "found": [task.title for task in matching(Task.objects.all(), "private sample")],
}))
"""


@pytest.mark.slow
def test_a_backup_of_the_first_version_restores_and_is_brought_up_to_date(tmp_path):
    with empty_database() as database:
        env = clean_environment(**database, FIVEGATE_DATA=str(tmp_path), CELERY_BROKER_URL="")
        subprocess.run([*FIVEGATE, "restore", BACKUP], env=env, cwd=ROOT, check=True)
        found = subprocess.check_output([sys.executable, "-c", LOOK], env=env, cwd=ROOT)

    assert json.loads(found) == {
        "down": {
            "Public sample": False,
            "Taken-down sample": True,
            "Private sample": False,
            "Sample in review": False,
        },
        "files": True,
        "released": 1,
        "code": ["main.py", "task_card.json"],
        "secret": [False, "SAMPLESAMPLESAMPLESAMPLESAMPLE22"],
        "recovery": "82987093",
        "seated": "Sample Reviewer",
        "found": ["Private sample"],
    }
