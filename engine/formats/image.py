"""PNG, JPEG and other pictures."""

import io

from engine.errors import Invalid
from engine.shapes.pictures import Picture

KINDS = ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM"]
NAME = f"an image ({', '.join(KINDS)})"
SUFFIXES = ("png", "jpg", "jpeg", "gif", "bmp", "tif", "tiff", "webp", "pgm", "ppm")
SHAPE = Picture
LIBRARIES = ("numpy", "pillow")
MAX_BYTES = 200 * 2**20
MAX_PIXELS = 50_000_000


def recognises(data: bytes) -> bool:
    return data.startswith((b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF87a", b"GIF89a"))


def read(data: bytes, name: str) -> Picture:
    from PIL import Image

    image = Image.open(io.BytesIO(data), formats=KINDS)
    if image.width * image.height > MAX_PIXELS:
        raise Invalid(f"It has more than {MAX_PIXELS // 10**6} million pixels.")
    image.load()
    return Picture(image)


def write(shape: Picture, like: bytes) -> bytes:
    shape.image.save(out := io.BytesIO(), read(like, "").image.format)
    return out.getvalue()
