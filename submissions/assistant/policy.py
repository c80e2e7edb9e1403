"""The admin's say over the model: whether text may go to it, and how much may be spent."""

from typing import Any

from django import forms
from django.db.models import Count, Sum

from core.llm.models import Charge, ModelPolicy
from core.llm.provider import configured_provider


class PolicyForm(forms.ModelForm[ModelPolicy]):
    allowed = forms.BooleanField(
        label="Allow private tasks' text and input files to go to this provider",
        help_text="Check first that it neither keeps nor trains on what it is sent.",
        required=False,
    )

    class Meta:
        model = ModelPolicy
        fields = ["allowed", "reference_allowed", "monthly_cap", "input_price", "output_price"]
        labels = {
            "reference_allowed": "Allow reference files too",
            "monthly_cap": "Most that one person may spend in a month, in dollars",
            "input_price": "Price of a million input tokens, in dollars",
            "output_price": "Price of a million output tokens, in dollars",
        }
        help_texts = {
            "reference_allowed": "Graders that put questions to a model need this.",
            "input_price": "From the provider's price list. Prices of 0 lift the cap.",
        }


def spending() -> list[dict[str, Any]]:
    """By purpose, not person: a name beside a review's cost would tell an admin who reviewed."""
    charges = Charge.objects.this_month().values("purpose")
    return list(charges.annotate(calls=Count("pk"), total=Sum("cost")).order_by("-total"))  # type: ignore[arg-type]


# The template calls the two functions each time that it is shown.
PAGE = {
    "form_class": PolicyForm,
    "template": "submissions/assistant/settings.html",
    "done": "Saved.",
    "provider": configured_provider,
    "spending": spending,
}
