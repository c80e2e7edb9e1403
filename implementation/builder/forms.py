"""The grader's small forms, and the boxes that a check's form shares with them."""

from typing import Any

from django import forms

from core.forms import ProseField
from engine.specs.wording import figure
from implementation.builder.graders import Grader


class Figure(forms.FloatField):
    """Shown as people write it. A percentage is kept as a share: 5 is 0.05."""

    def __init__(self, label: str, *, percent: bool = False, **kwargs: Any) -> None:
        self.factor = 100 if percent else 1
        kwargs = {"required": False} | kwargs
        super().__init__(label=label, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        return figure(value * self.factor) if isinstance(value, int | float) else value

    def clean(self, value: Any) -> float | None:
        number = super().clean(value)
        return None if number is None else float(figure(number / self.factor))


class Lines(ProseField):
    """A list, with one item on each line."""

    def __init__(self, label: str, **kwargs: Any) -> None:
        super().__init__(label=label, required=False, rows=4, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class VersionForm(forms.Form):
    """Carries the version of the checks on the page to the service."""

    version = forms.CharField(widget=forms.HiddenInput)


class AnswerForm(VersionForm):
    question = forms.IntegerField(help_text="Its place in `spec.questions`, from 1.")
    choice = forms.IntegerField(help_text="Its place in that question's `choices`, from 1.")


class UngradedForm(VersionForm):
    file = forms.CharField()


class KeepForm(forms.Form):
    tryout = forms.IntegerField(min_value=1, max_value=2**62, help_text="One of your own.")
    name = forms.CharField(error_messages={"required": "Give the example a name."})
    is_right = forms.BooleanField(required=False)


class PassingForm(VersionForm):
    passing_score = Figure(
        "Passing score, per cent",
        percent=True,
        min_value=0,
        max_value=100,
        help_text="What your own work must score. Left empty, it is 100.",
    )
    spread = Figure(
        "Spread, in points out of 100",
        percent=True,
        min_value=0,
        max_value=50,
        help_text="How much two gradings of the same work may differ. Left empty, it is 0.",
    )


class TryForm(forms.Form):
    file = forms.FileField(label="File to try", allow_empty_file=True)
    output = forms.ChoiceField(label="In place of", required=False)
    variant = forms.ChoiceField()

    def __init__(self, *args: Any, grader: Grader, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        fields["output"].choices = [("", "Go by its name"), *((n, n) for n in grader.outputs)]
        fields["variant"].choices = [(name, name) for name in grader.variant_names]
        if len(grader.outputs) < 2:
            del fields["output"]
        if len(grader.variant_names) < 2:
            del fields["variant"]
