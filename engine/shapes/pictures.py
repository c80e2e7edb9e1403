"""Pixels."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from engine.shapes import Passage


class Picture(NamedTuple):
    image: Any
    """Pillow's, as it was saved."""

    def seen(self) -> Any:
        """Upright, in RGB, and on white where it is transparent."""
        import numpy as np
        from PIL import Image, ImageOps

        image = ImageOps.exif_transpose(self.image)
        if image.mode.startswith("I"):  # Converting 16 bits directly would clip them to white.
            image = Image.fromarray((np.asarray(image) // 257).clip(0, 255).astype(np.uint8))
        white = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")

    def passages(self) -> Iterator[Passage]:
        notes = [
            *getattr(self.image, "text", self.image.info).items(),
            *self.image.getexif().items(),
        ]
        lines = (f"{key}\t{value!s}" for key, value in notes if isinstance(value, str | bytes))
        yield Passage("\n".join(lines), concealment="its metadata")
