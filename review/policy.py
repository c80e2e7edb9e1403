"""What admins choose for review."""

from django import forms

from review.models import ReviewPolicy


class PolicyForm(forms.ModelForm[ReviewPolicy]):
    double_blind = forms.BooleanField(
        required=False, label="Hide authors' names from reviewers, engineers and QC"
    )

    class Meta:
        model = ReviewPolicy
        fields = ["quorum", "review_days", "chair_days", "max_open", "automatic"]
        fields += ["require_expertise"]
        help_texts = {"quorum": "A round that is already open keeps its number."}


PAGE = {"form_class": PolicyForm, "heading": "Review settings"}
