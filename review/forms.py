from collections.abc import Iterable
from typing import Any, cast

from django import forms

from core.forms import ProseField
from experts.models import User
from review import seating
from review.availability import panel
from review.decisions import Requested
from review.models import (
    CRITERIA,
    Change,
    Confidence,
    Score,
    Thread,
    Verdict,
)
from review.models.people import MAX_LOAD
from review.preferences import time_zones
from workflow.access import independent_people
from workflow.models import PARTS
from workflow.pages import MoveForm


def radios(choices: Any, coerce: Any = str, **options: Any) -> forms.TypedChoiceField:
    widget = forms.RadioSelect({"class": "inline"})
    return forms.TypedChoiceField(choices=choices, coerce=coerce, widget=widget, **options)


class ReviewForm(MoveForm):
    representative = radios(Score.choices, int, help_text=CRITERIA["representative"])
    complex = radios(Score.choices, int, help_text=CRITERIA["complex"])
    verifiable = radios(Score.choices, int, help_text=CRITERIA["verifiable"])
    for_authors = ProseField(
        label="Notes for the authors",
        help_text="Markdown. They read these, your scores and your vote, but not your name.",
    )
    for_committee = ProseField(rows=2, required=False, label="Notes for the committee")
    vote = radios(Verdict.choices, label="Your vote")
    confidence = radios(Confidence.choices, int)


class ChecklistField(ProseField):
    """A change on each line. One that starts with a part's name and a colon is about that part."""

    def clean(self, value: Any) -> list[Requested]:
        parts = {label.casefold(): part for part, label in PARTS.items()} | {p: p for p in PARTS}
        changes = []
        for line in super().clean(value).splitlines():
            line = line.strip().removeprefix("- ").removeprefix("* ")
            head, _, rest = line.partition(":")
            if rest.strip() and (part := parts.get(head.strip().casefold())):
                changes.append(Requested(rest.strip(), part))
            elif line:
                changes.append(Requested(line))
        return changes


class DecisionForm(MoveForm):
    verdict = radios(
        Verdict.choices,
        help_text="Any accept sends the task to an engineer, and a revision back to its authors. "
        "A rejection is final.",
    )
    summary = ProseField(rows=4, label="Summary for the authors")
    changes = ChecklistField(
        rows=3,
        required=False,
        label="Requested changes",
        help_text="For a minor or major revision: one on each line, such as “Description: state "
        "the currency”. The authors must answer each before they submit again.",
    )
    short_handed = forms.BooleanField(
        required=False, label="Close the round with fewer reviews than its quorum"
    )
    reviews_hash = forms.CharField(
        widget=forms.HiddenInput,
        required=False,
        help_text="From the round. If a review has changed since, nothing is decided.",
    )

    def __init__(self, *args: Any, short: bool, reviews_hash: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["reviews_hash"] = reviews_hash
        if not short:
            del self.fields["short_handed"]


class AnswersForm(forms.Form):
    saves_in_part = True
    response = ProseField(
        required=False,
        label="Your response to the reviews",
        help_text="The reviewers and the chair read it. Leave your name out.",
    )

    def __init__(self, *args: Any, changes: Iterable[Change], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.changes = list(changes)
        for number, change in enumerate(self.changes, 1):
            about = f"{change.get_part_display()}: " if change.part else ""
            self.fields[f"made_{change.pk}"] = radios(
                [("True", "Changed"), ("False", "Not changed")],
                label=f"{number}. {about}{change.text}",
                initial=change.made,
                required=False,
            )
            self.fields[f"answer_{change.pk}"] = ProseField(
                rows=2, required=False, initial=change.answer, label="What you did, or why not"
            )
        self.fields["response"] = self.fields.pop("response")

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        data["answers"] = {}
        for change in self.changes:
            made, text = data.pop(f"made_{change.pk}", ""), data.pop(f"answer_{change.pk}", "")
            if made or text:
                data["answers"][change] = (made == "True" if made else None, text)
        return data


class CommentForm(forms.Form):
    text = ProseField(rows=3, label="Comment")


class ThreadForm(CommentForm):
    part = forms.ChoiceField(
        choices=[("", "The whole task"), *PARTS.items()], required=False, label="About"
    )
    audience = radios(Thread.Audience.choices, label="Who reads it")

    field_order = ["part", "audience"]

    def __init__(self, *args: Any, audiences: list[Thread.Audience], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["audience"].choices = [(a.value, a.label) for a in audiences]  # type: ignore[attr-defined]
        self.initial["audience"] = next(iter(audiences), None)


class DeclineForm(MoveForm):
    reason = ProseField(rows=2, max_length=2000, help_text="Only the chair and admins read this.")
    conflict = forms.BooleanField(
        required=False, label="I am in conflict, and must not judge this task at any gate"
    )


class ConflictForm(forms.Form):
    email = forms.EmailField(label="Their e-mail address")
    reason = forms.CharField(max_length=150, help_text="Such as “my doctoral adviser”.")

    def __init__(self, *args: Any, own: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if own:
            del self.fields["email"]


class AppointForm(MoveForm):
    kind = radios(seating.KINDS, label="Seat", initial="reviewer")
    person = forms.ModelChoiceField(User.objects.all(), empty_label="Choose someone")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        able = panel().filter(pk__in=independent_people(self.access.task))
        cast(forms.ModelChoiceField, self.fields["person"]).queryset = able


class BulkDecisionForm(forms.Form):
    verdict = radios(Verdict.choices)
    summary = ProseField(rows=4, label="Summary for the authors of each task")


class SavedFilterForm(forms.Form):
    name = forms.CharField(max_length=60)
    query = forms.CharField(max_length=1000, required=False, widget=forms.HiddenInput)


class ProfileForm(forms.Form):
    max_open = forms.IntegerField(
        min_value=0,
        max_value=MAX_LOAD,
        required=False,
        label="Most reviews open at once",
        help_text="Leave it empty for the portal's usual number. With 0, you get no new tasks.",
    )
    expertise = ProseField(
        rows=4,
        max_length=5000,
        required=False,
        label="The work, methods and software that you know",
        help_text="Tasks are matched on these words, as well as on your subfields.",
    )
    time_zone = forms.ChoiceField(
        choices=lambda: [("", "The portal's"), *((zone, zone) for zone in time_zones())],
        required=False,
        help_text="For mail and exports. Pages use your browser's.",
    )
    wants_digest = forms.BooleanField(
        required=False, label="Send me a digest each morning, if something waits for me"
    )


class AbsenceForm(forms.Form):
    first_day = forms.DateField(widget=forms.DateInput({"type": "date"}))
    last_day = forms.DateField(widget=forms.DateInput({"type": "date"}))
