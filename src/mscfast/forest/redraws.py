"""What a model predicts when some columns are redrawn from pools of residuals."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mscfast import _core
from mscfast.common.checks import Indices
from mscfast.forest.inputs import Singles

if TYPE_CHECKING:
    from mscfast.forest.trees import Trees

POOL = 64
"""The most residuals in a pool, and the most groups in one pass of the kernel."""


@dataclass(frozen=True, eq=False)
class Redraws:
    """Other values that each row could have had, for groups of columns that do not overlap.

    A redraw of a group is the row's expected values plus one member of the row's pool of residuals.

    Attributes
    ----------
    groups : tuple of arrays
        The columns that are redrawn together.
    expected : array, rows × columns
    pool_of : array, rows × groups
    pools : array, columns × pools × 64
    pool_sizes : array, groups × pools
        How many of a pool's 64 places are used.
    """

    groups: tuple[Indices, ...]
    expected: Singles
    pool_of: NDArray[np.uint32]
    pools: Singles
    pool_sizes: NDArray[np.uint8]

    def copies(self, group: int, rows: Indices) -> tuple[Singles, NDArray[np.bool_]]:
        """Return a group's redrawn values, as rows × 64 × its columns, and which of the 64 are used."""
        columns, pool = self.groups[group], self.pool_of[rows, group]
        residuals = self.pools[columns][:, pool].transpose(1, 2, 0)
        used = np.arange(POOL) < self.pool_sizes[group, pool, None]
        return self.expected[np.ix_(rows, columns)][:, None] + residuals, used

    def mean_changes(self, trees: "Trees", values: Singles, rows: Indices) -> Singles:
        """Return the mean change in a forest's prediction, for each of ``rows`` and each group."""
        means = np.empty((len(rows), len(self.groups)), np.float32)
        for first in range(0, len(self.groups), POOL):
            these = slice(first, first + POOL)
            membership = np.zeros(values.shape[1], np.uint64)
            for bit, columns in enumerate(self.groups[these]):
                membership[columns] = 1 << bit
            pools = self.expected, self.pool_of[:, these], self.pools, self.pool_sizes[these]
            _core.forest_shuffle.redrawn_changes(
                trees.nodes, trees.roots, values, rows, membership, *pools, means[:, these]
            )
        return means
