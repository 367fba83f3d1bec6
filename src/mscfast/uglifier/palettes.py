"""Palettes, as samples of colours, and their exchange."""

import base64
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mscfast import _core
from mscfast.common.checks import Pixels, one_of
from mscfast.common.errors import InputError
from mscfast.images import ImageLike, as_picture
from mscfast.uglifier.draws import Purpose, signed_bytes

SAMPLES = 1024
ITERATIONS = 20

# Shadows, mid-tones and highlights, and how far colours scatter about the line through them.
_RAMPS = {
    "reddish": ((44, 14, 14), (170, 52, 36), (236, 170, 120), 10),
    "bluish": ((14, 20, 52), (46, 96, 176), (176, 212, 238), 9),
    "greenish": ((14, 34, 16), (66, 134, 48), (196, 224, 140), 10),
    "whitish": ((132, 134, 140), (218, 218, 220), (248, 247, 245), 4),
}
PALETTES = tuple(_RAMPS)
_INLINE = "rgb:"


def _sample(rgb: Pixels) -> Pixels:
    """Return up to 16,384 pixels. Steps of the golden ratio cover a picture evenly, and follow no pattern."""
    pixels, most = rgb.reshape(-1, 3), 2**14
    if len(pixels) <= most:
        return pixels
    return pixels.take(np.arange(most, dtype=np.int64) * 0x9E3779B9 % 2**32 * len(pixels) >> 32, axis=0)


def palette_of(image: ImageLike) -> str:
    """Return a picture's palette as text for `Recipe`, which then replays without that picture.

    Parameters
    ----------
    image : path, Pillow image or array

    Returns
    -------
    str
        ``rgb:`` and, in base 64, 1,024 colours that have the picture's distribution.

    Raises
    ------
    InputError
        If the picture cannot be read.

    Examples
    --------
    >>> from mscfast.uglifier import palette_colours, palette_of
    >>> palette_colours(palette_of(np.full((4, 4, 3), 200, np.uint8)))[0].tolist()
    [200, 200, 200]
    """
    pixels = _sample(as_picture(image).rgb)
    # Interleaving the channels' bits puts like colours together, so that even steps sample every region.
    spread = sum((np.arange(256) >> bit & 1) << 3 * bit for bit in range(8))
    order = np.argsort(np.take(spread, pixels) @ (2, 4, 1))
    chosen = order[(2 * np.arange(SAMPLES) + 1) * len(pixels) // (2 * SAMPLES)]
    return _INLINE + base64.b64encode(pixels[chosen].tobytes()).decode()


def palette_colours(palette: str) -> Pixels:
    """Return the n x 3 colours of a built-in palette, or of one from `palette_of`.

    Raises
    ------
    InputError
        If the palette is unknown or damaged.
    """
    if isinstance(palette, str) and palette.startswith(_INLINE):
        try:
            colours = np.frombuffer(base64.b64decode(palette[len(_INLINE) :], validate=True), np.uint8)
        except ValueError as error:
            raise InputError(f"palette is damaged: {error}.") from error
        if len(colours) != 3 * SAMPLES:
            raise InputError(f"palette is damaged: it has {len(colours):,} bytes, not {3 * SAMPLES:,}.")
        return colours.reshape(-1, 3)

    shadows, middle, highlights, scatter = map(np.array, _RAMPS[one_of("palette", palette, PALETTES)])
    chance = signed_bytes(Purpose.PALETTE, SAMPLES, 8).reshape(SAMPLES, 4, 2).sum(axis=2)  # triangular
    tone = chance[:, :1]
    offset = abs(tone) * (np.where(tone < 0, shadows, highlights) - middle) + 2 * scatter * chance[:, 1:]
    ramp: Pixels = np.clip(middle + offset // 510, 0, 255).astype(np.uint8)
    return ramp


@cache
def turns() -> NDArray[np.float32]:
    """Return the rotations from each set of axes to the next. The first and the last set are R, G and B."""
    # A quaternion of whole numbers gives a matrix of whole numbers, so no library's rounding enters.
    level = (1, 0, 0, 0)
    frames = [
        np.array(
            [
                [w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)],
                [2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)],
                [2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z],
            ],
            np.int64,
        )
        for w, x, y, z in [level, level, *signed_bytes(Purpose.AXES, ITERATIONS - 2, 4).tolist(), level]
    ]
    steps = [after @ before.T for before, after in pairwise(frames)]
    return np.array([step / np.sqrt(np.square(step[0], dtype=float).sum()) for step in steps], np.float32)


def exchange_palette(rgb: Pixels, palette: str, amount: float) -> Pixels:
    """Move a picture's colours ``amount`` of the way to the distribution of a palette."""
    shifts, out = np.empty((ITERATIONS, 3, _core.palette.BIN_COUNT), np.int16), np.empty_like(rgb)
    _core.palette.learn(_sample(rgb), palette_colours(palette), turns(), shifts)
    _core.palette.transfer(rgb.reshape(-1, 3), out.reshape(-1, 3), turns(), shifts, amount)
    return out
