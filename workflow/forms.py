from django import forms

from core.forms import ProseField
from workflow.pages import MoveForm


class NewTaskForm(forms.Form):
    title = forms.CharField(
        max_length=200,
        label="What was the piece of work?",
        help_text="A working title, such as “Size the beams of a timber footbridge”. "
        "You can change it later.",
    )


class WithdrawForm(MoveForm):
    reason = ProseField(rows=3, label="Why are you withdrawing it?")


class SubmitForm(MoveForm):
    draft = forms.CharField(widget=forms.HiddenInput)
    note = ProseField(label="What changed, and why?", rows=3, required=False)
