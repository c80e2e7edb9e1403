import re
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

MAX_TEXT = 50_000


class Renderer(TemplatesSetting):
    form_template_name = "components/form.html"
    field_template_name = "components/field.html"


def tidy(text: str) -> str:
    """Without blank lines before it or space after it. The first line keeps its indent."""
    return re.sub(r"\A\s*\n", "", text.replace("\r\n", "\n")).rstrip()


class ProseField(forms.CharField):
    """Several lines of text. Browsers send CRLF and API clients LF; both must hash alike."""

    def __init__(self, *, rows: int = 5, max_length: int = MAX_TEXT, **kwargs: Any) -> None:
        kwargs.setdefault("widget", forms.Textarea({"rows": rows}))
        super().__init__(max_length=max_length, **kwargs)

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {}  # with `maxlength`, a browser would silently cut what is pasted

    def to_python(self, value: Any) -> str:
        text = "" if value is None else str(value)
        return tidy(text) if self.strip else text.replace("\r\n", "\n")
