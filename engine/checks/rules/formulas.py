"""From an expert's columns and formulas to SQL.

A formula is written as in a spreadsheet, with columns for cells: `hours * rate`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from engine.grading.sql import identifier, table_name, typed
from engine.shapes.values import Notation
from engine.specs.wording import figure

if TYPE_CHECKING:
    from engine.checks.rules.templates import Lookup

TOKEN = re.compile(
    r"\s*(?:(?P<time>\d\d?:\d\d|\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d)?)|(?P<number>\d+\.?\d*%?|\.\d+)"
    r"|\"(?P<text>[^\"]*)\"|(?P<function>abs|round|min|max|sqrt|exp|ln|floor|ceil|pow|if|length|like)\s*\("
    r"|\[(?P<spaced>[^\]]+)\]|(?P<name>[^\W\d]\w*(?:\.\w+)?)|(?P<sign><=|>=|<>|[-+*/(),<>=]))",
    re.IGNORECASE,
)
Relation = Literal["at_most", "at_least", "equal", "unequal"]
RELATIONS = {
    "at_most": "at most",
    "at_least": "at least",
    "equal": "equal to",
    "unequal": "other than",
}
Measure = Literal["sum", "count", "distinct", "largest"]
MEASURES = {
    "sum": "sum of",
    "count": "number of rows",
    "distinct": "number of different",
    "largest": "largest",
}
NOISE = 1e-9


def listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def literal(text: str) -> str:
    value = typed(text, Notation())
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else figure(value or 0)


def columns_of(file: str, names: str) -> list[str]:
    return [f"`{table_name(file)}`.`{identifier(name)}`" for name in listed(names)]


@dataclass
class Plan:
    """The output, with each row joined to what it looks up."""

    columns: Sequence[str]
    lookups: Sequence["Lookup"]
    computed: set[str] = field(default_factory=set)
    """The output's columns that some formula uses."""

    @property
    def source(self) -> str:
        joins = (
            f" LEFT JOIN `{table_name(each.file)}` ON ({', '.join(each.keys)}) = "
            f"({self.names(each.column)})"
            for each in self.lookups
        )
        return f"FROM output{''.join(joins)}"

    def name(self, text: str) -> str:
        if identifier(text) in map(identifier, self.columns):
            return f"output.`{identifier(text)}`"
        return ".".join(f"`{identifier(part)}`" for part in text.split("."))

    def names(self, text: str) -> str:
        return ", ".join(map(self.name, listed(text)))

    def formula(self, text: str) -> str:
        if text.casefold() in map(str.casefold, self.columns):
            text = f"[{text}]"
        parts, end = [], 0
        while end < len(text.rstrip()):
            if not (token := TOKEN.match(text, end)):
                raise ValueError(
                    f"The formula '{text}' cannot be read from '{text[end:].strip()}'."
                )
            end, word = token.end(), token[str(token.lastgroup)]
            match token.lastgroup:
                case "function":
                    parts.append(f"{word.lower().replace('if', 'iif')}(")
                case "name" | "spaced":
                    is_word = word.lower() in ("and", "or", "not")
                    parts.append(word.upper() if is_word else self.name(word))
                    self.computed |= {identifier(word)} & set(map(identifier, self.columns))
                case "sign":
                    parts.append("* 1.0 /" if word == "/" else word)
                case _:
                    parts.append(literal(word))
        if sum(part.endswith("(") for part in parts) != parts.count(")"):
            raise ValueError(f"The brackets of the formula '{text}' do not match.")
        return f"({' '.join(parts)})" if len(parts) > 1 else parts[0]

    def total(self, measure: str, amount: str) -> str:
        if measure != "count" and not amount:
            raise ValueError(f"Say what to take the {MEASURES[measure]}.")
        if measure in ("count", "distinct"):
            return f"count(DISTINCT {self.name(amount)})" if measure == "distinct" else "count(*)"
        return f"{'total' if measure == 'sum' else 'max'}({self.formula(amount)})"


def holds(left: str, relation: str, right: str, slack: float = 0) -> str:
    """True or false, and never NULL."""
    noise = figure(slack + NOISE)
    equal = f"iif(typeof({left}) = 'text', {left} = {right}, abs({left} - {right}) <= {noise})"
    test = {
        "at_most": f"{left} <= {right} + {noise}",
        "at_least": f"{left} >= {right} - {noise}",
        "equal": equal,
        "unequal": f"NOT coalesce({equal}, 0)",
    }[relation]
    return f"coalesce({test}, 0)"


def measured(measure: str, amount: str) -> str:
    return f"the {MEASURES[measure]}" + f" `{amount}`" * (measure != "count")
