from django import forms

from core.forms import ProseField
from workflow.pages import MoveForm


class AttachForm(MoveForm):
    package = forms.CharField(
        widget=forms.HiddenInput, help_text="The hash of the package that was run."
    )
    archive = forms.FileField(
        label="Run folders", help_text="A zip or tar of the runner's folder runs/."
    )
    reason = ProseField(
        label="Where did you run it, and why can it not run here?", rows=3, max_length=2000
    )
