"""The equations of the random effects, Λ ZᵀZ Λ + I, where Z marks each row's levels and Λ scales each level.

Terms with many levels come first. Levels of one term never share a row, so eliminating the first term fills
nothing in among its own levels, and neither does a term in which it is nested. What crossing does fill in is
one dense block at the end.
"""

import itertools
from collections.abc import Sequence

import numpy as np
import scipy.sparse
from scipy.linalg import lapack

from mscfast import _core
from mscfast.common.checks import Floats, Indices
from mscfast.common.errors import InputError

MAX_DENSE = 20_000  # 3.2 GB, and minutes for each step
_MOST_SPARSE_ENTRIES = 100_000_000


class Equations:
    """What depends only on which row has which levels. It serves any response and any variances.

    ``codes`` numbers each term's levels from 0, with none unused.
    """

    def __init__(self, codes: Sequence[Indices]) -> None:
        self.n_rows = len(codes[0])
        counts = [np.bincount(term) for term in codes]
        self.sizes = np.array([len(term) for term in counts])
        self.n_levels = n = int(self.sizes.sum())
        # Within a term the rarest levels come first, since they have the fewest neighbours.
        terms = np.repeat(np.arange(len(codes)), self.sizes)
        order = np.lexsort((np.concatenate(counts), terms, -self.sizes[terms]))
        self.term_of = terms[order]
        self.membership = (self.term_of[:, np.newaxis] == np.arange(len(codes))).astype(np.float64)
        self.places = np.split(np.argsort(order), np.cumsum(self.sizes)[:-1])
        columns = [self.places[k][codes[k]] for k in np.argsort(-self.sizes, kind="stable")]
        entries = np.column_stack(columns).ravel()
        self.z = scipy.sparse.csr_array(
            (np.ones(len(entries)), entries, np.arange(0, len(entries) + 1, len(codes))), (self.n_rows, n)
        )

        pairs = [first * n + second for first, second in itertools.combinations(columns, 2)]
        keys, shared = np.unique(np.concatenate([np.arange(n) * (n + 1), *pairs]), return_counts=True)
        starts, rows = np.searchsorted(keys, np.arange(n + 1) * n), keys % n
        values = shared.astype(np.float64)
        self._counts = values[starts[:-1]] = np.concatenate(counts)[order]
        self._lower = starts, rows, values
        self._upper = scipy.sparse.csr_array((values, rows, starts), (n, n))
        self._upper_transposed = self._upper.T

        self._pattern = _core.elimination.pattern(starts, rows, _MOST_SPARSE_ENTRIES)
        self._n_sparse = len(self._pattern[0]) - 1
        n_dense, n_entries = n - self._n_sparse, self._pattern[0][-1]
        if n_dense > MAX_DENSE:
            raise InputError(
                f"Beside the largest term, {n_dense:,} levels are crossed with each other. "
                f"The limit is {MAX_DENSE:,}."
            )
        self._values = np.empty(n_entries + n_dense**2)
        self._dense = self._values[n_entries:].reshape(n_dense, n_dense).T

    def overlap(self, sides: Floats) -> Floats:
        """Return ZᵀZ times ``sides``."""
        twice_the_diagonal = self._upper @ sides + self._upper_transposed @ sides
        return np.asarray(twice_the_diagonal - self._counts[:, np.newaxis] * sides)

    def factorise(self, scale: Floats) -> float:
        """Factorise the equations for this Λ, and return their log determinant: infinite if rounding wins."""
        sparse_part = _core.elimination.factor(*self._lower, scale, *self._pattern, self._values)
        _, failed = lapack.dpotrf(self._dense, lower=1, clean=0, overwrite_a=1)
        return np.inf if failed else sparse_part + 2 * float(np.log(self._dense.diagonal()).sum())

    def solve(self, sides: Floats) -> Floats:
        """Solve the equations as last factorised, for a column of right-hand sides each."""
        solution = np.array(sides, order="C")
        _core.elimination.solve_down(*self._pattern, self._values, solution)
        solution[self._n_sparse :] = lapack.dpotrs(self._dense, solution[self._n_sparse :], lower=1)[0]
        _core.elimination.solve_up(*self._pattern, self._values, solution)
        return solution

    def inverse_diagonal(self) -> Floats:
        """Return the diagonal of the inverse. This uses up the factorisation."""
        lapack.dpotri(self._dense, lower=1, overwrite_c=1)
        _core.elimination.invert(*self._pattern, self._values, self.n_levels)
        return np.concatenate([self._values[self._pattern[0][:-1]], self._dense.diagonal()])
