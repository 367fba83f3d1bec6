"""Grown trees, and the calls into the kernels that grow and walk them. Arguments are already checked."""

from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from math import ceil, log2
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mscfast import _core
from mscfast.common.checks import Floats, Indices
from mscfast.common.errors import InputError
from mscfast.common.threads import map_chunks, worker_count
from mscfast.forest.coded import CodedTable
from mscfast.forest.inputs import Singles
from mscfast.forest.nodes import check_nodes
from mscfast.forest.pickles import Versioned
from mscfast.forest.settings import Growth


def _chunk(total: int, most: float, workers: int | None) -> int:
    """Return a chunk of at most ``most`` items, small enough for all threads to finish together."""
    threads = worker_count(workers)
    return ceil(min(most, total if threads == 1 else total / (24 * threads)))


def _row_chunk(rows: int, width: int, workers: int | None) -> int:
    """Return enough rows to make up for reading each tree, but few enough for ``width`` doubles a row."""
    return ceil(min(max(256, _chunk(rows, 8192, workers)), 1e6 / width))


@cache
def _quadrature(columns: int) -> tuple[Floats, Floats]:
    """Return the points from 0 to 1, and their weights, that are exact for so many columns on a path."""
    points, weights = np.polynomial.legendre.leggauss(max(1, ceil(columns / 2)))
    return (points + 1) / 2, weights / 2


