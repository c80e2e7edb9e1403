"""GeoJSON: a collection, one feature, or a bare geometry."""

import json
import re

from engine.formats import json as plain
from engine.shapes.editable import Editable, Named
from engine.shapes.geometry import WGS84, Features

NAME = "GeoJSON"
SUFFIXES = ("geojson",)
SHAPE = Features
LIBRARIES = ("shapely",)


def read(data: bytes, name: str) -> Features:
    from shapely.geometry import shape

    top = plain.read(data, name).plain()
    if top["type"] == "FeatureCollection":
        features = top["features"]
    else:
        features = [top if top["type"] == "Feature" else {"geometry": top}]
    code = re.search(r"EPSG:+(\d+)", str(top.get("crs")))
    return Features(
        [shape(each["geometry"]) if each.get("geometry") else None for each in features],
        [dict(each.get("properties") or {}) for each in features],
        f"EPSG:{code[1]}" if code else WGS84,
    )


def write(shape: Features, like: bytes) -> bytes:
    features = [
        {"type": "Feature", "properties": held, "geometry": geometry and geometry.__geo_interface__}
        for geometry, held in zip(shape.geometries, shape.properties, strict=True)
    ]
    crs = {} if shape.crs == WGS84 else {"crs": {"type": "name", "properties": {"name": shape.crs}}}
    return json.dumps({"type": "FeatureCollection", **crs, "features": features}).encode() + b"\n"


def editable(data: bytes, named: Named) -> list[Editable]:
    return plain.editable(data, named)
