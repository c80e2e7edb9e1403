from django import forms

from core.forms import ProseField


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
