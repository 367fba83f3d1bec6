"""Writing PNG. Pillow's writer tries five filters on each row, and takes longer than any edit does."""

import struct

import numpy as np
from isal import isal_zlib

from mscfast import _core
from mscfast.common.checks import Pixels

_STRIP_BYTES = 2**20


def _chunk(kind: bytes, data: bytes = b"") -> tuple[bytes, ...]:
    return len(data).to_bytes(4), kind, data, isal_zlib.crc32(data, isal_zlib.crc32(kind)).to_bytes(4)


def png_file(rgb: Pixels) -> bytes:
    """Return a picture as an 8-bit RGB PNG file."""
    rgb = np.ascontiguousarray(rgb)
    height, width, _ = rgb.shape
    parts = [b"\x89PNG\r\n\x1a\n", *_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))]
    strip = np.empty((1 + _STRIP_BYTES // (3 * width), 1 + 3 * width), np.uint8)
    packer = isal_zlib.compressobj(1)
    for top in range(0, height, len(strip)):
        _core.pixels.png_rows(rgb, top, rows := strip[: height - top])
        if packed := packer.compress(rows.data):
            parts += _chunk(b"IDAT", packed)
    return b"".join([*parts, *_chunk(b"IDAT", packer.flush()), *_chunk(b"IEND")])
