from django import forms


class AnonymiseForm(forms.Form):
    email = forms.EmailField(label="Type their e-mail address to confirm")
