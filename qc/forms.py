from typing import Any

from django import forms

from core.forms import ProseField
from implementation import packages
from qc import faults, queries, seating
from qc.models import BlindSolve, Check, Difference
from workflow.access import Access
from workflow.pages import MoveForm

BACK_CHOICES = [
    ("engineer", "The engineer: the grader, the bounds or the software"),
    ("expert", "The expert: the reference, the data or the description"),
]


def variant_field(access: Access, label: str, empty: str | None) -> forms.Field:
    variants = queries.live_variants(access.task)
    return forms.ModelChoiceField(
        variants, label=label, to_field_name="name", empty_label=empty, required=not empty
    )


class SignForm(MoveForm):
    package = forms.CharField(widget=forms.HiddenInput)
    checks = forms.MultipleChoiceField(choices=Check.choices, required=False)
    note = ProseField(label="What you checked, and how", rows=3, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        package = packages.current(self.access.task)
        self.fields["package"].initial = package and package.hash
        choices = package.all_caveats().values_list("pk", "kind") if package else ()
        self.fields["caveats"] = forms.TypedMultipleChoiceField(
            choices=choices, coerce=int, required=False
        )


class SendBackForm(MoveForm):
    to = forms.ChoiceField(label="Who must act", choices=BACK_CHOICES, widget=forms.RadioSelect)
    reason = ProseField(label="What is wrong")


class DeclineForm(MoveForm):
    reason = ProseField(label="Why", rows=2, help_text="The authors do not read this.")
    conflict = forms.BooleanField(label="I have a conflict of interest", required=False)


class AppointForm(MoveForm):
    email = forms.EmailField(label="Their e-mail address")
    kind = forms.ChoiceField(label="As", choices=seating.KINDS, widget=forms.RadioSelect)


class ReportForm(forms.Form):
    text = ProseField(
        label="What is wrong",
        help_text="Say where, and how to see it. Only those who may see the reference read this.",
    )

    def __init__(self, *args: Any, access: Access, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["variant"] = variant_field(access, "Where", "The whole task")


class VisitorReportForm(forms.Form):
    text = ProseField(
        label="What is wrong",
        max_length=faults.VISITORS_TEXT,
        help_text="Say where, and how to see it. Add your address if you would like an answer.",
    )


class DismissForm(forms.Form):
    reason = ProseField(label="Why it is no fault", rows=3)


class RepairedForm(forms.Form):
    reason = ProseField(label="What mended it, and how you checked", rows=3)


class LiftForm(MoveForm):
    reason = ProseField(label="Why", rows=3)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["variant"] = variant_field(self.access, "Which variant", "The whole task")


class QuarantineForm(LiftForm):
    fault = forms.IntegerField(widget=forms.HiddenInput, required=False, max_value=2**31)


class RequestSolveForm(MoveForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["variant"] = variant_field(self.access, "Which variant", None)


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [super(FilesField, self).clean(each) for each in data or [None]]


class HandInForm(forms.Form):
    files = FilesField(  # type: ignore[assignment]
        label="Your work",
        help_text="Each file that the prompt asks for in output/, under the name that it gives; "
        "or one zip of them.",
        allow_empty_file=True,
    )
    note = ProseField(label="What you had to assume or look up", rows=3, required=False)


class SettleForm(forms.Form):
    note = ProseField(label="How you know", rows=3)

    def __init__(self, *args: Any, solve: BlindSolve, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.differences = list(solve.differences.all())
        for each in self.differences:
            self.fields[f"cause_{each.pk}"] = forms.ChoiceField(
                label="The cause",
                choices=Difference.Cause.choices,
                initial=each.cause,
                required=not solve.passed,
                widget=forms.RadioSelect,
            )

    def rows(self) -> list[tuple[Difference, forms.BoundField]]:
        return [(each, self[f"cause_{each.pk}"]) for each in self.differences]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        chosen = {each.pk: data.pop(f"cause_{each.pk}", "") for each in self.differences}
        return data | {"causes": {pk: cause for pk, cause in chosen.items() if cause}}


class OutsideGradeForm(forms.Form):
    archive = forms.FileField(label="Run folders", help_text="A zip or tar of the folder runs/.")
