"""How far a surface or point cloud lies from the reference, measured both ways."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from engine.formats import read_as, write
from engine.formats.mesh import surface
from engine.grading.work import Outcome, Settings, Work, reference_name
from engine.shapes.geometry import Mesh
from engine.specs import tolerances
from engine.specs.brief import Brief, question
from engine.specs.settings import BaseCheck, Proposal, Sample, ask
from engine.specs.source import VariantSource
from engine.specs.wording import figure

PROBES = 2000
LANDMARKS = 12_000
CANDIDATES = 8
# How many point-to-triangle distances may be spent on making the largest estimates exact.
EXACT_BUDGET = 3_000_000


class ShapeCheck(BaseCheck):
    heading = "A close shape"
    about = "A surface or point cloud (STL, OBJ or PLY) lies within a distance of yours."
    shapes = (Mesh,)
    libraries = ("numpy", "scipy", "trimesh")
    has_parts = False
    perfect = 0
    scale_unit = ("distance", False)

    kind: Literal["shape"] = "shape"
    max_distance: float = ask("Distance allowed, in the file's units", gt=0)
    distance: Literal["largest", "mean"] = ask(
        "Measured", "largest", labels={"largest": "At the worst point", "mean": "On average"}
    )

    @model_validator(mode="after")
    def _is_a_shape(self) -> Self:
        self.require_shape(Mesh)
        return self

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal:
        diagonal = np.linalg.norm(np.ptp(read_shape(brief.variant.read(name), name).points, axis=0))
        if (stated := tolerances.stated(brief, name)) and stated.absolute:
            return Proposal([cls(file=name, max_distance=stated.absolute)])
        guess = float(f"{diagonal / 200:.1g}") or 0.001
        asked = f"How far may the shape in {name} lie from yours? {figure(guess)} is only a guess."
        return Proposal([cls(file=name, max_distance=guess)], [question(asked, name)])

    def sentences(self) -> Iterator[str]:
        yield (
            f"The {self.distance} distance between it and the expert's, measured both ways, must "
            f"be at most {figure(self.max_distance)} in the task's units."
        )
        yield "It is not moved, turned or scaled to fit. How a surface is meshed does not matter."

    def samples(self, variant: VariantSource) -> Iterator[Sample]:
        data = variant.read(name := self.reference_file)
        mesh = read_shape(data, name)
        steps = {"moved within the distance": 0.8, "moved past the distance": 1.3}
        for label, factor in list(steps.items())[
            : 1 + (self.distance == "largest" and not self.scale)
        ]:
            step = np.array([self.max_distance * factor, 0, 0])
            moved = Mesh(mesh.points + step, mesh.triangles + step)
            yield Sample(label, factor < 1, write(moved, name, data))


async def grade(check: Settings, work: Work) -> Outcome:
    want = await work.expected(reference_name(check), read_shape)
    got = await work.submitted(check["file"], read_shape)
    allowed, worst = check["max_distance"], check["distance"] == "largest"
    # One way alone would pass a part of the shape, or the shape inside a lot of other things.
    distance = max(_distance(a, b, allowed, worst) for a, b in ((got, want), (want, got)))
    passed = distance <= allowed
    message = (
        f"Its {check['distance']} distance from the reference is {round(distance, 9):.4g}, "
        f"and {allowed:g} is allowed."
    )
    return Outcome(float(passed), message, measure=0.0 if passed else distance)


def read_shape(data: bytes, name: str) -> Mesh:
    return read_as(Mesh, data, name)


def _distance(source: Mesh, target: Mesh, allowed: float, worst: bool) -> float:
    from scipy.spatial import KDTree

    # A shape's probes are among its own landmarks, so that it is at no distance from itself.
    points = _sample(source)[0][:PROBES] if len(source.triangles) else source.points
    if worst and len(source.triangles):
        points = np.concatenate([points, np.unique(source.points, axis=0)])
    if len(target.triangles):
        distances = _to_surface(points, target, allowed)
    else:
        distances = KDTree(np.unique(target.points, axis=0)).query(points)[0]
    return float(distances.max() if worst else distances.mean())


def _to_surface(points: np.ndarray, target: Mesh, allowed: float) -> np.ndarray:
    """Distances to the triangles themselves, so that another mesh of one surface is at 0."""
    # trimesh.proximity tries every triangle for a far point: gigabytes, if the units are wrong.
    from scipy.spatial import KDTree

    triangles = target.triangles
    landmarks, owners = _sample(target)
    corners, firsts = np.unique(target.points, axis=0, return_index=True)
    landmarks = np.concatenate([landmarks, triangles.mean(axis=1), corners])
    owners = np.concatenate([owners, np.arange(len(triangles)), firsts // 3])
    nearest = KDTree(landmarks).query(points, k=CANDIDATES)[1]
    candidates = owners[nearest]
    distances = np.min([_to_triangles(points, triangles[c]) for c in candidates.T], axis=0)
    # The true nearest triangle may be a sliver with no landmark close by.
    largest = allowed / 10
    for index in np.argsort(-distances)[: EXACT_BUDGET // max(len(triangles), 10_000)]:
        if distances[index] <= largest:
            break
        distances[index] = _to_triangles(points[index], triangles).min()
        largest = max(largest, distances[index])
    return distances


def _sample(shape: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """Points spread evenly over the surface, the same each time, and the triangle of each."""
    from trimesh.sample import sample_surface

    return sample_surface(surface(shape), LANDMARKS, seed=0)


def _to_triangles(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """The distance from each point, or from one, to each triangle."""
    from trimesh.triangles import closest_point

    points = np.broadcast_to(points, (len(triangles), 3))
    return np.linalg.norm(closest_point(triangles, points) - points, axis=1)
