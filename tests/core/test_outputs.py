from dataclasses import dataclass

from core.models import LogLine
from core.outputs import DataOutput, ModelOutput


@dataclass
class Part:
    low: float | None


@dataclass
class Whole:
    parts: list[Part]
    counts: dict[str, int]
    secret: str

    @property
    def total(self) -> int:
        return sum(self.counts.values())


def test_only_what_is_named_is_shown_and_a_subclass_adds_to_it():
    class Short(DataOutput[Whole]):
        shows = ["total"]

    class Long(Short):
        shows = ["parts", "counts"]

    whole = Whole([Part(None), Part(0.5)], {"a": 2}, "hidden")

    assert Short(whole).data == {"total": 2}
    assert Long(whole).data == {
        "total": 2,
        "parts": [{"low": None}, {"low": 0.5}],
        "counts": {"a": 2},
    }


def test_a_model_shows_no_field_that_is_not_named():
    class Line(ModelOutput[LogLine]):
        shows = ["id"]

    assert Line(LogLine(id=3, text="hidden")).data == {"id": 3}
