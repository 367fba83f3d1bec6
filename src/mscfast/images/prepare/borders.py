"""Finding frames and coloured borders.

A border is a band of one colour along a whole side, which ends in a straight and abrupt edge. A clear sky or
a dark background is flat too, but it fades, or ends in an outline.
"""

import numpy as np
from numpy.typing import NDArray

from mscfast.common.checks import Pixels
from mscfast.images.load import ImageLike, as_picture

_TOLERANCE = 12  # levels by which a border may vary, as it does in a JPEG
_STRAY = 0.03  # the share of a border's line that may vary by more
_FRINGE = 3  # lines over which compression or resizing smears an edge


def _band(lines: Pixels, most: int, known: list[NDArray[np.int16]]) -> int:
    """Return how many of the first lines, up to ``most``, are a border. Its colour becomes ``known``."""
    colour = np.median(lines[0], axis=0).astype(np.int16)

    def distance(line: int) -> NDArray[np.int16]:
        red, green, blue = abs(lines[line] - colour).T
        farthest: NDArray[np.int16] = np.maximum(np.maximum(red, green), blue)
        return farthest

    most = min(most, len(lines) - _FRINGE - 1)
    depth = next((line for line in range(most + 1) if np.mean(distance(line) > _TOLERANCE) > _STRAY), 0)
    if not depth:
        return 0
    # A frame that was found on another side may meet a sky of its own colour on this one.
    edge = 0.1 if any(abs(colour - other).max() <= _TOLERANCE for other in known) else 0.5
    beyond = np.quantile([distance(depth + line) for line in range(_FRINGE + 1)], 1 - edge, axis=1)
    if beyond.max() <= 2 * _TOLERANCE:
        return 0
    known.append(colour)
    return min(most, depth + int(np.argmax(beyond >= beyond.max() / 2)))


def trim_borders(image: ImageLike) -> Pixels:
    """Cut off plain frames and borders of any colour, also nested ones, up to a third from each side.

    The MSC originals were cropped in this way (Penacchio et al., "Database creation overview"); the rule is
    this package's own.

    Returns
    -------
    numpy.ndarray
        H × W × 3, uint8.

    Raises
    ------
    InputError
        If the picture cannot be read.

    Examples
    --------
    >>> framed = np.pad(np.full((30, 40), 200, np.uint8), 5)
    >>> trim_borders(framed).shape
    (30, 40, 3)
    """
    rgb = as_picture(image).rgb
    allowed = [rgb.shape[0] // 3, rgb.shape[1] // 3] * 2
    colours: list[NDArray[np.int16]] = []
    before = None
    while rgb.shape != before:
        before = rgb.shape
        for side in range(4):
            depth = _band(rgb, allowed[side], colours)
            allowed[side] -= depth
            rgb = np.rot90(rgb[depth:])
    return rgb.copy()
