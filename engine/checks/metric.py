"""Predictions, rankings and masks, measured against the truth and held to thresholds."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from engine import formats
from engine.checks.array import aligned
from engine.errors import Invalid
from engine.grading.metrics import METRICS, Pairs
from engine.grading.records import described
from engine.grading.sql import rows_of
from engine.grading.work import Outcome, Settings, Work, listing, raw, reference_name
from engine.prompts import limits
from engine.shapes.arrays import Arrays
from engine.shapes.documents import Document
from engine.shapes.leaves import number
from engine.shapes.pictures import Picture
from engine.shapes.tables import Sheets, Table
from engine.shapes.trees import Tree
from engine.shapes.values import folded, quoted
from engine.specs.alter import with_rows
from engine.specs.brief import Brief, question
from engine.specs.settings import BaseCheck, FileName, Part, Proposal, Sample, ask
from engine.specs.source import VariantSource
from engine.specs.wording import code, figure

Name = Literal[
    "precision", "recall", "f1", "accuracy", "balanced_accuracy", "auc", "rmse", "mae", "mape",
    "correlation", "rank_correlation", "r2", "psnr", "ssim", "ndcg", "dice", "iou",
]  # fmt: skip
SHUFFLES = 20
RANK = re.compile(r"(?i)rank|position|^pos$")


class Threshold(Part):
    metric: Name = ask("Metric", labels={key: metric.title for key, metric in METRICS.items()})
    value: float = ask("Threshold", about="A share is written 0.8, and MAPE of 5% as 0.05.")

    def __str__(self) -> str:
        metric = METRICS[self.metric]
        return (
            f"{metric.title} must be at {'most' if metric.is_error else 'least'} "
            f"{figure(self.value)}"
        )


class MetricCheck(BaseCheck):
    heading = "A metric with a threshold"
    about = "Predictions, a ranking or a mask are measured against the truth, which stays hidden."
    shapes = (Sheets, Arrays, Picture, Tree, Document)
    rank = 10
    libraries = ("numpy",)
    compares = False
    has_parts = False

    kind: Literal["metric"] = "metric"
    thresholds: list[Threshold] = ask("All of these must be met", min_length=1)
    keys: list[str] = ask("Columns that identify a row", [], pick="column")
    column: str = ask(
        "The column or array that is predicted",
        "",
        "Leave it empty where the answer is a list of the rows that were found.",
        pick="column",
    )
    truth_file: FileName = ask(
        "The truth is in", "", "Left empty, it is your own file.", pick="reference"
    )
    truth_column: str = ask("The truth's column", "", "If it has another heading there.")
    positive: str = ask(
        "The label that counts as a find", "", "Left empty, all labels count the same."
    )
    group: str = ask("For a ranking: the column of queries", "", pick="column")
    top: int = ask("For a ranking: how many places count", 0, "0 is all of them.", ge=0)
    exponential: bool = ask("For a ranking: a grade g gains 2^g − 1, and not g", False)

    @model_validator(mode="after")
    def _is_all_or_nothing(self) -> Self:
        if self.scale:
            raise ValueError("A metric is met or missed, so it cannot have a scale.")
        return self

    @property
    def aids(self) -> list[str]:
        return [self.truth_file] * bool(self.truth_file)

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal | None:
        found = limits.thresholds(brief.about(name))
        if not found or (formats.shape_of(name) is Document and formats.suffix(name) != "txt"):
            return None
        with suppress(Invalid):  # A table of metrics is an answer like any other.
            headings = " ".join(rows_of(brief.variant.read(name), name).columns)
            if limits.METRIC.search(headings.replace("_", " ")):
                return None
        said = " ".join(brief.about(name))
        top = re.search(r"(?i)ndcg ?(?:@|at) ?(\d+)", said)
        settings: dict[str, Any] = {
            "file": name,
            "thresholds": [{"metric": metric, "value": value} for metric, value in found.items()],
            "top": int(top[1]) if top else 0,
            "exponential": bool(re.search(r"2 ?(?:\^|\*\*)", said)),
        }
        others = [other for other in brief.spare_references if formats.shape_of(other)]
        settings["truth_file"] = others[0] if len(others) == 1 else ""
        try:
            check = cls.model_validate(settings | _columns(brief, name, settings, said))
            list(check.notes(brief.variant))
        except Invalid as error:
            asked = (
                f"The task judges {name} by a metric. Where is the truth to measure it by? {error}"
            )
            return Proposal(questions=[question(asked, name)])
        return Proposal([check])

    def sentences(self) -> Iterator[str]:
        if self.keys:
            columns = code([*self.keys, *[self.column] * bool(self.column)])
            each = (
                "at most one row for each item"
                if self.group or not self.column
                else "one row for each case"
            )
            yield f"It has the columns {columns}, with {each}, in any order."
        positive = f", for the label `{self.positive}`" if self.positive else ""
        top = f", over the first {self.top} places" if self.top else ""
        yield f"Against the hidden truth{positive}{top}: {'; '.join(map(str, self.thresholds))}."

    def notes(self, variant: VariantSource) -> Iterator[str]:
        check, truth = self.compiled(), variant.read(self.truth_file or self.reference_file)
        pairs = _pairs(check, truth, variant.read(self.reference_file))
        yield f"Your own file: {_report(check, pairs)[1]}"
        for label, guess in self._no_skill(pairs, variant):
            is_met, report = _report(check, guess)
            if is_met:
                raise Invalid(
                    f"The check '{self.title or self.file}' can be met with no skill. With "
                    f"{label}: "
                    f"{report} Raise the threshold, or add a metric that this misses."
                )
            yield f"With no skill, {label}: {report}"

    def samples(self, variant: VariantSource) -> Iterator[Sample]:
        data = variant.read(name := self.reference_file)
        if formats.shape_of(name) is not Sheets or not self.keys:
            return
        table = rows_of(data, name)
        if self.column or not self.group:
            yield Sample("in another order", True, with_rows(data, name, table, table.rows[::-1]))
        if self.column and not self.group and (heading := table.column(self.column)):
            usual = Counter(row[heading] for row in table.rows).most_common(1)[0][0]
            constant = [row | {heading: usual} for row in table.rows]
            yield Sample("one value for every row", False, with_rows(data, name, table, constant))

    def _no_skill(self, pairs: Pairs, variant: VariantSource) -> Iterator[tuple[str, Pairs]]:
        truth = pairs.truth

        def constant(value: Any) -> Pairs:
            return pairs._replace(guess=np.full(truth.shape, value))

        if pairs.groups is not None:
            # Over many orders, so that no lucky one refuses a sound threshold.
            groups = np.concatenate([np.char.add(pairs.groups, f" {n}") for n in range(SHUFFLES)])
            guess = np.random.default_rng(0).random(len(groups))
            yield "a random order", Pairs(np.tile(truth, SHUFFLES), guess, groups=groups)
        elif truth.dtype == bool and self.keys and not self.column:
            wanted = {
                key[0]
                for key in _keyed(
                    rows_of(variant.read(self.reference_file), self.file), self.keys, self.file
                )
            }
            held = Brief("", variant).input_columns.values()
            extra = min((len(cells) - len(wanted) for cells in held if wanted <= cells), default=0)
            if extra:
                everything = np.concatenate([truth, np.zeros(extra, bool)])
                yield (
                    "everything in the input listed",
                    Pairs(everything, np.ones_like(everything), True),
                )
        elif truth.dtype.kind == "f" and not any(
            METRICS[t.metric].is_of_labels for t in self.thresholds
        ):
            yield "the mean for every row", constant(truth.mean())
            yield "the median for every row", constant(np.median(truth))
        else:
            for value, _ in Counter(truth.tolist()).most_common(3):
                yield f"“{value}” for every row", constant(value)


def _columns(brief: Brief, name: str, settings: dict[str, Any], said: str) -> dict[str, Any]:
    """Which columns are the keys and the prediction, here and in the truth."""
    data, shape = brief.variant.read(name), formats.shape_of(name)
    if shape is Arrays:
        return {"column": next(iter(formats.read(data, name).arrays))}
    if shape is Picture:
        return {}
    table, truth_name = rows_of(data, name), settings["truth_file"] or name
    truth = rows_of(brief.variant.read(truth_name), truth_name)
    metrics = [each["metric"] for each in settings["thresholds"]]
    if "ndcg" in metrics:
        order = [c for c in table.columns if RANK.search(c) or re.search("(?i)score", c)]
        keys = [c for c in table.columns if c not in order and truth.column(c)][:2]
        grades = [c for c in truth.columns if c not in keys and not RANK.search(c)]
        if not grades or truth_name == name:
            raise Invalid("Add a reference file with each item's grade of relevance.")
        return {
            "keys": keys,
            "column": next(iter(order), ""),
            "group": keys[0] * (len(keys) > 1),
            "truth_column": grades[-1],
        }
    keys = [column["name"] for column in described(table) if column.get("key")] or table.columns[:1]
    rest = [column for column in table.columns if column not in keys]
    if not rest:
        return {"keys": keys}
    if len(rest := [column for column in rest if brief.prompt.names(column)] or rest) > 1:
        raise Invalid(f"Say which of {', '.join(rest)} is measured.")
    actual = truth.column(rest[0]) or [c for c in truth.columns if c not in keys][-1]
    labels = Counter(folded(row[actual]) for row in truth.rows)
    positive = ""
    if "auc" in metrics and len(labels) != 2:
        raise Invalid("Add a reference file with the true label of each row.")
    if len(labels) == 2 and not re.search(r"(?i)macro", said):
        usual = [label for label in labels if label in ("1", "true", "yes", "y")]
        positive = usual[0] if usual else labels.most_common()[-1][0]
    elif {"precision", "recall", "f1"} & set(metrics) and not re.search(
        r"(?i)macro|unweighted", said
    ):
        raise Invalid("Say which label counts as a find, or that all count the same.")
    return {
        "keys": keys,
        "column": rest[0],
        "truth_column": actual * (actual != rest[0]),
        "positive": positive,
    }


async def grade(check: Settings, work: Work) -> Outcome:
    def read_truth(data: bytes, name: str) -> bytes:
        _pairs(check, data, None)
        return data

    truth = await work.expected(check.get("truth_file") or reference_name(check), read_truth)
    is_met, report = _report(check, _pairs(check, truth, await work.submitted(check["file"], raw)))
    return Outcome(float(is_met), report)


def _report(check: Settings, pairs: Pairs) -> tuple[bool, str]:
    pairs = pairs._replace(top=check.get("top", 0), exponential=check.get("exponential", False))
    is_met, parts = True, []
    for threshold in check["thresholds"]:
        metric, bound = METRICS[threshold["metric"]], threshold["value"]
        with np.errstate(all="ignore"):
            value = round(float(metric.measure(pairs)), 12)
        is_met &= value <= bound if metric.is_error else value >= bound
        parts.append(
            f"{metric.title} is {value:.4g} ({'at most' if metric.is_error else 'at least'} "
            f"{bound:g})"
        )
    return is_met, f"{'; '.join(parts)}."


def _pairs(check: Settings, truth: bytes, output: bytes | None) -> Pairs:
    """With no output, the truth is paired with itself, to see that it can be read."""
    name, truth_name = check["file"], check.get("truth_file") or reference_name(check)
    if formats.shape_of(truth_name) not in (Arrays, Picture):
        return _table_pairs(check, rows_of(truth, truth_name), output)
    want = _arrays(truth, truth_name)
    if (key := check.get("column", "")) not in want.arrays:
        raise Invalid(f"{truth_name} has no array '{key}'.")
    try:
        got = aligned(key, want if output is None else _arrays(output, name), want)
    except Invalid as error:
        raise Invalid(f"{name}: {error}.") from None
    wanted, got = want.arrays[key].ravel().astype(float), got.ravel().astype(float)
    known = np.isfinite(wanted)
    if not np.isfinite(got[known]).all():
        raise Invalid(f"{name} has values that are not finite numbers.")
    is_mask = len(np.unique(wanted[known])) <= 2
    if is_mask and all(METRICS[each["metric"]].is_of_labels for each in check["thresholds"]):
        return Pairs(wanted[known] > 0, got[known] > 0, True)
    return Pairs(wanted[known], got[known], background=0.0, shape=want.arrays[key].shape)


def _arrays(data: bytes, name: str) -> Arrays:
    if formats.shape_of(name) is Picture:
        grey = np.asarray(formats.read_as(Picture, data, name).seen().convert("L"))
        return Arrays({"": grey > grey.max() / 2 if len(np.unique(grey)) <= 2 else grey})
    return formats.read_as(Arrays, data, name)


def _table_pairs(check: Settings, table: Table, output: bytes | None) -> Pairs:
    name, keys, column = check["file"], check.get("keys", []), check.get("column", "")
    is_ranking = any(each["metric"] == "ndcg" for each in check["thresholds"])
    actual = check.get("truth_column") or column
    truth = _keyed(table, keys, "the truth", actual)
    answer = table if output is None else rows_of(output, name, (*keys, column))
    guess = truth if output is None else _keyed(answer, keys, name, column)
    items = list({**truth, **guess})
    if is_ranking:
        sign = -1 if RANK.search(column) else 1
        places = dict(
            zip(
                guess,
                sign * _numbers(guess, answer, name) if column else -np.arange(len(guess)),
                strict=True,
            )
        )
        grades = dict(zip(truth, _numbers(truth, table, "the truth"), strict=True))
        groups = [item[keys.index(check["group"])] if check.get("group") else "" for item in items]
        return Pairs(
            np.array([grades.get(item, 0.0) for item in items]),
            np.array([places.get(item, np.nan) for item in items], dtype=float),
            groups=np.array(groups),
        )
    if not column:
        true, listed = (np.array([item in side for item in items], bool) for side in (truth, guess))
        return Pairs(true, listed, True)
    faults = [
        f"{name} has no row for {quoted(', '.join(item))}" for item in truth if item not in guess
    ]
    faults += [
        f"{quoted(', '.join(item))} should not be in {name}" for item in guess if item not in truth
    ]
    if faults:
        raise Invalid(listing(faults))
    guess = {item: guess[item] for item in truth}
    kinds = [METRICS[each["metric"]] for each in check["thresholds"]]
    labels = np.array(list(map(_label, truth.values())))
    positive = _label(check["positive"]) if check.get("positive") else None
    if all(metric.is_of_labels for metric in kinds):
        return Pairs(labels, np.array(list(map(_label, guess.values()))), positive)
    wanted = (labels == positive) * 1.0 if positive else _numbers(truth, table, "the truth")
    return Pairs(wanted, wanted if output is None else _numbers(guess, answer, name), 1.0)


def _keyed(
    table: Table, keys: list[str], name: str, column: str = ""
) -> dict[tuple[str, ...], str]:
    """Each row's cell of the column, by its keys, or by its place where there are none."""
    headings = [table.column(wanted) for wanted in [*keys, *[column] * bool(column)]]
    if None in headings:
        raise Invalid(f"{name} must have the columns {', '.join([*keys, column]).strip(', ')}.")
    notation = table.notation(map(str, headings))
    found: dict[tuple[str, ...], str] = {}
    for place, (at, row) in enumerate(table.numbered(), start=1):
        cells = [row[str(heading)] for heading in headings]
        for index, cell in enumerate(cells[: len(keys)]):
            cells[index] = _label(cell)
            if not cell.isdigit() and cell[:1].isdigit():
                with suppress(Invalid):
                    cells[index] = notation.date(cell).isoformat(" ").removesuffix(" 00:00:00")
        if (key := tuple(cells[: len(keys)]) or (f"row {place}",)) in found:
            raise Invalid(f"{name}, row {at}: {quoted(', '.join(key))} is there twice.")
        found[key] = cells[-1]
    return found


def _label(text: str) -> str:
    value = number(text) if text[-1:].isdigit() else None
    return folded(text) if value is None else f"{value.normalize():f}"


def _numbers(cells: dict[tuple[str, ...], str], table: Table, name: str) -> Any:
    notation, values = table.notation(table.columns), []
    for key, text in cells.items():
        try:
            values.append(float(notation.number(text)))
        except Invalid as error:
            raise Invalid(f"{name}, the row for {quoted(', '.join(key))}: {error}.") from None
    return np.array(values)
