"""Bringing samples of any depth to 8 bits."""

import re
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import Base as Tag

from mscfast.common.checks import Pixels
from mscfast.common.errors import InputError
from mscfast.images.tiff import is_planar, mend_layout

Cut: TypeAlias = Callable[[NDArray[Any]], Pixels]
"""A way from deep samples to 8 bits."""

# Pillow scales these PNG samples to 8 bits, but not the colour that the file declares transparent.
_PNG_KEY_SCALES = {"L;2": 85, "L;4": 17, "RGB;16B": 1 / 256}
_DEEP_COLOUR = re.compile(r"(RGB[AX]?|[RGBA]);16[BLN]")
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}

NEEDS_ALL_BITS = "its profile would have to be applied before the cut to 8 bits. Convert it to sRGB"


def to_eight_bits(samples: NDArray[Any]) -> Pixels:
    """Scale uint16, bool or floats in 0..1. Of 16 bits the upper 8 are kept, as Pillow does for colour."""
    kind, size = samples.dtype.kind, samples.dtype.itemsize
    if kind == "u" and size <= 2:
        return samples if size == 1 else (samples >> 8).astype(np.uint8)
    if kind == "b":
        return np.where(samples, np.uint8(255), np.uint8(0))
    if kind != "f":
        raise InputError(f"its type is {samples.dtype}; convert it to uint8, uint16, bool or float in 0..1")
    _check_floats(samples)
    scaled = np.multiply(samples, 255, dtype=np.promote_types(samples.dtype, np.float32))
    levels: Pixels = np.rint(scaled, out=scaled).astype(np.uint8)
    return levels


def _check_floats(samples: NDArray[Any]) -> None:
    low, high = samples.min(), samples.max()
    if np.isnan(low):
        raise InputError("it holds NaN")
    if low < 0 or high > 1:
        raise InputError(f"float samples must lie in 0..1, but these run from {low} to {high}")


def _deep_grey(image: Image.Image, cut: Cut) -> Image.Image:
    stored = np.asarray(image)
    tags = getattr(image, "tag_v2", {})
    if stored.dtype.kind == "f":
        _check_floats(stored)
    elif stored.dtype.kind == "i":
        if image.format != "PPM":  # whose samples Pillow scales to 16 bits
            raise InputError("its samples are signed or 32-bit integers, which have no agreed white")
        stored = stored.astype(np.uint16)
    samples = stored << 4 if tags.get(Tag.BitsPerSample) == (12,) else stored
    if tags.get(Tag.PhotometricInterpretation) == 0:  # zero is white, which Pillow heeds only up to 8 bits
        samples = 1 - samples if samples.dtype.kind == "f" else ~samples
    grey = cut(samples)
    if "transparency" in image.info:
        grey = np.dstack([grey, to_eight_bits(stored != image.info["transparency"])])
    return Image.fromarray(grey)


def _stored_mode(image: Image.Image) -> str:
    tiles = getattr(image, "tile", None)
    arguments = tiles[0].args if tiles else ""
    return str(arguments[0] if isinstance(arguments, tuple) else arguments)


def is_deep(image: Image.Image) -> bool:
    """Say whether a picture that is not yet decoded has more than 8 bits a channel."""
    if image.format == "TIFF":
        return bool(max(getattr(image, "tag_v2", {}).get(Tag.BitsPerSample, (1,))) > 8)
    return (
        image.mode.startswith(("I", "F"))
        or image.info.get("bit_depth", 8) > 8
        or (image.format == "PNG" and ";16" in _stored_mode(image))
    )


def _lower_bytes(image: Any) -> Pixels:
    """Pillow keeps only the upper byte of a colour sample. Told the other byte order, it keeps the lower."""
    in_planes = image.format == "TIFF" and is_planar(image) and image.use_load_libtiff
    if in_planes or not _DEEP_COLOUR.fullmatch(_stored_mode(image)):
        raise InputError(NEEDS_ALL_BITS)

    def swapped(arguments: Any) -> Any:
        if isinstance(arguments, tuple):
            return (swapped(arguments[0]), *arguments[1:])
        return arguments[:-1] + _OTHER_ORDER[arguments[-1]]

    twin: Any = Image.open(image.fp)
    twin.seek(image.tell())
    twin.tile = [tile._replace(args=swapped(tile.args)) for tile in image.tile]
    return np.asarray(twin)[..., :3]


def load_eight_bits(image: Image.Image, cut: Cut | None = None) -> Image.Image:
    """Decode a picture to 8 bits a channel: the upper ones, or what ``cut`` makes of all its bits."""
    if image.format == "TIFF" and getattr(image, "tile", None):
        mend_layout(image)
    if image.mode.startswith(("I", "F")):
        return _deep_grey(image, cut or to_eight_bits)
    if image.format == "JPEG2000" and is_deep(image):  # Pillow turns its brightest samples black
        raise InputError("it is a colour JPEG 2000 of more than 8 bits a channel. Save it as TIFF or PNG")
    stored_mode, lower = _stored_mode(image), _lower_bytes(image) if cut else None
    image.load()
    if image.format == "PNG" and stored_mode in _PNG_KEY_SCALES and "transparency" in image.info:
        key = (np.array(image.info["transparency"]) * _PNG_KEY_SCALES[stored_mode]).astype(int)
        image.info["transparency"] = tuple(key.tolist()) if key.ndim else int(key)
    if cut is None or lower is None:
        return image
    levels = np.array(image.convert("RGBA") if image.has_transparency_data else image)
    levels[..., :3] = cut(levels[..., :3].astype(np.uint16) << 8 | lower)
    return Image.fromarray(levels)
