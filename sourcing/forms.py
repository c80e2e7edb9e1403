from typing import Any

from django import forms
from rest_framework import serializers

from core.forms import ProseField
from core.inputs import api_field
from experts.forms import SubfieldField
from experts.models import Role, User
from taxonomy.models import DEFAULT_TARGET, Cluster, Occupation

MAX_TARGET = 100_000
MAX_DESCRIPTION = 2000
MAX_LINES, MAX_LINE = 60, 200


class LinesField(ProseField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(rows=6, required=False, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        lines = list(dict.fromkeys(filter(None, map(str.strip, super().clean(value).split("\n")))))
        if len(lines) > MAX_LINES or any(len(line) > MAX_LINE for line in lines):
            raise forms.ValidationError(f"Use up to {MAX_LINES} lines of {MAX_LINE} characters.")
        return lines

    def for_api(self, **options: Any) -> Any:
        line = serializers.CharField(max_length=MAX_LINE)
        return serializers.ListField(child=line, max_length=MAX_LINES, **options)


class OccupationsField(LinesField):
    def clean(self, value: Any) -> list[Occupation]:
        found = []
        for line in super().clean(value):
            code = line.split()[0]
            occupation = (
                Occupation.objects.filter(code__in=[code, f"{code}.00"]).first()
                or Occupation.objects.filter(title__iexact=line).first()
            )
            if occupation is None:
                raise forms.ValidationError(
                    f"“{line}” is not the code or title of an occupation here. "
                    "Load O*NET to choose among all of them."
                )
            found.append(occupation)
        return found

    def for_api(self, **options: Any) -> Any:
        codes = forms.ModelMultipleChoiceField(Occupation.objects.all(), required=False)
        return api_field(codes, **options | {"help_text": "Their codes, the most typical first."})


class ClusterForm(forms.Form):
    name = forms.CharField(max_length=120)


class SubfieldForm(ClusterForm):
    description = ProseField(rows=3, max_length=MAX_DESCRIPTION)
    target = forms.IntegerField(
        min_value=0,
        max_value=MAX_TARGET,
        initial=DEFAULT_TARGET,
        help_text="How many tasks you want. With 0, the subfield is never listed as wanted.",
    )
    topics = LinesField(help_text="Typical work, a phrase on each line. Suggestions rest on these.")
    software = LinesField(label="Typical software", help_text="One program on each line.")
    occupations = OccupationsField(
        help_text="An O*NET-SOC code or title on each line, the most typical first."
    )


class NewSubfieldForm(SubfieldForm):
    cluster = forms.ModelChoiceField(
        Cluster.objects.all(), help_text="It gives the subfield its id, and cannot change."
    )

    field_order = ["cluster"]


class RetireForm(forms.Form):
    successor = SubfieldField(
        required=False,
        empty_label="None: no task carries this subfield",
        help_text="It takes over the tasks, experts, vettings and reviewers.",
    )


class OnetForm(forms.Form):
    file = forms.FileField(
        label="O*NET release",
        widget=forms.FileInput({"accept": ".zip"}),
        help_text="The Text or Excel zip from onetcenter.org/database.html, as it is.",
    )


class ExpertField(forms.ModelChoiceField):
    def label_from_instance(self, expert: Any) -> str:
        return f"{expert} ({expert.email})"


class CommissionForm(forms.Form):
    expert = ExpertField(User.objects.with_role(Role.EXPERT))
    subfield = SubfieldField(help_text="The expert must be vetted for it.")
    title = forms.CharField(label="Working title", max_length=200)
    brief = ProseField(help_text="What you need, and why. Only the authors and admins read it.")
    due = forms.DateField(
        label="First submission due",
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text="By the end of that day, in UTC.",
    )
