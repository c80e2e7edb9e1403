from django import forms

from core.forms import ProseField
from submissions.assistant.models import Consultation


class AskForm(forms.Form):
    kind = forms.ChoiceField(choices=Consultation.Kind.choices)
    notes = ProseField(
        label="Your notes",
        help_text="An e-mail, a checklist, whatever you have. Leave out the answers.",
        required=False,
    )
    brief = forms.FileField(
        label="A brief, as Word or PDF",
        required=False,
        widget=forms.FileInput({"accept": ".docx,.pdf,.txt,.md"}),
    )
