"""The readers that need the database, through the services that take the uploads."""

import csv
import io
from contextlib import suppress

import pytest
from django.core.files.base import ContentFile
from django.db import transaction
from django.template.loader import render_to_string
from hypothesis import given, settings
from hypothesis import strategies as st

from core import blobs
from core.errors import Invalid
from core.models import Job
from core.previews import preview
from exchange import imports
from experts import invitation_lists
from tests.engine.grading.files import workbook
from tests.factories import fresh, person, run_jobs
from tests.fuzz.damage import damaged, fuzzing, zip_of
from tests.fuzz.samples import FILES, IMAGES, INVITEES, TREE

pytestmark = pytest.mark.django_db
sparingly = settings(fuzzing, max_examples=fuzzing.max_examples // 6)


def shown(data, name):
    page = preview(blobs.store(data), name)
    render_to_string("components/preview.html", {"preview": page}).encode()
    return page


@fuzzing
@given(st.data())
def test_any_document_has_a_preview(data):
    name = data.draw(st.sampled_from([name for name in FILES if not name.endswith(".pdf")]))

    assert shown(data.draw(damaged(FILES[name])), name).name == name


@sparingly
@given(damaged(*IMAGES.values(), FILES["memo.pdf"]))
def test_any_picture_is_drawn_or_explained(data):
    page = shown(data, "chart.png")

    assert bool(page.image) != bool(page.note)


def test_any_invitation_list_is_sent_or_refused():
    admin, text = person("admin"), io.StringIO()
    csv.writer(text).writerows(INVITEES)

    @fuzzing
    @given(damaged(text.getvalue().encode(), workbook(People=INVITEES)))
    def invite(data):
        with transaction.atomic(), suppress(Invalid):
            listed = invitation_lists.preview(by=admin, file=ContentFile(data, name="people"))
            sent = invitation_lists.send(by=admin, ticket=listed.ticket)
            assert [each.email for each in sent] == [row.email for row in listed.to_invite]
            transaction.set_rollback(True)

    invite()


def test_any_tree_is_imported_or_refused():
    admin = person("admin")

    @sparingly
    @given(damaged(zip_of(TREE)))
    def bring_in(data):
        with transaction.atomic(), suppress(Invalid):
            upload = imports.upload(by=admin, archive=ContentFile(data, name="tree.zip"))
            run_jobs("exchange.import")  # which fails the test if the job crashes
            imports.confirm(fresh(upload), by=admin, stage="implementation", ever_public=False)
            run_jobs("exchange.import")
            assert fresh(upload).job.state == Job.State.DONE
            transaction.set_rollback(True)

    bring_in()
