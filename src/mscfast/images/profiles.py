"""Converting pictures from their colour profile to sRGB."""

from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

_SRGB_LEVELS = 2
"""The many sRGB profiles in use differ from each other by rounding: up to this many levels of 255."""


def _probe(mode: str) -> Image.Image:
    """Return colours that span a mode."""
    if mode == "L":
        return Image.linear_gradient("L")
    levels = np.arange(0, 256, 15, dtype=np.uint8)
    return Image.fromarray(np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3))


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the conversion to sRGB, or None if the profile is sRGB: by its effect, whatever its name."""
    transform = ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    if mode == "CMYK":
        return transform
    probe = _probe(mode)
    change = np.subtract(np.asarray(transform.apply(probe)), np.asarray(probe.convert("RGB")), dtype=int)
    return transform if np.abs(change).max() > _SRGB_LEVELS else None


def to_srgb(image: Image.Image, profile: bytes, notes: list[str]) -> Image.Image:
    """Convert an L, RGB or CMYK picture. A profile that does not fit it is ignored, as viewers do."""
    try:
        transform = _transform(profile, image.mode)
    except ImageCms.PyCMSError:
        notes.append("unusable profile ignored")
        return image
    if transform is None:
        return image
    notes.append("profile converted")
    return transform.apply(image)
