"""Edge density and edge-orientation entropy (Redies, Brachmann and Wagemans 2017)."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mscfast.common.checks import Floats, Indices, Pixels


def gabor_filters() -> NDArray[np.int64]:
    """Return the 24 odd filters, 31 × 31 each, in units of 1e-4."""
    y, x = np.mgrid[-15:16, -15:16]
    spread = 8 / np.pi * np.sqrt(np.log(2) / 2) * 17 / 15
    envelope = np.round(np.exp(-(x**2 + y**2) / (2 * spread**2)), 4)
    angles = 2 * np.pi * np.arange(24)[:, None, None] / 24
    waves = np.cos(2 * np.pi / 8 * (x * np.sin(angles) + y * np.cos(angles)) + np.pi / 2)
    filters: NDArray[np.int64] = np.rint(1e4 * envelope * waves).astype(np.int64)
    return filters


def strongest_responses(gray: Pixels) -> tuple[Floats, Indices]:
    """Return each pixel's largest response, and the first filter that gives it."""
    flipped = gabor_filters()[:, ::-1, ::-1].reshape(24, -1).T.astype(float)
    padded = np.pad(gray.astype(float), 15, mode="symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (31, 31))
    responses = np.array([row.reshape(len(row), -1) @ flipped for row in windows])
    return responses.max(axis=2) * 1e-4, responses.argmax(axis=2)


def entropy(weights: Floats) -> Floats:
    """Return the entropy, in bits, along the last axis."""
    shares = weights / weights.sum(axis=-1, keepdims=True)
    bits: Floats = -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)
    return bits


def second_order_entropy(x: Indices, y: Indices, strength: Floats, orientation: Indices) -> float:
    """Average, over distances and directions, the entropy of the turn from one edge to another."""
    cells = np.zeros((240, 48, 24))
    for i in range(len(x)):
        dx, dy = x - x[i], y - y[i]
        distance = np.rint(np.hypot(dx, dy)).astype(int)
        direction = (np.rint(48 * np.arctan2(dy, dx) / (2 * np.pi)).astype(int) + 2 * orientation[i]) % 48
        turn = (orientation - orientation[i]) % 24
        near = distance < 240
        np.add.at(cells, (distance[near], direction[near], turn[near]), strength[i] * strength[near])
    filled = (ring[ring.sum(axis=1) + 1e-5 > 1] for ring in cells[20:])
    means = [entropy(ring).mean() for ring in filled if len(ring)]
    return float(np.mean(means)) if means else np.nan


def edge_values(gray: Pixels, *, pairs: bool = True) -> dict[str, float]:
    """Return the columns of the family; the slow second-order entropy only with ``pairs``."""
    scale = np.sqrt(120_000 / gray.size)
    size = int(scale * gray.shape[1]), int(scale * gray.shape[0])
    resized = np.asarray(Image.fromarray(gray).resize(size, Image.Resampling.LANCZOS))
    strength, orientation = strongest_responses(resized)
    y, x = np.nonzero((strength > 0) & (strength >= np.sort(strength, axis=None)[-10_000]))
    values = {
        "edge_density": float(strength.mean()),
        "edge_entropy_first": float(entropy(np.bincount(orientation[y, x], strength[y, x]).astype(float))),
    }
    if pairs:
        values["edge_entropy_second"] = second_order_entropy(x, y, strength[y, x], orientation[y, x])
    return values
