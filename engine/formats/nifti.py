"""NIfTI volumes, turned to the standard orientation, with the affine that places them."""

import math

from engine.shapes.arrays import Arrays, require_small

NAME = "a NIfTI file"
SUFFIXES = ("nii",)
SHAPE = Arrays
LIBRARIES = ("nibabel", "numpy")
MAX_BYTES = 200 * 2**20


def recognises(data: bytes) -> bool:
    return data[344:348] == b"n+1\0" or data[4:8] == b"n+2\0"


def read(data: bytes, name: str) -> Arrays:
    import nibabel
    import numpy as np

    kind = nibabel.Nifti2Image if data[4:8] == b"n+2\0" else nibabel.Nifti1Image
    image = kind.from_bytes(data)
    require_small(8 * math.prod(image.shape))
    if len(image.shape) > 2:
        image = nibabel.as_closest_canonical(image)
    return Arrays({"": np.asarray(image.dataobj), "affine": np.round(image.affine, 4)})


def write(shape: Arrays, like: bytes) -> bytes:
    import nibabel

    volume = shape.arrays[""]
    return nibabel.Nifti1Image(volume, shape.arrays["affine"], dtype=volume.dtype).to_bytes()