@dataclass(frozen=True, eq=False)
class Trees(Versioned):
    """The trees of a forest, end to end.

    Attributes
    ----------
    nodes : structured array
        A split has its ``column`` and its threshold as ``number``. Its left child lies ``to_left`` nodes
        further on, and the right child next. A leaf has ``to_left`` 0 and its prediction as ``number``.
    roots : array
        Where each tree starts in ``nodes``.
    gains : array, trees × columns
        The fall in weighted squared error from all splits on a column.
    covers : array or None
        The weight of the training rows that reached each node, in a unit of the tree's own. A pickle of
        format 1 has none.
    """

    nodes: NDArray[np.void]
    roots: Indices
    gains: Floats
    covers: Floats | None

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"covers": None} | state)
        check_nodes(self.nodes, self.roots, self.gains, self.covers)

    def sums(
        self, values: Singles, workers: int | None, voters: NDArray[np.uint8] | None = None, parts: int = 1
    ) -> Floats:
        """Sum each row's leaves in each of ``parts`` equal runs of the trees, as parts × rows."""
        sums = np.zeros((parts, len(values)))

        def work(start: int, stop: int) -> None:
            _core.forest_walk.sum_leaves(self.nodes, self.roots, values, voters, start, stop, sums)

        map_chunks(work, len(values), _row_chunk(len(values), values.shape[1], workers), workers)
        return sums

    def predict(
        self, values: Singles, workers: int | None, voters: NDArray[np.uint8] | None = None
    ) -> Floats:
        """Average over all trees, or over those that ``voters[tree, row]`` marks (NaN if there is none)."""
        sums: Floats = self.sums(values, workers, voters)[0]
        if voters is None:
            return sums / len(self.roots)
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / voters.sum(axis=0, dtype=np.uint32))

    def curves(self, values: Singles, column: int, grid: Singles, workers: int | None) -> Floats:
        """Predict every row with ``column`` at every point of ``grid``."""
        points, places = np.unique(grid.astype(np.float64), return_inverse=True)
        sums = np.empty((len(values), len(points)))

        def work(start: int, stop: int) -> None:
            by_column = np.ascontiguousarray(values[start:stop].T)
            _core.forest_walk.sum_curves(self.nodes, self.roots, by_column, column, points, sums[start:stop])

        map_chunks(
            work, len(values), _row_chunk(len(values), values.shape[1] + len(points), workers), workers
        )
        sums /= len(self.roots)
        return sums if np.array_equal(points, grid) else sums[:, places]

    def shap(self, values: Singles, workers: int | None) -> tuple[float, Floats]:
        """Return the mean prediction for the training rows, and the SHAP values of ``values``."""
        if self.covers is None:
            raise InputError(
                "This forest was pickled in format 1, which does not record how many training rows reached "
                "each node. SHAP values need that, so fit the forest again."
            )
        kernel, covers = _core.forest_shap, self.covers
        histories, depth, most_columns = kernel.trace_histories(self.nodes, covers)
        forest = self.nodes, self.roots, covers, histories, depth, *_quadrature(most_columns)
        sums = np.empty(values.shape)

        def work(start: int, stop: int) -> None:
            kernel.sum_shap(*forest, values[start:stop], sums[start:stop])

        blocks = _chunk(ceil(len(values) / kernel.BLOCK), min(16, 1e6 / len(self.nodes)), workers)
        map_chunks(work, len(values), blocks * kernel.BLOCK, workers)
        leaves = np.where(self.nodes["to_left"] == 0, self.nodes["number"] * covers, 0)
        base = np.mean(np.add.reduceat(leaves, self.roots) / covers[self.roots])
        return float(base), sums / len(self.roots)

    def shuffled_losses(
        self,
        values: Singles,
        y: Floats,
        groups: list[Indices],
        shuffles: NDArray[np.uint32],
        squared: bool,
        workers: int | None,
    ) -> Floats:
        """Return the rise in summed error for each group of columns and each shuffle of its rows."""
        word = int(_core.forest_shuffle.WORD)
        # Small blocks let threads finish together, but every block's sums are kept until all are done.
        block = min(max(16, len(values) // 64), 128)
        rises = np.zeros((len(groups), len(shuffles)))
        for group, shuffle in product(range(0, len(groups), word), range(0, len(shuffles), word)):
            these, those = slice(group, group + word), slice(shuffle, shuffle + word)
            membership = np.zeros(values.shape[1], np.uint64)
            for bit, columns in enumerate(groups[these]):
                membership[columns] |= np.uint64(1 << bit)
            shuffled = membership, len(groups[these]), shuffles[those], squared
            work = partial(_core.forest_shuffle.shuffled_losses, self.nodes, self.roots, values, y, *shuffled)
            rises[these, those] = sum(map_chunks(work, len(values), block, workers))
        return rises


def grow_trees(
    table: CodedTable, rows: Indices, y: Floats, weights: Floats | None, settings: Growth
) -> tuple[Trees, NDArray[np.uint8] | None]:
    """Grow a forest. If the settings ask, also mark for each tree the rows that it did not draw."""
    sizes = np.empty(settings.trees, np.intp)
    gains = np.zeros((settings.trees, table.shape[1]))
    out_of_bag = np.empty((settings.trees, len(rows)), np.uint8) if settings.out_of_bag else None
    if weights is not None:
        # A power of two changes no ratio, and the floor keeps the kernel's fixed-point units finite.
        scaled = np.ldexp(weights, -np.frexp(weights.max())[1])
        weights = np.where(weights > 0, np.maximum(scaled, 1e-200), 0)

    def work(start: int, stop: int) -> tuple[NDArray[np.void], Floats]:
        return _core.forest_grow.grow(
            table.codes,
            table.levels,
            table.level_starts,
            rows,
            y,
            weights,
            draws=settings.draws,
            min_samples_split=settings.min_samples_split,
            min_samples_leaf=settings.min_samples_leaf,
            max_depth=settings.max_depth,
            max_features=settings.max_features,
            key=settings.key,
            start=start,
            stop=stop,
            sizes=sizes,
            gains=gains,
            out_of_bag=out_of_bag,
        )

    steps = settings.draws + len(rows) * (settings.max_features + 2) * log2(
        2 + len(rows) / settings.min_samples_leaf
    )
    chunk = _chunk(settings.trees, 5e7 / steps, settings.workers)
    parts, covers = zip(*map_chunks(work, settings.trees, chunk, settings.workers), strict=True)
    return Trees(_joined(parts), sizes.cumsum() - sizes, gains, _joined(covers)), out_of_bag


def _joined(parts: tuple[NDArray[Any], ...]) -> NDArray[Any]:
    if len(parts) == 1:
        return parts[0]
    # NumPy joins bytes faster than records.
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)
