"""How alike two images are, by structural similarity (SSIM; Wang and others, 2004)."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from PIL import Image

from engine.errors import Invalid
from engine.formats import read_as
from engine.grading.metrics import WINDOW, ssim_map
from engine.grading.work import Outcome, Settings, Work, reference_name
from engine.shapes.pictures import Picture
from engine.specs.brief import Brief, question
from engine.specs.settings import BaseCheck, Proposal, ask
from engine.specs.wording import figure

WORKING_SIDE = 1024
# A window whose values spread or differ by less than this, out of 1, is blank background.
VISIBLE = 0.02


class ImageCheck(BaseCheck):
    heading = "A similar image"
    about = "It looks like yours, by structural similarity."
    shapes = (Picture,)
    libraries = ("numpy", "pillow")
    has_parts = False
    scale_unit = ("per cent alike", True)

    kind: Literal["image"] = "image"
    min_similarity: float = ask(
        "At least this alike, per cent",
        0.9,
        "Try an image that you would accept, to see what it scores.",
        percent=True,
        gt=0,
        le=1,
    )
    any_size: bool = ask("It may have another size, in the same proportions", False)

    @classmethod
    def propose(cls, brief: Brief, name: str) -> Proposal:
        asked = (
            f"Must {name} look like yours, pixel by pixel? If another design would do, put "
            "questions about it to a model instead."
        )
        return Proposal([cls(file=name)], [question(asked, name, "Yes, it must look like mine")])

    def sentences(self) -> Iterator[str]:
        size = "proportions" if self.any_size else "size in pixels"
        yield (
            f"An image with the {size} that the task calls for. Its structural similarity (SSIM) "
            "to the expert's, blank background aside, must be at least "
            f"{figure(self.min_similarity)}."
        )


async def grade(check: Settings, work: Work) -> Outcome:
    want = await work.expected(reference_name(check), read_image)
    got = await work.submitted(check["file"], read_image)
    if got.size != want.size:
        same_shape = abs(got.width * want.height / (got.height * want.width) - 1) < 0.02
        if not (check.get("any_size") and same_shape):
            should = "have the proportions of" if check.get("any_size") else "be"
            raise Invalid(
                f"{check['file']} is {got.width} × {got.height} pixels, but should {should} "
                f"{want.width} × {want.height}."
            )
    alike, needed = similarity(got, want), check["min_similarity"]
    passed = alike >= needed
    message = f"Its similarity to the reference is {alike:.4f}, and {needed:g} is needed."
    return Outcome(float(passed), message, measure=1.0 if passed else alike)


def read_image(data: bytes, name: str) -> Image.Image:
    return read_as(Picture, data, name, "image").seen()


def similarity(got: Image.Image, want: Image.Image) -> float:
    """Mean SSIM over the colour channels, in [0, 1], leaving out background that both share.

    With the background counted, a blank page would be nearly the same as any line chart.
    """
    shrink = min(1, WORKING_SIDE / max(want.size))
    size = (max(WINDOW, round(want.width * shrink)), max(WINDOW, round(want.height * shrink)))
    a, b = (np.asarray(image.resize(size, Image.Resampling.BOX)) / 255 for image in (got, want))
    by_channel, variances, gaps = ssim_map(a, b)
    ssim = by_channel.mean(axis=2)
    seen = ((variances > VISIBLE**2) | (gaps > VISIBLE)).any(axis=2)
    return round(float(np.clip(ssim[seen].mean(), 0, 1)), 9) if seen.any() else 1.0
