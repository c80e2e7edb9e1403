import pytest

from submissions import wording_rules
from tests.engine.documents.samples import saved, word
from tests.factories import REFERENCE, run_jobs
from workflow.models import SubmissionPolicy

LONG = "Total the amounts in ledger.csv for each item. " * 6


@pytest.fixture
def checklist(draft):
    draft.patch("", {"description": LONG})

    def read(section="advice"):
        draft.get("checklist/")
        run_jobs("editor.scan")
        return [item["message"] for item in draft.get("checklist/").json()[section]]

    return read


def test_a_sound_draft_draws_no_remark(checklist):
    assert checklist("needs") + checklist() == []


def test_missing_parts_files_and_values_are_needs(draft, checklist):
    draft.patch("", {"software": "", "inputs": "The ledger for {{month}}."})
    draft.put("variants/may/", {"values": {"month": "May"}})

    assert checklist("needs") == [
        "Write the part “Target software”.",
        "Give {{month}} a value for “base”.",
        "Upload your finished work as the reference for “may”.",
    ]


def test_absent_files_vague_criteria_and_a_leaked_answer(draft, checklist):
    draft.patch("", {"inputs": "rates.xlsx and totals.csv", "evaluation": "It looks right."})
    draft.add({"copy.csv": REFERENCE}, kind="input")

    assert checklist() == [
        "The evaluation says “looks right”. Give a number, or a yes-or-no rule.",
        "“Input files” names rates.xlsx, but no such input is uploaded.",
        "“Input files” names totals.csv, but no such input is uploaded.",
        "The input “copy.csv” is also a reference file, and the agent will see it.",
    ]


def test_a_value_that_no_placeholder_uses_is_pointed_out(draft, checklist):
    draft.put("variants/base/", {"values": {"answer": "2400"}})

    assert checklist() == ["No placeholder uses the value “answer”. Clear it if it is private."]


def test_personal_data_and_keys_in_uploads(draft, checklist):
    files = {
        "staff.docx": saved(word("SSN 078-05-1120")).read(),
        "run.sh": b"#!/bin/sh\nexport KEY=AKIA" + b"A1B2" * 4,
        "scan.bin": bytes(range(256)),
    }
    draft.add(files, kind="input")

    assert checklist() == [
        "There seems to be an access key in run.sh (line 2). Remove it, and change it.",
        "Check scan.bin for personal data yourself: it could not all be searched.",
        "There seems to be a US social security number in staff.docx (it starts “07…”). "
        "Remove it, unless invented.",
    ]


def test_authors_are_warned_of_their_names_only_if_review_is_blind(draft, checklist):
    draft.patch("", {"software": "Macros by Expert, Sample"})
    document = saved(word("Text", author="S. Expert")).read()
    draft.add({"sample_expert-notes.docx": document}, kind="input")

    assert checklist() == [
        "“Target software” names an author. Review is blind.",
        "An author's name is in the file name sample_expert-notes.docx. Review is blind.",
        "Review is blind, but the properties of sample_expert-notes.docx (author: S. Expert) "
        "name someone. Clear them and re-upload.",
    ]
    SubmissionPolicy(double_blind=False).save()
    assert checklist() == []


def test_file_names_are_told_from_abbreviations_addresses_and_patterns():
    text = "See `data/a-1.csv`, e.g. b.nii.gz. Not *.png, <id>.json, or https://example.org/c.pdf"

    assert wording_rules.named_files(text) == ["data/a-1.csv", "b.nii.gz"]


def test_a_number_makes_a_sentence_exact_but_a_lists_number_does_not():
    text = "1. Totals are accurate.\n2. Rates are close to the reference, within 0.01."

    assert wording_rules.vague_phrases(text) == ["accurate"]


def test_an_empty_file_draws_a_remark(draft, checklist):
    draft.add({"rates.csv": b""}, kind="input")

    assert checklist() == [
        "There is nothing in “rates.csv”. Upload it again, unless that is meant."
    ]
