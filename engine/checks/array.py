"""Arrays of numbers, compared value by value: NPY, NPZ, HDF5, NetCDF, NIfTI and bare columns."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Literal

import numpy as np

from engine.errors import Invalid
from engine.formats import columns, guarded, read_as, shape_of, suffix, unpacked, write
from engine.grading.work import Outcome, Settings, Work, reference_name, tally
from engine.shapes.arrays import Arrays
from engine.shapes.documents import Document
from engine.specs.brief import Brief, question
from engine.specs.settings import BaseCheck, Part, Proposal, Sample, Tolerance, ask
from engine.specs.source import VariantSource
from engine.specs.tolerances import Numbers

# Single precision keeps about seven digits, and a right answer may be saved in it.
SINGLE = 2.0**-22
SAMPLED = 500


class Named(Part):
    name: str = ask(
        "Array", "", "Empty for a file's only one. depth@units is an attribute.", pick="column"
    )
    tolerance: Tolerance = Tolerance()


class ArrayCheck(BaseCheck):
    heading = "Arrays of numbers"
    about = "Each array has the same shape as yours, and values that may be a little off."
    shapes = (Arrays, Document)
    libraries = ("numpy",)

    kind: Literal["array"] = "array"
    arrays: list[Named] = ask("Arrays", min_length=1)

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal | None:
        try:
            shape = read_arrays(brief.variant.read(name), name)
        except Invalid:
            if shape_of(name) is Arrays:
                raise
            return None
        held = shape.arrays
        is_list = len(held) == 1 and suffix(name) in ("txt", "lst")
        if shape_of(name) is not Arrays and (is_list or len(held["column 1"]) < 2):
            return None
        words = {key: key.replace("@", "/").rpartition("/")[2] for key in held}
        asked = [key for key in held if key in ("", "affine") or brief.prompt.names(words[key])]
        # An attribute counts where the prompt gives its value too, or where that is a number.
        asked = [
            key
            for key in asked
            if "@" not in key or held[key].dtype.kind != "U" or brief.prompt.names(str(held[key]))
        ]
        axes = {axis for key in asked for axis in shape.axes.get(key, ())}
        asked += [key for key in held if key in axes and key not in asked]
        if all("@" in key for key in asked):
            asked += [key for key in held if "@" not in key]
        proposal, arrays = Proposal(), []
        for key in asked:
            tolerance = Tolerance(absolute=0.001 * (key == "affine"))
            if held[key].dtype.kind in "iuf" and key != "affine":
                values = held[key].ravel()[:: held[key].size // SAMPLED + 1]
                numbers = [Decimal(str(value)) for value in values]
                field = Numbers(brief, name, words[key], numbers, [words[each] for each in asked])
                tolerance = field.tolerance()
            if tolerance.rounded:
                # With nothing said, a right answer may be rounded, or in single precision.
                tolerance = Tolerance(absolute=tolerance.absolute, relative=1e-6)
                asked_of = f"`{key}` in {name}" if key else name
                proposal.questions.append(
                    question(f"How close must {asked_of} be? The task does not say.", name)
                )
            arrays.append(Named(name=key, tolerance=tolerance))
        proposal.checks.append(cls(file=name, arrays=arrays))
        return proposal

    def sentences(self) -> Iterator[str]:
        yield "Each of these has the shape that the task calls for. Others are ignored."
        for array in self.arrays:
            yield f"{f'`{array.name}`' if array.name else 'Its values'}: {array.tolerance}."
        yield "The type in which numbers are stored does not matter. NaN matches only NaN."

    def samples(self, variant: VariantSource) -> Iterator[Sample]:
        data = variant.read(name := self.reference_file)
        shape = read_arrays(data, name)
        for array in self.arrays[:12]:
            held = shape.arrays[array.name]
            if (
                held.dtype.kind not in "biuf"
                or array.name == "affine"
                or not np.isfinite(held).any()
            ):
                continue
            at = np.flatnonzero(np.isfinite(held))[-1]
            value = float(held.flat[at])
            allowed = array.tolerance.around(value)
            steps = {
                "past": max(allowed * 1.2, abs(value) * 1e-5) if allowed else 1,
                "within": allowed * 0.8,
            }
            for label, step in steps.items():
                if step:
                    changed = held.astype(float)
                    changed.flat[at] += step
                    content = write(
                        shape._replace(arrays={**shape.arrays, array.name: changed}),
                        name,
                        data,
                        "columns",
                    )
                    yield Sample(
                        f"{array.name or 'a value'} {label} its tolerance",
                        label == "within",
                        content,
                    )


async def grade(check: Settings, work: Work) -> Outcome:
    def read_reference(data: bytes, name: str) -> Arrays:
        shape = read_arrays(data, name)
        for array in check["arrays"]:
            if array.get("name", "") not in shape.arrays:
                raise Invalid(f"{name} has no array '{array.get('name', '')}'.")
        return shape

    want = await work.expected(reference_name(check), read_reference)
    got = await work.submitted(check["file"], read_arrays)
    faults = [fault for array in check["arrays"] if (fault := _fault(array, got, want))]
    return tally(check, len(check["arrays"]) - len(faults), len(check["arrays"]), "arrays", faults)


def read_arrays(data: bytes, name: str) -> Arrays:
    if shape_of(name) is Arrays:
        return read_as(Arrays, data, name)
    return guarded(columns, columns.read, unpacked(data, name), name)


def aligned(name: str, got: Arrays, want: Arrays) -> Any:
    """The output's array with its axes in the reference's order, or Invalid."""
    label = f"`{name}`" if name else "the array"
    if name not in got.arrays:
        raise Invalid(f"{label} is missing")
    array, wanted = got.arrays[name], want.arrays[name]
    ours, theirs = want.axes.get(name, ()), got.axes.get(name, ())
    if ours and sorted(ours) == sorted(set(theirs)):
        array = array.transpose([theirs.index(axis) for axis in ours])
    if array.shape != wanted.shape and not array.size == wanted.size == 1:
        raise Invalid(f"{label} has the shape {array.shape}, but should have {wanted.shape}")
    if (array.dtype.kind in "biufc") != (wanted.dtype.kind in "biufc"):
        raise Invalid(f"{label} should hold {'text' if wanted.dtype.kind == 'U' else 'numbers'}")
    return array.reshape(wanted.shape)


def _fault(settings: Settings, got: Arrays, want: Arrays) -> str:
    name, tolerance = settings.get("name", ""), settings.get("tolerance", {})
    try:
        array, wanted = aligned(name, got, want), want.arrays[name]
    except Invalid as error:
        return str(error)
    wrong = array != wanted
    if wanted.dtype.kind in "biufc":
        is_single = np.float32 in (array.dtype, wanted.dtype)
        array, wanted = array + 0.0, wanted + 0.0
        with np.errstate(all="ignore"):
            allowed = np.maximum(
                tolerance.get("absolute", 0), tolerance.get("relative", 0) * abs(wanted)
            )
            allowed = allowed + abs(wanted) * (SINGLE if is_single else 1e-14)
            is_close = np.isfinite(wanted) & (abs(array - wanted) <= allowed)
        wrong &= ~(is_close | (np.isnan(array) & np.isnan(wanted)))
    if not wrong.any():
        return ""
    at = tuple(map(int, np.argwhere(wrong)[0]))
    return (
        f"{int(wrong.sum()):,} of {wrong.size:,} values of {f'`{name}`' if name else 'the array'} "
        "are "
        f"wrong: at {list(at)} it has {array[at]}, but should have {wanted[at]}"
    )
