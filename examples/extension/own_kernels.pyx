# cython: language_level=3
"""Loops of our own around mscfast's kernels, all without the GIL."""

from libc.stdint cimport int32_t, uint8_t, uint64_t

from mscfast cimport cython_api as msc

import numpy as np

from mscfast.cython_api import rank, seed_key


def frame_properties(const uint8_t[:, :, ::1] frames):
    """Return, for each grey frame of a film, both fractal dimensions, edge density and both entropies."""
    cdef Py_ssize_t height = frames.shape[1], width = frames.shape[2], k
    cdef double[:, ::1] out = np.empty((frames.shape[0], 5))
    with nogil:
        for k in range(frames.shape[0]):
            if (
                msc.fractal_dimension_2d(&frames[k, 0, 0], height, width, &out[k, 0]) < 0
                or msc.fractal_dimension_3d(&frames[k, 0, 0], height, width, &out[k, 1]) < 0
                or msc.edge_entropy(&frames[k, 0, 0], height, width, True, &out[k, 2]) < 0
            ):
                raise MemoryError
    return np.asarray(out)


def scores(const double[:, ::1] counts):
    """Return the MSC score of each row of vote counts."""
    cdef double[:, ::1] fits = np.empty((counts.shape[0], 10))
    with nogil:
        if msc.fit_histograms(&counts[0, 0], counts.shape[0], counts.shape[1], False, &fits[0, 0]):
            raise ValueError("the fit needs two categories or more, and memory")
    return np.asarray(fits[:, 0])


def bootstrap(x, y, Py_ssize_t n_resamples, seed):
    """Return Spearman's rho of each column of x with y in each resample of the rows that have a y."""
    ranked = rank(x, y)
    cdef const int32_t[:, ::1] x_orders = ranked.x_orders
    cdef const int32_t[::1] n_present = ranked.n_present, y_order = ranked.y_order
    cdef Py_ssize_t n_columns = x_orders.shape[0], n = y_order.shape[0]
    # Each row is a unit of its own. Numbering them in their given order draws as `bootstrap_spearman` does.
    cdef const int32_t[::1] unit_of = ranked.rows.argsort().argsort().astype(np.int32)
    cdef const int32_t[::1] strata = np.array([0, n], np.int32)
    cdef uint8_t[::1] scratch = np.empty(msc.bootstrap_scratch_bytes(n, n, 0), np.uint8)
    cdef double[:, ::1] out = np.empty((n_resamples, n_columns))
    cdef uint64_t key = seed_key(seed)
    with nogil:
        if msc.spearman_bootstrap(
            &x_orders[0, 0], &n_present[0], n_columns, &y_order[0], n, &unit_of[0], NULL, 0,
            &strata[0], 1, n, key, 0, n_resamples, &out[0, 0], &scratch[0],
        ):
            raise ValueError("there are too many rows")
    return np.asarray(out)


def permutations(x, y, Py_ssize_t n_resamples, seed):
    """Return Spearman's rho of each column of x with each permutation of y."""
    ranked = rank(x, y)
    cdef const int32_t[:, ::1] x_cells = ranked.x_cells
    cdef const int32_t[::1] y_order = ranked.y_order
    cdef Py_ssize_t n_columns = x_cells.shape[0], n = y_order.shape[0]
    cdef uint8_t[::1] scratch = np.empty(msc.permutation_scratch_bytes(n), np.uint8)
    cdef double[:, ::1] out = np.empty((n_resamples, n_columns))
    cdef uint64_t key = seed_key(seed)
    with nogil:
        if msc.spearman_permutations(
            &x_cells[0, 0], n_columns, &y_order[0], n, key, 0, n_resamples, &out[0, 0], &scratch[0]
        ):
            raise ValueError("there are too many rows")
    return np.asarray(out)
