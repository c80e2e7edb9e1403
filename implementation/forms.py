from typing import Any

from django import forms

from core.forms import ProseField
from implementation.queries import MAX_EDITED_BYTES
from workflow.pages import MoveForm


class UploadForm(forms.Form):
    archive = forms.FileField(
        label="Package",
        help_text="A zip or tar of an ALE bundle, or of the task's folder. "
        "The expert's input and reference files are added for you.",
    )


class FileForm(forms.Form):
    base = forms.CharField(widget=forms.HiddenInput)
    path = forms.CharField(max_length=1000)
    content = ProseField(
        required=False,
        strip=False,
        max_length=MAX_EDITED_BYTES,
        widget=forms.Textarea({"rows": 26, "class": "code", "spellcheck": "false"}),
    )
    upload = forms.FileField(label="Or upload the file", required=False, allow_empty_file=True)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        data["content"] = data.pop("upload", None) or data.get("content", "").encode()
        return data


class GapForm(MoveForm):
    gap = ProseField(
        label="What is missing or unclear?",
        help_text="Write for someone who does not program. The last run's log is attached for you.",
    )


class HandoverForm(MoveForm):
    package = forms.CharField(widget=forms.HiddenInput, help_text="The hash of the package.")
