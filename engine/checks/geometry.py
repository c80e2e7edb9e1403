"""The features of a map layer, compared by where they lie and by their properties."""

import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Literal

from engine.errors import Invalid
from engine.formats import read_as, write
from engine.grading import records as rows
from engine.grading.work import Outcome, Settings, Work, reference_name, tally
from engine.prompts import asks, precision
from engine.shapes.geometry import METRES_IN_A_DEGREE, Features
from engine.specs.brief import Brief, question
from engine.specs.columns import Column, propose_columns
from engine.specs.settings import BaseCheck, Proposal, Sample, ask
from engine.specs.source import VariantSource
from engine.specs.tolerances import Numbers
from engine.specs.wording import figure


class GeometryCheck(BaseCheck):
    heading = "Features on a map"
    about = "Each feature lies within a distance of yours, and has the same properties."
    shapes = (Features,)
    libraries = ("numpy", "shapely")

    kind: Literal["geometry"] = "geometry"
    max_distance: float = ask(
        "Distance allowed",
        about="In metres for longitude and latitude, and otherwise in the layer's own unit.",
        gt=0,
    )
    columns: list[Column] = ask("Properties", [], "With no key, features are matched by place.")

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal:
        import shapely

        layer, proposal = read_layer(brief.variant.read(name), name), Proposal()
        table = layer.table()
        columns = propose_columns(brief, name, table, proposal) if table.columns else []
        columns = [column for column in columns if brief.is_given(column.name) or not brief.text]
        if any(brief.prompt.names(column.name) for column in columns) and not brief.says(
            asks.UNCHANGED, name
        ):
            columns = [column for column in columns if brief.prompt.names(column.name)]
        corners = [Decimal(str(v)) for v in shapely.get_coordinates(layer.geometries)[:500].ravel()]
        unit = METRES_IN_A_DEGREE if layer.in_degrees else 1
        sentences = (text for text in brief.about(name) if not precision.is_condition(text))
        distance = next(filter(None, map(precision.metres, sentences)), 0)
        field = Numbers(brief, name, "coordinates", corners, table.columns)
        if not distance and (said := field.stated() or field.by_rounding()):
            distance = float(f"{said.absolute * unit * math.sqrt(2):.2g}")
        elif not distance and corners and field.is_copied:
            # Six decimals of a degree, or a tenth of a metre, is how layers are usually saved.
            distance = 0.1
        if not distance:
            asked = (
                f"How far may a boundary or point in {name} lie from yours? 1 metre is only a "
                "guess."
            )
            proposal.questions.append(question(asked, name))
        proposal.checks.append(cls(file=name, max_distance=distance or 1, columns=columns))
        return proposal

    def sentences(self) -> Iterator[str]:
        yield (
            f"Each feature must lie within {figure(self.max_distance)} of the right place all "
            "along "
            "its outline, in metres if the layer is in degrees. Missing and extra ones count as "
            "wrong."
        )
        yield "The order of the features, and where and which way round a ring runs, do not matter."
        yield from (column.sentence() for column in self.columns)

    def samples(self, variant: VariantSource) -> Iterator[Sample]:
        from shapely.affinity import translate

        data = variant.read(name := self.reference_file)
        layer = read_layer(data, name)
        shapes, held = list(layer.geometries), list(layer.properties)

        def sample(label: str, is_right: bool, **changes: Any) -> Sample:
            return Sample(label, is_right, write(layer._replace(**changes), name, data))

        yield sample("in another order", True, geometries=shapes[::-1], properties=held[::-1])
        if not shapes or not shapes[0] or self.scale:
            return
        yield sample("a feature left out", False, geometries=shapes[1:], properties=held[1:])
        step = self.max_distance / (METRES_IN_A_DEGREE if layer.in_degrees else 1)
        for label, factor in {"within": 0.8, "past": 1.5}.items():
            moved = [translate(shapes[0], yoff=step * factor), *shapes[1:]]
            yield sample(f"a feature moved {label} the distance", factor < 1, geometries=moved)
        first = layer.table().rows[0]
        for column in self.columns:
            for label, is_right, cell in column.altered(first.get(column.name, "")):
                yield sample(label, is_right, properties=[held[0] | {column.name: cell}, *held[1:]])


async def grade(check: Settings, work: Work) -> Outcome:
    import shapely

    check = {"columns": [], **check}

    def read(data: bytes, name: str) -> tuple[Features, list[rows.Record]]:
        layer = read_layer(data, name)
        return layer, rows.records_of(
            layer.table(), name, check | {"standard": not layer.geometries}
        )

    want, wanted = await work.expected(reference_name(check), read)
    got, found = await work.submitted(check["file"], read)
    if got.crs != want.crs and got.crs != "EPSG:4326":  # GeoJSON need not name its system.
        raise Invalid(f"{check['file']} is in {got.crs}, but should be in {want.crs}.")
    keyed = any(column.get("key") for column in check["columns"])
    by_key = {record.key: index for index, record in enumerate(found)}
    nearby = shapely.STRtree(got.geometries)
    reach = check["max_distance"] / (METRES_IN_A_DEGREE / 100 if want.in_degrees else 1)
    faults: list[str] = []
    taken: set[int] = set()
    for geometry, record in zip(want.geometries, wanted, strict=True):
        if keyed:
            candidates = [by_key[record.key]] if record.key in by_key else []
        else:
            candidates = nearby.query(geometry, "dwithin", reach).tolist() if geometry else []
        verdicts = [
            (_faults(check, want, geometry, record, got.geometries[at], found[at]), at)
            for at in candidates
            if at not in taken
        ]
        keys = [record.texts[column["name"]] for column in check["columns"] if column.get("key")]
        label = ", ".join(keys) or f"the reference's feature {record.number}"
        wrong, at = min(verdicts, key=lambda verdict: len(verdict[0]), default=(["is missing"], -1))
        taken.add(at)
        faults += [f"{label}: {', '.join(wrong)}"] * bool(wrong)
    right, extra = len(wanted) - len(faults), [r for at, r in enumerate(found) if at not in taken]
    faults += [f"feature {record.number} should not be there" for record in extra]
    return tally(check, right, len(wanted) + len(extra), "features", faults)


def read_layer(data: bytes, name: str) -> Features:
    return read_as(Features, data, name)


def _faults(
    check: Settings,
    layer: Features,
    wanted: Any,
    record: rows.Record,
    geometry: Any,
    found: rows.Record,
) -> list[str]:
    import shapely

    faults = [fault for column in check["columns"] if (fault := rows.fault(column, found, record))]
    if (
        not wanted
        or not geometry
        or shapely.get_dimensions(wanted) != shapely.get_dimensions(geometry)
    ):
        return faults + ["it has another kind of geometry"] * bool(wanted or geometry)
    if layer.in_degrees:
        scale = [METRES_IN_A_DEGREE * math.cos(math.radians(wanted.centroid.y)), METRES_IN_A_DEGREE]
        wanted, geometry = shapely.transform([wanted, geometry], lambda points: points * scale)
    distance = shapely.hausdorff_distance(wanted, geometry)
    if not distance <= check["max_distance"] * (1 + 1e-9):
        faults.append(f"it lies {distance:.3g}{' m' * layer.in_degrees} from where it should")
    return faults
