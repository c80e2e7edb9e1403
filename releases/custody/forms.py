from typing import Any

from django import forms

from core.forms import ProseField
from releases.models import Takedown
from taxonomy.models import Cluster
from trials.models import Tier
from workflow.outlet.models import Concern

LONGEST_TEXT = 1_000_000


class CanaryForm(forms.Form):
    text = ProseField(rows=8, max_length=LONGEST_TEXT, help_text="It is searched, and not kept.")


class SeenByForm(forms.Form):
    seen_by = forms.CharField(label="Person, provider or evaluator", required=False, max_length=200)


class PrivateSetForm(forms.Form):
    recipient = forms.CharField(label="Evaluator", max_length=200)
    cluster = forms.ModelChoiceField(
        Cluster.objects.all(), to_field_name="code", required=False, empty_label="All"
    )
    tier = forms.ChoiceField(choices=[("", "All"), *Tier.choices], required=False)
    with_references = forms.BooleanField(
        label="Include the references, so that they can grade", required=False
    )


class TakedownForm(forms.Form):
    ground = forms.ChoiceField(choices=Takedown.Ground.choices, widget=forms.RadioSelect)
    reason = ProseField(help_text="For the log. Visitors see only the ground and the date.")


class EraseForm(forms.Form):
    confirm = forms.BooleanField(label="I understand that erasing cannot be undone")

    def clean(self) -> None:
        self.cleaned_data.pop("confirm", None)


class RulingForm(forms.Form):
    concern = forms.ChoiceField(choices=Concern.choices)
    hashes: Any = forms.Field(
        widget=forms.CheckboxSelectMultiple, error_messages={"required": "Tick at least one file."}
    )
    goes_out = forms.BooleanField(required=False)
    reason = ProseField(error_messages={"required": "Say what you found in the files."})
