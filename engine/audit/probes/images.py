"""Does the grader look at a picture's pixels, and only at them?"""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from engine.archive import content_of
from engine.audit import causes
from engine.audit.output_file import OutputFile
from engine.audit.probes.equivalents import must_accept
from engine.audit.probes.thresholds import failing_share, must_fall_short
from engine.errors import Invalid
from engine.formats import read_as, shape_of
from engine.shapes.pictures import Picture

if TYPE_CHECKING:
    from PIL.Image import Image

PLAINLY_DIFFERENT = 0.15  # The mean change of a pixel, as a share of the picture's range.


def open_image(name: str, source: bytes | Path) -> "Image | None":
    try:
        return (
            read_as(Picture, content_of(source), name).image if shape_of(name) is Picture else None
        )
    except Invalid:
        return None


def blank(name: str, source: bytes | Path) -> bytes | None:
    if (image := open_image(name, source)) is None:
        return None
    import numpy as np

    if ((held := np.array(image)) == held[0, 0]).all():
        return None
    pixels = np.zeros_like(held)
    if image.mode in ("RGBA", "LA"):
        pixels[..., -1] = 255
    return _saved(image, pixels)


def shuffled(name: str, source: bytes | Path) -> bytes | None:
    """Inverted too, so that not even the share of each colour is right."""
    if (image := open_image(name, source)) is None:
        return None
    import numpy as np

    pixels = np.array(image)
    inverse = ~pixels if pixels.dtype == bool else pixels.max() - pixels + pixels.min()
    changed = np.random.default_rng(0).permutation(inverse.ravel()).reshape(pixels.shape)
    return None if (changed == pixels).all() else _saved(image, changed)


def probe_image(file: OutputFile, image: "Image") -> None:
    import numpy as np

    pixels = np.array(image)
    colour = np.s_[..., :-1] if image.mode in ("RGBA", "LA") else np.s_[...]
    values = pixels[colour].astype(float)
    low, high = values.min(), values.max()
    inverse, noise, flooded = pixels.copy(), pixels.copy(), pixels.copy()
    flooded[colour] = high if values.mean() < (low + high) / 2 else low
    inverse[colour] = low + high - values
    noise[colour] = np.random.default_rng(0).permutation(values.ravel()).reshape(values.shape)
    half, middle = len(pixels) // 2, pixels.shape[1] // 2
    damaged = {
        "Inverting": inverse,
        "Shuffling the pixels of": noise,
        "Inverting the top half of": np.concatenate([inverse[:half], pixels[half:]]),
        "Inverting the bottom half of": np.concatenate([pixels[:half], inverse[half:]]),
        "Inverting the right half of": np.hstack([pixels[:, :middle], inverse[:, middle:]]),
        "Flooding": flooded,
        "Mirroring": pixels[:, ::-1],
        "Flipping": pixels[::-1],
    }
    if half and middle:  # It may rightly be scaled back, but must not crash the grader.
        smaller = _saved(image, pixels[:half, :middle])
        file.prober.grade(file.holding(f"Cropping {file.name} to a quarter", smaller))
    for action, changed in damaged.items():
        change = np.abs(changed[colour].astype(float) - values).mean() / (high - low or 1)
        # A stated tolerance may be on the scale of 0 to 255, whatever range the picture uses.
        is_plain = change * min((high - low) / 64, 1) > PLAINLY_DIFFERENT or change > 0.45
        if change > 0.02:
            probe = file.holding(f"{action} {file.name}", _saved(image, changed))
            sure = is_plain and not file.many_answers and not file.is_built
            if not file.prober.must_lose(causes.LOOSE, file.name, probe, blocking=sure) and sure:
                return
    if (share := failing_share(file)) and len(np.unique(values)) == 2 and values.ndim == 2:
        # Of a mask, the rarer value is what was to be found.
        common = low if 2 * (values == low).sum() > values.size else high
        found, erased = np.flatnonzero(values != common), pixels.copy()
        erased.flat[found[int(share * len(found)) :]] = common
        probe = file.holding(
            f"Keeping {share:.0%} of the mask in {file.name}", _saved(image, erased)
        )
        must_fall_short(file, probe, blocking=common == low and "accuracy" not in file.slack)
    if image.format == "PNG":
        from PIL.PngImagePlugin import PngInfo

        note = PngInfo()
        note.add_text("Software", "another program")
        image.save(out := io.BytesIO(), "PNG", compress_level=1, pnginfo=note)
        action = f"Saving the same pixels of {file.name} with other compression and metadata"
        must_accept(file, "layout", file.holding(action, out.getvalue()))


def _saved(like: "Image", pixels: object) -> bytes:
    from PIL import Image

    image = Image.fromarray(pixels)  # type: ignore[arg-type]
    if like.mode == "P":
        image.putpalette(like.getpalette() or [])
    image.save(out := io.BytesIO(), like.format)
    return out.getvalue()
