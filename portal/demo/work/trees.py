"""A geometry: the ground that is kept clear around protected trees."""

import json
import math
from random import Random

from portal.demo.work import table

Tree = tuple[str, float, float, int, str]
METRES_IN_A_DEGREE = 111_320
CORNERS = 48


def files() -> dict[str, bytes]:
    random = Random(3)
    trees: list[Tree] = [
        (
            f"T{number:02}",
            round(random.uniform(-1.503, -1.497), 6),
            round(random.uniform(52.398, 52.402), 6),
            10 * random.randint(30, 150),
            random.choice("AABBC"),
        )
        for number in range(1, 19)
    ]
    kept = [tree for tree in trees if tree[-1] != "C"]
    return {
        "input/survey.csv": table("tree longitude latitude stem_mm category", trees),
        "reference/root_zones.geojson": _zones(kept),
        "right/Drawn with fewer corners/root_zones.geojson": _zones(kept[::-1], corners=32),
        "wrong/No cap on the radius/root_zones.geojson": _zones(kept, most=math.inf),
    }


def _zones(trees: list[Tree], corners: int = CORNERS, most: float = 15) -> bytes:
    features = []
    for name, longitude, latitude, stem, category in trees:
        north = min(12 * stem / 1000, most) / METRES_IN_A_DEGREE
        east = north / math.cos(math.radians(latitude))
        angles = (math.tau * (n % corners) / corners for n in range(corners + 1))
        ring = [
            [round(longitude + east * math.cos(a), 7), round(latitude + north * math.sin(a), 7)]
            for a in angles
        ]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        properties = {"tree": name, "category": category}
        features.append({"type": "Feature", "properties": properties, "geometry": geometry})
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()
