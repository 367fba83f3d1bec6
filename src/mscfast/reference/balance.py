"""Balance, the centre of mass, mirror symmetry and homogeneity (Hübner and Fillinger 2016)."""

import numpy as np
from numpy.typing import NDArray

from mscfast.common.checks import Indices, Pixels
from mscfast.reference.edges import entropy


def ink_of(gray: Pixels, light_from: int) -> Indices:
    """Return darkness on a mostly light picture, and lightness on a mostly dark one."""
    levels = gray.astype(np.intp)
    return 255 - levels if (gray < 128).sum() <= (gray >= light_from).sum() else levels


def otsu(levels: NDArray[np.integer]) -> int:
    """Return the first threshold that gives the largest variance between the two classes."""
    values, counts = np.unique(levels, return_counts=True)

    def between(split: int) -> float:
        low = np.average(values[: split + 1], weights=counts[: split + 1])
        high = np.average(values[split + 1 :], weights=counts[split + 1 :])
        return float(counts[: split + 1].sum() * counts[split + 1 :].sum() * (low - high) ** 2)

    return int(values[max(range(len(values) - 1), key=between, default=0)])


def balance(ink: Indices) -> float:
    """Return the mean imbalance of four splits of the picture, and of the picture turned, in percent."""
    total, terms = ink.sum(), []
    for plane in ink, np.rot90(ink):
        height, width = plane.shape
        y, x = np.indices(plane.shape)
        sides = (x < width // 4) | (x >= width - width // 4)
        corners = (y - x >= height - int(height / np.sqrt(2))) | (x - y >= width - int(width / np.sqrt(2)))
        terms += [
            plane[x < width // 2].sum() - plane[x >= width - width // 2].sum(),
            total - 2 * plane[sides].sum(),
            plane[x > y].sum() - plane[x < y].sum(),
            total - 2 * plane[corners].sum(),
        ]
    return float(100 * np.abs(terms).mean() / (total or 1))


def mirror_symmetry(gray: Pixels) -> float:
    """Return the weighted share of pixels that are dark together with their mirror image, in percent."""
    dark, scores = gray <= otsu(gray), []
    for plane in dark, dark.T:
        half = len(plane) // 2
        weights = 1 + np.arange(half)[:, None] / (half - 1)
        scores.append(2 / 3 * (plane[:half] * plane[::-1][:half] * weights).mean())
    if dark.shape[0] == dark.shape[1]:
        i, j = np.tril_indices(len(dark), -1)
        scores += [2 / 3 * (p[i, j] * p[j, i] * (1 + (j + 1) / i)).mean() for p in (dark, np.rot90(dark))]
    return float(100 * np.mean(scores))


def homogeneity(ink: Indices) -> float:
    """Return how evenly the inked pixels fill ten columns and ten rows, in percent."""
    inked, entropies = ink > otsu(ink), []
    for plane in inked, inked.T:
        strips = np.split(plane, np.arange(1, 10) * (len(plane) // 10))
        entropies.append(entropy(np.array([strip.sum() for strip in strips], float)))
    return float(100 * np.mean(entropies) / np.log2(10))


def balance_values(gray: Pixels) -> dict[str, float]:
    """Return the columns of the family."""
    y, x = (
        0.5 - (round(np.average(place, weights=ink_of(gray, 128))) + 1) / side
        for place, side in zip(np.indices(gray.shape), gray.shape, strict=True)
    )
    return {
        "mirror_symmetry": mirror_symmetry(gray),
        "dcm_distance": 200 * np.hypot(x, y),
        "dcm_x": x,
        "dcm_y": y,
        "balance": balance(ink_of(gray, 127)),
        "homogeneity": homogeneity(ink_of(gray, 127)),
    }
