"""Reading pictures no larger than a model or a fingerprint needs them."""

import io
from typing import NamedTuple

from PIL import Image

from mscfast.images.limits import memory_gate
from mscfast.images.load import decode_picture
from mscfast.images.opening import open_picture
from mscfast.images.sources import Source


class Reduced(NamedTuple):
    """A picture as a viewer shows it but perhaps smaller, its full size, and the bytes of its file."""

    image: Image.Image
    width: int
    height: int
    file_size: int


def read_reduced(source: Source, side: int, max_megapixels: float) -> Reduced:
    """Read a picture, reduced by a whole factor that leaves its shorter side at least ``side`` pixels."""
    with open_picture(source, max_megapixels) as stored:
        width, height = stored.size
        stored.draft(None, (side, side))  # a JPEG is then decoded at a half, a quarter or an eighth
        with memory_gate.admit(stored.width * stored.height):
            image = Image.fromarray(decode_picture(stored).rgb)
            if (image.width > image.height) != (width > height):  # it was turned upright
                width, height = height, width
            image = image.reduce(max(1, min(image.size) // side))
        with source.open() as file:
            return Reduced(image, width, height, file.seek(0, io.SEEK_END))
