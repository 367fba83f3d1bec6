"""What is kept of a picture in order to find its copies: thumbnails of it, with and without its frames."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from PIL import Image

from mscfast.common.checks import Pixels
from mscfast.curation.likeness import SIDE
from mscfast.curation.reading import Reduced

READ_AT = 3 * SIDE
"""The shorter side at which a picture is read."""

_PLAIN = 4.0  # the most that the greys along a frame's line vary, as a standard deviation
_STEP = 8.0  # the least mean change of grey across the edge of a frame
_FRINGE = 3  # pixels over which compression or resizing smears that edge
_LEAST_SIDE = 16

_Depths: TypeAlias = tuple[int, ...]  # lines at the top, right, bottom and left


def _inside(grey: Pixels, depths: Sequence[int]) -> Pixels:
    top, right, bottom, left = depths
    return grey[top : grey.shape[0] - bottom, left : grey.shape[1] - right]


def _plain_rows(grey: Pixels) -> int:
    """Return how many of the first rows are each of one grey."""
    rows, count = grey[: max(0, len(grey) - _LEAST_SIDE), _FRINGE:-_FRINGE], 0
    while rows.size and count < len(rows):
        plain = rows[count : 2 * count + 2].std(axis=1, dtype=np.float32) <= _PLAIN
        if not plain.all():
            return count + int(plain.argmin())
        count += len(plain)
    return count


def _plain_depths(grey: Pixels) -> _Depths:
    """Peel plain lines of any grey off all sides: frames within frames, but a clear sky too."""
    depths, before = [0] * 4, None
    while depths != before:
        before = depths.copy()
        for side in range(4):
            depths[side] += _plain_rows(np.rot90(_inside(grey, depths), side))
    return tuple(depths)


def _frame_depths(grey: Pixels, plain: _Depths) -> _Depths:
    """Return how deep the last abrupt, straight edge lies among the plain lines of each side."""
    depths = [0] * 4
    for side in np.flatnonzero(plain).tolist():
        reaching = [0 if other == side else depth for other, depth in enumerate(plain)]
        lines = np.rot90(_inside(grey, reaching), side)[: plain[side] + _FRINGE].astype(np.int16)
        steps = abs(lines[2:] - lines[:-2]).mean(axis=1)
        if (edges := np.flatnonzero(steps[: plain[side]] >= _STEP)).size:
            depths[side] = int(edges[-1]) + 1
    return tuple(depths)


def _views(grey: Pixels) -> tuple[list[Pixels], float]:
    """Return a picture and what may be the photograph in it, and the share of it that is not a frame.

    Unlike `trim_borders` this need not decide: a frame may run into a sky of its own colour, so each reading
    gets a view, and any view of a copy may match any of its original.
    """
    plain = _plain_depths(grey)
    top, right, bottom, left = frame = _frame_depths(grey, plain)
    above, beside = min(top, bottom), min(left, right)
    readings: list[_Depths] = [(0, 0, 0, 0)]
    for depths in (frame, plain, (above, beside, above, beside), (min(frame),) * 4):
        if all(abs(np.subtract(depths, other)).max() > 1 for other in readings):
            readings.append(depths)
    unframed = _inside(grey, frame).size / grey.size if above or beside else 1.0
    return [_inside(grey, depths) for depths in readings], unframed


class Fingerprint(NamedTuple):
    """A picture's size, its mean colour, and a thumbnail of each view, the first being the whole picture."""

    width: int
    height: int
    file_size: int
    colour: list[int]
    unframed: float
    thumbnails: Pixels

    @classmethod
    def of(cls, picture: Reduced) -> Self:
        """Take a picture's fingerprint."""
        views, unframed = _views(np.asarray(picture.image.convert("L")))
        thumbnails = [Image.fromarray(view).resize((SIDE, SIDE), Image.Resampling.BILINEAR) for view in views]
        colour = np.asarray(picture.image.resize((1, 1), Image.Resampling.BOX))[0, 0].tolist()
        return cls(picture.width, picture.height, picture.file_size, colour, unframed, np.array(thumbnails))

    def stored(self) -> list[Any]:
        """Return JSON values for a checkpoint."""
        return [*self[:-1], b64encode(self.thumbnails.tobytes()).decode()]

    @classmethod
    def restored(cls, stored: list[Any]) -> Self:
        """Undo `stored`."""
        return cls._make(
            [*stored[:-1], np.frombuffer(b64decode(stored[-1]), np.uint8).reshape(-1, SIDE, SIDE)]
        )

    @property
    def aspect(self) -> float:
        """The width over the height."""
        return self.width / self.height

    @property
    def merit(self) -> tuple[float, int]:
        """What makes a copy the one to keep: the most pixels inside any frames, and then the largest file."""
        # Framing is an edit, so a framed copy has to be far larger than a bare one.
        pixels = self.width * self.height * (1 if self.unframed == 1 else 0.4 * self.unframed)
        return pixels, self.file_size
