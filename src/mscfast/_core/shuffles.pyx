"""Random permutations of a sorted variable, and its Spearman correlations under them."""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from mscfast._core.bulk_draws cimport BATCH, draw_batch
from mscfast._core.rank_sums cimport BUNDLE, LINE, Sums, Table, correlation, on_line, sum_ranks
from mscfast._core.streams cimport open_stream

import numpy as np

ctypedef fused value_t:
    int32_t
    double


cdef void shuffle(
    const value_t* values, Py_ssize_t n, Py_ssize_t n_equal, uint64_t stream, value_t* out
) noexcept nogil:
    """Fisher and Yates's shuffle, inside out. The first `n_equal` values need no order among themselves."""
    cdef uint32_t drawn[BATCH]
    cdef Py_ssize_t k, done, count, i
    for k in range(n_equal):
        out[k] = values[k]
    for done from 0 <= done < n - n_equal by BATCH:
        count = min(n - n_equal - done, BATCH)
        draw_batch(stream, done, count, <uint32_t>n_equal + 1, 1, drawn)
        for k in range(count):
            i = n_equal + done + k
            out[i] = out[drawn[k]]
            out[drawn[k]] = values[i]


cdef api size_t permutation_scratch_bytes(Py_ssize_t n_rows) noexcept nogil:
    """Return the size of the scratch memory that one thread needs for `spearman_permutations`."""
    return LINE + n_rows * (2 * LINE + 2 * sizeof(int32_t))


cdef api int spearman_permutations(
    const int32_t* x_cells, Py_ssize_t n_columns, const int32_t* y_order, Py_ssize_t n_rows,
    uint64_t key, Py_ssize_t start, Py_ssize_t stop, double* out, void* memory,
) noexcept nogil:
    """Write Spearman's rho of each column with y, in permutations `start..stop` of y, to the rows of `out`.

    The rows are sorted by y. In each permutation, y is ranked anew among the rows where a column has a value.

    x_cells: `n_columns` runs of `n_rows` cells. A cell is 0 for a missing value, and otherwise
        `2 * (2 * rank - count - 1) + 1`, for the average rank from 1 among the column's `count` values.
    y_order: entry k is `~k` if y is the same in the next row, and otherwise `k`.
    out: `(stop - start) * n_columns` values. NaN marks a permutation in which a variable is constant.
    memory: `permutation_scratch_bytes(n_rows)` bytes of this thread's own.

    Return 0, or 1 if there are no rows, or 2**30 or more.
    """
    if not 0 < n_rows < 1 << 30:
        return 1
    cdef int32_t* cells = <int32_t*>on_line(memory)
    cdef int32_t* partner = cells + n_rows * BUNDLE
    cdef int32_t* places = partner + n_rows * BUNDLE
    cdef int32_t* shuffled = places + n_rows
    cdef const int32_t* column
    cdef int32_t total[BUNDLE]
    cdef Sums sums
    cdef double x_squares
    cdef Py_ssize_t first, j, k, lane, count, n_equal = 1
    while n_equal < n_rows and y_order[n_equal - 1] < 0:
        n_equal += 1
    for k in range(n_rows):
        places[k] = <int32_t>k
    for first from start <= first < stop by BUNDLE:
        for lane in range(BUNDLE):
            shuffle(places, n_rows, n_equal, open_stream(key, first + lane), shuffled)
            for k in range(n_rows):
                partner[BUNDLE * <Py_ssize_t>shuffled[k] + lane] = <int32_t>k
        for j in range(n_columns):
            column = x_cells + j * n_rows
            count, x_squares = 0, 0
            for k in range(n_rows):
                count += column[k] & 1
                x_squares += <double>(column[k] >> 1) * (column[k] >> 1)
            for lane in range(BUNDLE):
                total[lane] = <int32_t>count
            for k in range(n_rows * BUNDLE):
                cells[k] = column[partner[k]]
            sums = sum_ranks[int32_t](Table(cells, 1, NULL, NULL), y_order, n_rows, total)
            for lane in range(min(stop - first, BUNDLE)):
                out[(first - start + lane) * n_columns + j] = correlation(
                    sums.products[lane], x_squares, sums.squares[lane]
                )
    return 0


def spearman(
    const int32_t[:, ::1] x_cells, const int32_t[::1] y_order, uint64_t key, Py_ssize_t start,
    double[:, ::1] out,
):
    """Fill `out` with the correlations of the permutations from `start` on."""
    cdef Py_ssize_t n_rows = y_order.shape[0]
    cdef uint8_t[::1] memory = np.empty(permutation_scratch_bytes(n_rows), np.uint8)
    with nogil:
        spearman_permutations(
            &x_cells[0, 0], out.shape[1], &y_order[0], n_rows, key, start, start + out.shape[0], &out[0, 0],
            &memory[0],
        )


def permute(const double[::1] values, uint64_t key, Py_ssize_t start, double[:, ::1] out):
    """Fill the rows of `out` with the permutations from `start` on: the same ones that `spearman` makes."""
    cdef Py_ssize_t n = values.shape[0], n_equal = 1, b
    with nogil:
        while n_equal < n and values[n_equal] == values[0]:
            n_equal += 1
        for b in range(out.shape[0]):
            shuffle(&values[0], n, n_equal, open_stream(key, start + b), &out[b, 0])
