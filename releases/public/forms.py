from django import forms


class GalleryForm(forms.Form):
    q = forms.CharField(label="Search the tasks", required=False, max_length=200)
    cluster = forms.SlugField(required=False, widget=forms.HiddenInput)
    release = forms.IntegerField(
        required=False, widget=forms.HiddenInput, help_text="Left out, the current one."
    )
