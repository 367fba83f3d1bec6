"""Turning pixels into a picture file, compressed as their original was.

Compression changes image properties, so an edit that is compressed otherwise differs by more than its recipe.
"""

from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image, JpegImagePlugin
from PIL.ExifTags import Base as Tag

from mscfast import _core
from mscfast.common.checks import Pixels
from mscfast.common.errors import InputError, listing
from mscfast.images.load import UPRIGHT, as_picture
from mscfast.images.png import png_file

JPEG_QUALITY = 95
"""For a JPEG whose original is none."""

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".tif": "TIFF", ".tiff": "TIFF", ".bmp": "BMP"}

_SUBSAMPLINGS = ("4:4:4", "4:2:2", "4:2:0")
_STANDARD_TABLE_SUM = 3688  # of the luminance table in the JPEG standard, which is quality 50
_OPPOSITE = {6: 8, 8: 6}  # every other orientation undoes itself


@dataclass(frozen=True)
class JpegSettings:
    """All that decides which pixels come back out of a JPEG file."""

    tables: tuple[list[int], ...]
    subsampling: str
    is_grey: bool
    is_progressive: bool
    orientation: int | None
    profile: bytes | None

    @classmethod
    def of(cls, image: Image.Image) -> Self | None:
        """Read the settings from an open picture, if it is a JPEG."""
        if not isinstance(image, JpegImagePlugin.JpegImageFile):
            return None
        tables = [image.quantization[table] for *_, table in image.layer[:3]]
        across, down = image.layer[0][1:3]
        is_full = all(channel[1:3] == (across, down) for channel in image.layer)
        orientation = image.getexif().get(Tag.Orientation)
        return cls(
            tuple(tables[:2] if tables[1:2] == tables[2:] else tables),
            _SUBSAMPLINGS[0 if is_full else 1 if down == 1 else 2],
            image.mode == "L",
            bool(image.info.get("progressive")),
            orientation if orientation in UPRIGHT else None,
            image.info.get("icc_profile") if image.mode == "RGB" else None,
        )

    def __str__(self) -> str:
        percent = 100 * sum(self.tables[0]) / _STANDARD_TABLE_SUM
        quality = 100 - percent / 2 if percent <= 100 else 5000 / percent
        return f"JPEG, quality about {quality:.0f}, {'grey' if self.is_grey else self.subsampling}"

    def stored(self, rgb: Pixels) -> tuple[Image.Image, dict[str, Any]]:
        """Return a picture as the original would store it, turned and in its colours, and how to save it."""
        image = Image.fromarray(rgb)
        options: dict[str, Any] = {"qtables": self.tables, "progressive": self.is_progressive}
        if self.is_grey and _core.pixels.is_grey(rgb):
            image = image.getchannel(0)
        else:
            options["subsampling"] = self.subsampling
        if self.profile:
            from mscfast.images.profiles import from_srgb

            image, options["icc_profile"] = from_srgb(image, self.profile)
        if self.orientation:
            image = image.transpose(UPRIGHT[_OPPOSITE.get(self.orientation, self.orientation)])
            options["exif"] = Image.Exif()
            options["exif"][Tag.Orientation] = self.orientation
        return image, options


def _png_for(rgb: Pixels, path: Path) -> bytes:
    """Return the file that is there if it has these pixels, which another release may pack otherwise."""
    with suppress(InputError):
        if path.is_file() and np.array_equal(as_picture(path).rgb, rgb):
            return path.read_bytes()
    return png_file(rgb)


def encode(rgb: Pixels, path: Path, jpeg: JpegSettings | int | None = None) -> tuple[bytes, str]:
    """Return the contents for a picture file, in the format that its suffix names, and their encoding.

    Only JPEG loses anything. ``jpeg`` is an original's settings, or a quality.
    """
    if not (format := _FORMATS.get(path.suffix.lower())):
        raise InputError(f"Cannot tell the format of {path}. End its name with one of {listing(_FORMATS)}.")
    if format == "PNG":
        return _png_for(rgb, path), format
    options: dict[str, Any] = {}
    if format != "JPEG":
        image, described = Image.fromarray(rgb), format
    elif isinstance(jpeg, JpegSettings):
        (image, options), described = jpeg.stored(rgb), str(jpeg)
    else:
        image, options = Image.fromarray(rgb), {"quality": jpeg or JPEG_QUALITY, "subsampling": "4:4:4"}
        described = f"JPEG, quality {options['quality']}, 4:4:4"
    # Writing to a real file, Pillow does not notice when a full disk takes only a part.
    image.save(stream := BytesIO(), format, **options)
    return stream.getvalue(), described
