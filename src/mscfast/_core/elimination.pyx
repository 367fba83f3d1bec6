"""The sparse part of the factorisation L D Lᵀ of a mixed model's equations, its solves and its inverse.

Columns before `n_sparse` keep only their pattern: column j has the rows `rows[starts[j]:starts[j + 1]]`,
itself first. The other columns fill in, and follow in the same array of values as one square block in Fortran
order, which LAPACK handles. Only the lower triangle is kept.
"""

from libc.math cimport log
from libc.stdlib cimport qsort
from libc.string cimport memset

import numpy as np

# Work on a dense column is about 50 times cheaper for each entry, and there are count² entries.
cdef enum:
    DENSE_RATIO = 7


ctypedef struct Layout:
    const Py_ssize_t* starts
    const Py_ssize_t* rows
    Py_ssize_t n_sparse
    Py_ssize_t n_dense


cdef int compare(const void* a, const void* b) noexcept nogil:
    return ((<const Py_ssize_t*>a)[0] > (<const Py_ssize_t*>b)[0]) - (
        (<const Py_ssize_t*>a)[0] < (<const Py_ssize_t*>b)[0]
    )


def pattern(const Py_ssize_t[::1] a_starts, const Py_ssize_t[::1] a_rows, Py_ssize_t most_entries):
    """Return `starts` and `rows` of the factor, for the lower triangle of a matrix with a full diagonal."""
    cdef Py_ssize_t n = a_starts.shape[0] - 1, j = 0, k, child, row, end = 0, count
    cdef Py_ssize_t[::1] starts = np.zeros(n + 1, np.intp), rows = np.empty(a_rows.shape[0] + n, np.intp)
    cdef Py_ssize_t[::1] seen_in = np.full(n, -1, np.intp)
    cdef Py_ssize_t[::1] first_child = np.full(n, -1, np.intp), sibling = np.empty(n, np.intp)
    while j < n and end < most_entries:
        if end + n > rows.shape[0]:
            rows = np.resize(rows, 2 * rows.shape[0])
        for k in range(a_starts[j], a_starts[j + 1]):
            rows[end] = a_rows[k]
            seen_in[a_rows[k]] = j
            end += 1
        child = first_child[j]
        while child >= 0:
            for k in range(starts[child] + 1, starts[child + 1]):
                row = rows[k]
                if seen_in[row] != j:
                    rows[end] = row
                    seen_in[row] = j
                    end += 1
            child = sibling[child]
        count = end - starts[j]
        if DENSE_RATIO * count > n - j:
            break
        if count > a_starts[j + 1] - a_starts[j]:
            qsort(&rows[starts[j]], count, sizeof(Py_ssize_t), compare)
        if count > 1:
            row = rows[starts[j] + 1]
            sibling[j], first_child[row] = first_child[row], j
        j += 1
        starts[j] = end
    return np.array(starts[:j + 1]), np.array(rows[:starts[j] + 1])


cdef Layout layout_of(const Py_ssize_t[::1] starts, const Py_ssize_t[::1] rows, Py_ssize_t n):
    return Layout(&starts[0], &rows[0], starts.shape[0] - 1, n - starts.shape[0] + 1)


cdef inline const Py_ssize_t* locate(
    const Layout* layout, const Py_ssize_t* wanted, Py_ssize_t count, Py_ssize_t* found, Py_ssize_t* base
) noexcept nogil:
    """Find rising rows in the column of the first of them: row k is at `base + returned[k]`."""
    cdef Py_ssize_t column = wanted[0], place, k
    if column >= layout.n_sparse:
        place = layout.starts[layout.n_sparse] + (column - layout.n_sparse) * layout.n_dense
        base[0] = place - layout.n_sparse
        return wanted
    base[0] = 0
    place = layout.starts[column]
    for k in range(count):
        while layout.rows[place] != wanted[k]:
            place += 1
        found[k] = place
    return found


