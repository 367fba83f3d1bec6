"""What AVIF and JPEG 2000 files say of their depth and colours, and Pillow does not pass on."""

import re
import struct
from typing import IO

from PIL import Image

_HEADER_BYTES = 2**20
_CODED_COLOURS = re.compile(rb"colrnclx(....)", re.S)
_AV1_SETTINGS = re.compile(rb"av1C..(.)", re.S)
_JP2_PROFILE = re.compile(rb"colr[\x02\x03]..(?=(....).{32}acsp)", re.S)
_JP2_FIRST_CHANNEL = re.compile(rb"\xff\x4f\xff\x51.{38}(.)", re.S)


def read_boxes(image: Image.Image, stream: IO[bytes]) -> None:
    """Add ``bit_depth``, ``nclx_profile`` and ``icc_profile`` to its info, as pillow-heif does for HEIC."""
    place = stream.tell()
    stream.seek(0)
    header = stream.read(_HEADER_BYTES)
    stream.seek(place)
    if image.format == "AVIF":
        if settings := _AV1_SETTINGS.search(header):
            image.info["bit_depth"] = (8, 8, 10, 12)[settings[1][0] >> 5 & 3]
        if coded := _CODED_COLOURS.search(header):
            names = ("color_primaries", "transfer_characteristics")
            image.info["nclx_profile"] = dict(zip(names, struct.unpack(">HH", coded[1]), strict=True))
    else:
        if channel := _JP2_FIRST_CHANNEL.search(header):
            image.info["bit_depth"] = (channel[1][0] & 0x7F) + 1
        if profile := _JP2_PROFILE.search(header):
            image.info["icc_profile"] = header[profile.end() : profile.end() + int.from_bytes(profile[1])]
