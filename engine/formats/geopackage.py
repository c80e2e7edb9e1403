"""The features of a GeoPackage: an SQLite database whose geometries are WKB behind a header."""

import sqlite3
import struct
from typing import Any

from engine.formats.sqlite import connect, quote
from engine.shapes.geometry import Features

NAME = "a GeoPackage"
SUFFIXES = ("gpkg",)
SHAPE = Features
LIBRARIES = ("shapely",)
MAX_BYTES = 200 * 2**20
ENVELOPE_BYTES = (0, 32, 48, 48, 64)
LAYERS = """
    SELECT table_name, column_name, srs_id, upper(organization) || ':' || organization_coordsys_id
    FROM gpkg_geometry_columns JOIN gpkg_spatial_ref_sys USING (srs_id) ORDER BY table_name
"""


def recognises(data: bytes) -> bool:
    return data.startswith(b"SQLite format 3\0") and data[68:70] == b"GP"


def read(data: bytes, name: str) -> Features:
    """Where there are several layers, `layer` is a property."""
    import shapely

    geometries, properties = [], []
    with connect(data) as database:
        layers = database.execute(LAYERS).fetchall()
        for table, column, _, _ in layers:
            for row in database.execute(f"SELECT * FROM {quote(table)}"):
                held = dict(row)
                blob = held.pop(column)
                start = 8 + ENVELOPE_BYTES[blob[3] >> 1 & 7] if blob else 0
                geometries.append(shapely.from_wkb(blob[start:]) if blob else None)
                held.pop("fid", None)
                properties.append(held | ({"layer": table} if len(layers) > 1 else {}))
    return Features(geometries, properties, layers[0][3])


def write(shape: Features, like: bytes) -> bytes:
    with connect(like) as database:
        # The spatial index's triggers call functions that only GIS programs have.
        triggers = database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        for (trigger,) in triggers.fetchall():
            database.execute(f"DROP TRIGGER {quote(trigger)}")
        layers = database.execute(LAYERS).fetchall()
        for table, column, system, _ in layers:
            database.execute(f"DELETE FROM {quote(table)}")
            for geometry, held in zip(shape.geometries, shape.properties, strict=True):
                row = dict(held)
                if len(layers) == 1 or row.pop("layer") == table:
                    blob = geometry and struct.pack("<2sBBi", b"GP", 0, 1, system) + geometry.wkb
                    _insert(database, table, row | {column: blob})
        database.commit()
        return database.serialize()


def _insert(database: sqlite3.Connection, table: str, row: dict[str, Any]) -> None:
    columns, marks = ",".join(map(quote, row)), ",".join("?" * len(row))
    database.execute(f"INSERT INTO {quote(table)} ({columns}) VALUES ({marks})", list(row.values()))
