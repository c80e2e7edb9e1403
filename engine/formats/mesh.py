"""Surfaces and point clouds: STL, OBJ and PLY."""

import io
from typing import Any

from engine.shapes.geometry import Mesh

NAME = "an STL, OBJ or PLY file"
SUFFIXES = ("stl", "obj", "ply")
SHAPE = Mesh
LIBRARIES = ("numpy", "scipy", "trimesh")
MAX_BYTES = 200 * 2**20


def read(data: bytes, name: str) -> Mesh:
    import numpy as np
    import trimesh

    kind, count = _kind(data), int.from_bytes(data[80:84], "little")
    if kind == "stl" and count:
        # Some programs pad a binary file. In a text file, the count is far beyond its end.
        data = data[: 84 + 50 * count]
    with np.errstate(all="ignore"):
        scene = trimesh.load_scene(io.BytesIO(data), kind, process=False, skip_materials=True)
    parts: list[Any] = list(scene.geometry.values())
    surfaces = [part.triangles for part in parts if len(getattr(part, "faces", ()))]
    triangles = np.concatenate([np.empty((0, 3, 3)), *surfaces])
    clouds = np.concatenate([np.empty((0, 3)), *(part.vertices for part in parts)])
    return Mesh(triangles.reshape(-1, 3) if surfaces else clouds, triangles).checked()


def write(shape: Mesh, like: bytes) -> bytes:
    import trimesh

    whole = surface(shape) if len(shape.triangles) else trimesh.PointCloud(shape.points)
    data: Any = whole.export(file_type=_kind(like))
    return data.encode() if isinstance(data, str) else data


def surface(shape: Mesh) -> Any:
    import trimesh

    return trimesh.Trimesh(**trimesh.triangles.to_kwargs(shape.triangles), process=False)


def _kind(data: bytes) -> str:
    """trimesh must be told the kind, and the file that `write` imitates comes with no name."""
    is_stl = b"\0" in data[:200] or data.lstrip()[:5].lower() == b"solid"
    return "ply" if data.startswith(b"ply") else "stl" if is_stl else "obj"