def factor(
    const Py_ssize_t[::1] a_starts, const Py_ssize_t[::1] a_rows, const double[::1] a_values,
    const double[::1] scale, const Py_ssize_t[::1] starts, const Py_ssize_t[::1] rows, double[::1] values,
):
    """Eliminate the sparse columns of `scale A scale + I`, and return the logarithm of their pivots' product.

    The dense block is left holding what remains to be factorised.
    """
    cdef Py_ssize_t n = scale.shape[0], j, k, i, first, count, base
    cdef Layout layout = layout_of(starts, rows, n)
    cdef Py_ssize_t[::1] found = np.empty(n, np.intp)
    cdef const Py_ssize_t* places
    cdef double pivot, multiplier, logarithm = 0
    with nogil:
        memset(&values[0], 0, values.shape[0] * sizeof(double))
        for j in range(n):
            first, count = a_starts[j], a_starts[j + 1] - a_starts[j]
            places = locate(&layout, &a_rows[first], count, &found[0], &base)
            for k in range(count):
                values[base + places[k]] = scale[j] * a_values[first + k] * scale[a_rows[first + k]]
            values[base + places[0]] += 1
        for j in range(layout.n_sparse):
            pivot = values[starts[j]]
            logarithm += log(pivot)
            for k in range(starts[j] + 1, starts[j + 1]):
                count = starts[j + 1] - k
                places = locate(&layout, &rows[k], count, &found[0], &base)
                multiplier = values[k] / pivot
                for i in range(count):
                    values[base + places[i]] -= multiplier * values[k + i]
                values[k] = multiplier
    return logarithm


def solve_down(
    const Py_ssize_t[::1] starts, const Py_ssize_t[::1] rows, const double[::1] values, double[:, ::1] sides
):
    """Apply the inverse of L D, in its sparse columns, to right-hand sides."""
    cdef Py_ssize_t j, k, side, row
    cdef double multiplier
    with nogil:
        for j in range(starts.shape[0] - 1):
            for k in range(starts[j] + 1, starts[j + 1]):
                row, multiplier = rows[k], values[k]
                for side in range(sides.shape[1]):
                    sides[row, side] -= multiplier * sides[j, side]
            multiplier = 1 / values[starts[j]]
            for side in range(sides.shape[1]):
                sides[j, side] *= multiplier


def solve_up(
    const Py_ssize_t[::1] starts, const Py_ssize_t[::1] rows, const double[::1] values, double[:, ::1] sides
):
    """Apply the inverse of Lᵀ, in its sparse columns, to right-hand sides."""
    cdef Py_ssize_t j, k, side, row
    cdef double multiplier
    with nogil:
        for j in range(starts.shape[0] - 2, -1, -1):
            for k in range(starts[j] + 1, starts[j + 1]):
                row, multiplier = rows[k], values[k]
                for side in range(sides.shape[1]):
                    sides[j, side] -= multiplier * sides[row, side]


def invert(const Py_ssize_t[::1] starts, const Py_ssize_t[::1] rows, double[::1] values, Py_ssize_t n):
    """Replace the sparse columns with the inverse matrix's entries, once the dense block holds its own.

    By Takahashi's equations, a column of the inverse needs only later entries within the same pattern.
    """
    cdef Layout layout = layout_of(starts, rows, n)
    cdef Py_ssize_t[::1] found = np.empty(n, np.intp)
    cdef double[::1] column = np.empty(n)
    cdef const Py_ssize_t* places
    cdef Py_ssize_t j, k, i, first, count, base
    cdef double entry, total, multiplier, diagonal
    with nogil:
        for j in range(layout.n_sparse - 1, -1, -1):
            first, count = starts[j] + 1, starts[j + 1] - starts[j] - 1
            memset(&column[0], 0, count * sizeof(double))
            diagonal = 1 / values[first - 1]
            for k in range(count):
                places = locate(&layout, &rows[first + k], count - k, &found[0], &base)
                multiplier = values[first + k]
                total = column[k] + values[base + places[0]] * multiplier
                for i in range(1, count - k):
                    entry = values[base + places[i]]
                    total += entry * values[first + k + i]
                    column[k + i] += entry * multiplier
                diagonal += multiplier * total
                values[first + k] = -total
            values[first - 1] = diagonal
