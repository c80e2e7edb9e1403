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

    with np.errstate(all="ignore"):
        scene = trimesh.load_scene(
            io.BytesIO(data), _kind(data), process=False, skip_materials=True
        )
    parts: list[Any] = list(scene.geometry.values())
    surfaces = [part.triangles for part in parts if len(getattr(part, "faces", ()))]
    triangles = np.concatenate([np.empty((0, 3, 3)), *surfaces])
    clouds = np.concatenate([np.empty((0, 3)), *(part.vertices for part in parts)])
    return Mesh(triangles.reshape(-1, 3) if surfaces else clouds, triangles).checked()


def write(shape: Mesh, like: bytes) -> bytes:
    import numpy as np
    import trimesh

    faces = np.arange(3 * len(shape.triangles)).reshape(-1, 3)
    surface = trimesh.Trimesh(shape.triangles.reshape(-1, 3), faces, process=False)
    data: Any = (surface if len(faces) else trimesh.PointCloud(shape.points)).export(
        file_type=_kind(like)
    )
    return data.encode() if isinstance(data, str) else data


def _kind(data: bytes) -> str:
    is_stl = b"\0" in data[:200] or data.lstrip()[:5].lower() == b"solid"
    return "ply" if data.startswith(b"ply") else "stl" if is_stl else "obj"
