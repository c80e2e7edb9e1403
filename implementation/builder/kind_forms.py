"""The form of each kind of check."""

from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

from django import forms

from core.errors import Invalid
from engine.builder import proposals
from engine.builder import spec as specs
from engine.specs.source import suffix
from engine.formats import read_tree
from engine.shapes.trees import value_text, steps, values_at
from engine.formats import read_table
from engine.shapes.tables import heading_key
from engine.shapes.values import Notation
from engine.grading.workbooks import is_zip, sheet_names
from implementation.builder.forms import (
    CheckForm,
    Figure,
    Lines,
    file_choice,
    one_of,
    tick,
    tolerance_fields,
    words,
)
from implementation.builder.graders import Grader

Fields = dict[str, forms.Field]
MATCH_CASE = "Letter case counts"
# Five boxes a row must stay below the number that Django accepts in one request.
MAX_ROWS = 220


class GridForm(CheckForm):
    """One row for each column or field of the reference, with samples of its values."""

    part: str
    uses: dict[str, str]
    types: dict[str, str] = {}

    def parts(self) -> list[dict[str, Any]]:
        """Each has its `name`, `samples`, and the settings `use`, `type` and `tolerance`."""
        raise NotImplementedError

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for index, part in enumerate(self.rows):
            of = f": {part['name']}"
            fields = tolerance_fields(f"rows-{index}-", of)
            for key, label, choices in [("use", "Use", self.uses), ("type", "Type", self.types)]:
                if choices:
                    field = forms.ChoiceField(label=label + of, choices=list(choices.items()))
                    fields[f"rows-{index}-{key}"] = field
            for each in fields.values():
                each.widget.attrs["aria-label"] = each.label
            self.fields |= fields

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        if len(parts := self.parts()) > MAX_ROWS:
            raise Invalid(
                f"{self.reference} has more than the {MAX_ROWS} parts that a page can list."
            )
        return parts

    @property
    def grid(self) -> list[dict[str, Any]]:
        keys = {"use": "use", "absolute": "tolerance-absolute", "relative": "tolerance-relative"}
        keys |= {"type": "type"} if self.types else {}
        return [
            part
            | {key: self[f"rows-{index}-{name}"] for key, name in keys.items()}
            | {"figure": _first_number(part["samples"]), "holds": part["type"]}
            for index, part in enumerate(self.rows)
        ]

    def shown(self) -> dict[str, Any]:
        return self.check | {"rows": {str(index): part for index, part in enumerate(self.rows)}}

    def chosen(self, data: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
        """Takes the rows out of the form's data, and gives those that are used."""
        rows = data.pop("rows", {})
        answers = [(part["name"], rows[str(index)]) for index, part in enumerate(self.rows)]
        return [(name, row) for name, row in answers if row["use"] != "ignored"]


class TableForm(GridForm):
    heading = "Table"
    about = "Rows are matched by a key, such as an invoice number, and compared cell by cell."
    part = "Column"
    uses = {"key": "Identifies the row", "checked": "Checked", "ignored": "Not checked"}
    types = {"text": "Text", "number": "Number", "date": "Date"}

    def own_fields(self) -> Fields:
        credit = {"row": "Each row that is wholly right", "cell": "Each cell that is right"}
        return {
            "credit_by": one_of("Marks are given for", credit),
            "ordered": tick("The order of the rows counts", "With no key, it always does."),
            "match_case": tick(MATCH_CASE),
        }

    @cached_property
    def sheets(self) -> list[str]:
        data = self.read_reference()
        return sheet_names(data, self.reference) if is_zip(data) else []

    def parts(self) -> list[dict[str, Any]]:
        stated = {heading_key(column["name"]): column for column in self.check.get("columns", [])}
        sheet = self.check.get("sheet", "")
        self.table = read_table(self.read_reference(), self.reference, expect=stated, sheet=sheet)
        proposed = [column.model_dump() for column in proposals.table_columns(self.table)]
        parts = []
        for column in proposed:
            used = stated.get(heading_key(column["name"])) if stated else column
            cells = dict.fromkeys(filter(None, (row[column["name"]] for row in self.table.rows)))
            use = "ignored" if not used else "key" if used["key"] else "checked"
            parts.append((used or column) | {"use": use, "samples": list(cells)[:3]})
        return parts

    def shown(self) -> dict[str, Any]:
        return {"credit_by": "row"} | super().shown()

    def settings(self, data: dict[str, Any]) -> dict[str, Any]:
        columns = []
        for name, row in self.chosen(data):
            column = {"name": name, "type": row["type"], "key": row["use"] == "key"}
            if row["type"] == "number" and not column["key"]:
                column["tolerance"] = row.get("tolerance", {})
            columns.append(column)
        return data | {"columns": columns, "sheet": self.check.get("sheet", "")}


class JsonForm(GridForm):
    heading = "Fields of a JSON file"
    about = "Named fields are compared, and numbers may be a little off."
    part = "Field"
    uses = {"checked": "Checked", "ignored": "Not checked"}

    def own_fields(self) -> Fields:
        return {
            "match_by": words(
                "Match the entries of a list by this field",
                "Such as id. Entries that have it may then be in any order.",
            ),
            "any_order": tick("Other lists may be in any order"),
            "match_case": tick(MATCH_CASE),
        }

    def parts(self) -> list[dict[str, Any]]:
        document = read_json(self.read_reference(), self.reference)
        stated = {field["path"]: field for field in self.check.get("fields", [])}
        found = {field.path: field.model_dump() for field in proposals.json_fields(document)}
        parts = []
        for path, field in (found | stated).items():
            values = list(values_at(document, steps(path)))
            numeric = any(isinstance(value, Decimal | list | dict) for value in values)
            parts.append(
                field
                | {"name": path, "use": "checked" if path in stated or not stated else "ignored"}
                | {
                    "samples": list(map(as_text, values[:3])),
                    "type": "number" if numeric else "text",
                }
            )
        return parts

    def settings(self, data: dict[str, Any]) -> dict[str, Any]:
        fields = [
            {"path": path, "tolerance": row.get("tolerance", {})} for path, row in self.chosen(data)
        ]
        return data | {"fields": fields}


class NumberForm(CheckForm):
    heading = "One number"
    about = "Alone in its file, after a label such as “Total:”, or in one cell of a workbook."
    scale_unit = ("how far off it is", False)
    has_parts = False

    def own_fields(self) -> Fields:
        cell = {"cell": words("Its cell", "Such as B7, or Summary!B7.")}
        return {
            **(cell if suffix(self.reference) in specs.WORKBOOKS else {}),
            "label": words("The label before it", "Leave it empty if the number stands alone."),
            "unit": words("Its unit", "Such as kg. The agent is told, and may write it or not."),
            **tolerance_fields(),
        }


class SetForm(CheckForm):
    heading = "A set of items"
    about = "The right items in any order. Missing and extra ones both lose marks."

    def own_fields(self) -> Fields:
        kind = suffix(self.reference)
        fields: Fields = {}
        if kind in specs.TABLES:
            columns = read_table(self.read_reference(), self.reference).columns
            choices = [(column, column) for column in columns]
            fields["field"] = forms.ChoiceField(label="The column of items", choices=choices)
        elif kind in specs.JSONS:
            fields["field"] = words("The field that holds the list", "Such as late, or bills[].id.")
        return fields | {
            "allow_repeats": tick("An item may be listed twice"),
            "match_case": tick(MATCH_CASE),
        }


class TextForm(CheckForm):
    heading = "Phrases in a document"
    about = "Words and figures that must, or must not, appear. 1,250.00 and 1250 count as the same."

    def own_fields(self) -> Fields:
        others = [name for name in self.grader.files("reference") if name != self.reference]
        return {
            "required": Lines(
                "Must appear",
                help_text="One on each line. To accept either of two: VAT | sales tax",
            ),
            "state_required": tick(
                "Tell the agent these phrases", "Right for headings; not for answers."
            ),
            "required_file": file_choice(
                "More phrases that must appear, from a reference file",
                others,
                "One on each line. Each variant can have its own.",
            ),
            "forbidden": Lines("Must not appear", help_text="One on each line."),
            "state_forbidden": tick("Tell the agent the phrases that must not appear"),
            "match_case": tick(MATCH_CASE),
        }

    def shown(self) -> dict[str, Any]:
        return {"state_forbidden": True} | self.check


class ExactForm(CheckForm):
    heading = "Exactly the same"
    about = "The same text as yours, or the very same file."
    has_parts = False

    def own_fields(self) -> Fields:
        ways = {"text": "The text, whatever its spacing", "bytes": "Every byte of the file"}
        return {
            "compare": one_of("What must be the same", ways),
            "value": words("The answer", "Leave it empty to use the text of your file."),
            "match_case": tick(MATCH_CASE),
        }

    def shown(self) -> dict[str, Any]:
        return {"compare": "text"} | self.check

    def settings(self, data: dict[str, Any]) -> dict[str, Any]:
        return data | {"sha256": self.check.get("sha256", "")}


class ImageForm(CheckForm):
    heading = "A similar image"
    about = "It looks like yours, by structural similarity."
    scale_unit = ("per cent alike", True)
    has_parts = False

    def own_fields(self) -> Fields:
        return {
            "min_similarity": Figure(
                "At least this alike, per cent",
                percent=True,
                required=True,
                max_value=100,
                help_text="Try an image that you would accept, to see what it scores.",
            ),
            "any_size": tick("It may have another size, in the same proportions"),
        }


class ShapeForm(CheckForm):
    heading = "A close shape"
    about = "A surface or point cloud (STL, OBJ or PLY) lies within a distance of yours."
    scale_unit = ("distance", False)
    has_parts = False

    def own_fields(self) -> Fields:
        ways = {"largest": "At the worst point", "mean": "On average"}
        return {
            "max_distance": Figure("Distance allowed, in the file's units", required=True),
            "distance": one_of("Measured", ways),
        }


class BehaviourForm(CheckForm):
    heading = "Run it"
    about = "A program is run on your cases, or your own tool measures the result."
    scale_unit = ("the number printed, or the share of cases from 0 to 1", False)

    def own_fields(self) -> Fields:
        def several(label: str, kind: str) -> forms.Field:
            names = [name for name in self.grader.files(kind) if name != self.reference]
            return forms.MultipleChoiceField(
                label=label,
                choices=[(name, name) for name in names if not name.endswith((".in", ".out"))],
                widget=forms.CheckboxSelectMultiple({"class": "picker"}),
                required=False,
            )

        references = self.grader.files("reference")
        folders = {n.rpartition("/")[0] for n in references if n.endswith(".in") and "/" in n}
        ways = {
            "output": "What it prints must match each case",
            "measure": "The last number printed is scaled from a baseline (set it below)",
        }
        return {
            "command": words("Command", "Such as: python3 solve.py", required=True),
            "compare": one_of("How it is judged", ways),
            "cases": file_choice(
                "Folder of cases",
                sorted(folders),
                "A reference folder in which each NAME.in has the NAME.out that it should print.",
            ),
            "seconds": Figure("Seconds allowed for each case", max_value=600),
            **tolerance_fields(),
            "other_files": several("Other files that the agent delivers with it", "reference"),
            "input_files": several("Input files that it needs", "input"),
            "tool_files": several("Your tools that the command uses", "reference"),
        }

    def shown(self) -> dict[str, Any]:
        return {"compare": "output", "seconds": 10} | self.check


class QuestionForm(CheckForm):
    heading = "Questions to a model"
    about = "For what no rule can check. The model answers yes or no, and quotes its evidence."

    def own_fields(self) -> Fields:
        return {
            "yes": Lines(
                "Questions to which good work gets a yes",
                help_text="One on each line, each about one fact: Does the memo advise settling?",
            ),
            "no": Lines("Questions to which it gets a no", help_text="These only take marks away."),
        }

    def shown(self) -> dict[str, Any]:
        asked = self.check.get("questions", [])
        texts = {a: [q["text"] for q in asked if q["answer"] == a] for a in ("yes", "no")}
        return self.check | texts

    def settings(self, data: dict[str, Any]) -> dict[str, Any]:
        asked = [{"text": text, "answer": a} for a in ("yes", "no") for text in data.pop(a)]
        return data | {"questions": asked}


FORMS: dict[str, type[CheckForm]] = {
    "table": TableForm,
    "number": NumberForm,
    "json": JsonForm,
    "set": SetForm,
    "text": TextForm,
    "exact": ExactForm,
    "image": ImageForm,
    "shape": ShapeForm,
    "behaviour": BehaviourForm,
    "question": QuestionForm,
}


def kinds_for(name: str) -> list[str]:
    """The kinds of check that can apply to a file, the likeliest first."""
    for suffixes, kinds in [
        (specs.TABLES, ["table", "number", "set", "text", "question"]),
        (specs.JSONS, ["json", "set"]),
        (specs.IMAGES, ["image", "question"]),
        (specs.SHAPES, ["shape"]),
    ]:
        if suffix(name) in suffixes:
            return [*kinds, "exact", "behaviour"]
    return ["text", "number", "set", "question", "exact", "behaviour", "table", "json"]


def new_check(grader: Grader, name: str, kind: str) -> dict[str, Any]:
    """What is proposed for this file and kind, or else the bare start of a check."""
    with suppress(Invalid):
        for check in proposals.propose_for(name, grader.read_reference(name)):
            if check.kind == kind:
                passage = proposals.passage_for(check, grader.task_source.asking)
                return check.model_dump() | {"passage": passage}
    return {"kind": kind, "file": name}


def _first_number(samples: list[str]) -> str:
    for sample in samples:
        with suppress(Invalid):
            return str(Notation.of(samples).number(sample))
    return ""
