from collections.abc import Mapping
from typing import Any, cast

from django import forms

from core.forms import ProseField
from engine.prompts.reading import MEANINGS


class WaiverForm(forms.Form):
    reason = ProseField(
        label="Why is this acceptable?",
        help_text="QC reads this beside the finding, and has to countersign it.",
    )


class SettleForm(forms.Form):
    reason = ProseField(
        label="How do you know that this is sound?",
        help_text="Say what you checked yourself, or why it cannot matter. QC must countersign it.",
    )


class CorrectionForm(forms.Form):
    file = forms.ChoiceField(label="Output file")
    field = forms.ChoiceField(label="Field", required=False)
    kind = forms.ChoiceField(label="Statement", choices=list(MEANINGS.items()))
    holds = forms.BooleanField(
        label="The task says so",
        required=False,
        initial=True,
        help_text="Clear this where the audit has read something that the task does not say.",
    )
    absolute = forms.DecimalField(
        label="For a tolerance: how far a number may be off", required=False, min_value=0
    )
    percent = forms.DecimalField(label="Or by how many per cent", required=False, min_value=0)
    reason = ProseField(
        label="Which words say so?",
        rows=3,
        max_length=2000,
        help_text="Quote the prompt or the card. QC reads this, and has to countersign it.",
    )

    def __init__(self, *args: Any, outputs: Mapping[str, list[str]], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        by_file = [(file, [(name, name) for name in names]) for file, names in outputs.items()]
        cast(forms.ChoiceField, self.fields["file"]).choices = [(file, file) for file in outputs]
        cast(forms.ChoiceField, self.fields["field"]).choices = [("", "The whole file"), *by_file]
