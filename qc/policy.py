"""What admins choose for QC."""

from django import forms

from qc.models import QcPolicy


class PolicyForm(forms.ModelForm[QcPolicy]):
    class Meta:
        model = QcPolicy
        fields = ["quorum", "days", "blind_solves"]
        widgets = {"blind_solves": forms.RadioSelect}


PAGE = {
    "form_class": PolicyForm,
    "heading": "QC settings",
    "lead": "These also apply to the tasks that are in QC now.",
}
