"""Things with a place or a form: features on a map, and surfaces in space."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from engine.errors import Invalid
from engine.shapes import Passage
from engine.shapes.tables import Sheets, Table

MAX_COORDINATE = 1e15
METRES_IN_A_DEGREE = 111_320
WGS84 = "EPSG:4326"


class Features(NamedTuple):
    """For each feature, its Shapely geometry (or None) and its properties."""

    geometries: Sequence[Any]
    properties: Sequence[dict[str, Any]]
    crs: str = WGS84

    @property
    def in_degrees(self) -> bool:
        """EPSG numbers its systems of longitude and latitude from 4000 to 4999."""
        if not (self.crs.startswith("EPSG:4") and len(self.crs) == len(WGS84)):
            return False
        return all(max(map(abs, g.bounds)) <= 360 for g in self.geometries if g and not g.is_empty)

    def table(self) -> Table:
        """The properties, a row for each feature."""
        names = list(dict.fromkeys(name for held in self.properties for name in held))
        rows: list[Any] = [names, *([held.get(name) for name in names] for held in self.properties)]
        records = Sheets.of({"": rows}).records()
        return Table(names, records, list(range(1, len(records) + 1)), 0)

    def passages(self) -> Iterator[Passage]:
        table = self.table()
        lines = (
            "\t".join([*row.values(), geometry.wkt if geometry else ""])
            for row, geometry in zip(table.rows, self.geometries, strict=True)
        )
        yield Passage("\n".join(["\t".join([*table.columns, "geometry"]), *lines]))


class Mesh(NamedTuple):
    """Points (n, 3), and triangles (m, 3, 3) of which a point cloud has none."""

    points: Any
    triangles: Any

    def checked(self) -> "Mesh":
        if not len(self.points):
            raise Invalid("It holds no points.")
        if not (abs(self.points) < MAX_COORDINATE).all():
            raise Invalid("It has a coordinate that is not a finite number.")
        return self

    def passages(self) -> Iterator[Passage]:
        yield Passage(f"{len(self.points):,} points, {len(self.triangles):,} triangles")
