"""A picture of an image file or of a PDF's page: pixels only, with no script and no names."""

import io
from dataclasses import dataclass
from typing import cast

from engine.errors import Invalid

SIDE = 1400
IMAGE_FORMATS = ["BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP"]


@dataclass(frozen=True)
class Picture:
    webp: bytes
    page: int
    pages: int


def draw(data: bytes, name: str, page: int = 1) -> Picture:
    """A page past the end gives the last one."""
    try:
        return _draw(data, page)
    except Exception as error:  # The decoders raise nearly anything.
        raise Invalid(
            f"{name} cannot be shown: it is damaged, has a password, or is too large."
        ) from error


def _draw(data: bytes, page: int) -> Picture:
    from PIL import Image, ImageOps

    if data.startswith(b"%PDF-"):
        import pypdfium2

        document = pypdfium2.PdfDocument(data)
        pages = len(document)
        sheet = document[min(page, pages) - 1]
        image = sheet.render(scale=SIDE / max(sheet.get_size())).to_pil()
    else:
        image = Image.open(io.BytesIO(data), formats=IMAGE_FORMATS)
        pages = getattr(image, "n_frames", 1)
        image.seek(min(page, pages) - 1)
        image = ImageOps.exif_transpose(image)
        if image.mode[0] in "IF":  # scans and measurements of over 8 bits would clip to white
            image = image.convert("F")
            low, high = cast(tuple[float, float], image.getextrema())
            image = image.point(lambda value: (value - low) * (255 / (high - low or 1)))
        image = image.convert("RGBA")
        image.thumbnail((SIDE, SIDE))
    out = io.BytesIO()
    image.save(out, "WEBP", quality=90, method=2)
    return Picture(out.getvalue(), min(page, pages), pages)
