"""What admins choose for rotation."""

from django import forms

from releases.models import RotationPolicy


class PolicyForm(forms.ModelForm[RotationPolicy]):
    class Meta:
        model = RotationPolicy
        fields = ["share", "reserve", "max_age", "saturation", "anchors"]
        fields += ["propose_every", "sweep_every"]


PAGE = {
    "form_class": PolicyForm,
    "template": "releases/policy.html",
    "done": "The policy is saved. It applies from the next plan on.",
}
