"""Bringing samples of any depth to 8 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base as Tag

from mscfast.common.checks import Pixels
from mscfast.common.errors import InputError

# Pillow scales these PNG samples to 8 bits, but not the colour that the file declares transparent.
_PNG_KEY_SCALES = {"L;2": 85, "L;4": 17, "RGB;16B": 1 / 256}


def to_eight_bits(samples: NDArray[Any]) -> Pixels:
    """Scale uint16, bool or floats in 0..1. Of 16 bits the upper 8 are kept, as Pillow does for colour."""
    kind, size = samples.dtype.kind, samples.dtype.itemsize
    if kind == "u" and size <= 2:
        return samples if size == 1 else (samples >> 8).astype(np.uint8)
    if kind == "b":
        return np.where(samples, np.uint8(255), np.uint8(0))
    if kind != "f":
        raise InputError(f"its type is {samples.dtype}; convert it to uint8, uint16, bool or float in 0..1")
    low, high = samples.min(), samples.max()
    if np.isnan(low):
        raise InputError("it holds NaN")
    if low < 0 or high > 1:
        raise InputError(f"float samples must lie in 0..1, but these run from {low} to {high}")
    scaled = np.multiply(samples, 255, dtype=np.promote_types(samples.dtype, np.float32))
    levels: Pixels = np.rint(scaled, out=scaled).astype(np.uint8)
    return levels


def _deep_grey(image: Image.Image) -> Image.Image:
    samples = np.asarray(image)
    tags = getattr(image, "tag_v2", {})
    if samples.dtype.kind == "i":
        if samples.min() < 0 or samples.max() > 65535:
            raise InputError("its samples are signed or 32-bit integers, which have no agreed white")
        samples = samples.astype(np.uint16)
    grey = to_eight_bits(samples << 4 if tags.get(Tag.BitsPerSample) == (12,) else samples)
    if tags.get(Tag.PhotometricInterpretation) == 0:  # zero is white, which Pillow heeds only up to 8 bits
        grey = 255 - grey
    if "transparency" in image.info:
        grey = np.dstack([grey, to_eight_bits(samples != image.info["transparency"])])
    return Image.fromarray(grey)


def load_eight_bits(image: Image.Image) -> tuple[Image.Image, bool]:
    """Decode a picture. Return it with 8 bits a channel, and whether it had more."""
    tiles = getattr(image, "tile", None)
    arguments = tiles[0].args if tiles else ""
    stored_mode = str(arguments[0] if isinstance(arguments, tuple) else arguments)
    image.load()
    if image.mode.startswith(("I", "F")):
        return _deep_grey(image), True
    if image.format == "PNG" and stored_mode in _PNG_KEY_SCALES and "transparency" in image.info:
        key = (np.array(image.info["transparency"]) * _PNG_KEY_SCALES[stored_mode]).astype(int)
        image.info["transparency"] = tuple(key.tolist()) if key.ndim else int(key)
    return image, ";16" in stored_mode and image.format != "BMP"  # BMP's 16 bits are a whole pixel's
