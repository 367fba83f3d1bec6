"""Passes over the rows of a mixed model's matrix Z.

Row i has the numbers `z[i, bounds[k]:bounds[k + 1]]` from column `columns[i, k]` on, for each grouping k.
`scale` is Λ, which turns such a row into one of Z Λ; its column c is 0 outside the rows `reach[c]`. `places`
and `at` say where the equations' entries lie.
"""

import numpy as np

ctypedef Py_ssize_t Index


def times(
    const Index[:, ::1] columns, const Index[::1] bounds, const double[:, ::1] z,
    const double[:, ::1] effects, double[:, ::1] out,
):
    """Add Z times `effects` to `out`."""
    cdef Index m = out.shape[1], i, k, c, s
    cdef const double* source
    cdef double* target
    cdef double value
    with nogil:
        for i in range(columns.shape[0]):
            target = &out[i, 0]
            for k in range(columns.shape[1]):
                source = &effects[columns[i, k], 0]
                for c in range(bounds[k], bounds[k + 1]):
                    value = z[i, c]
                    if m == 1:
                        target[0] += value * source[0]
                    else:
                        for s in range(m):
                            target[s] += value * source[s]
                    source += m


def sums(
    const Index[:, ::1] columns, const Index[::1] bounds, const double[:, ::1] z, const double[:, ::1] by_row,
    double[:, ::1] out,
):
    """Add Zᵀ times `by_row` to `out`."""
    cdef Index m = out.shape[1], i, k, c, s
    cdef const double* source
    cdef double* target
    cdef double value
    with nogil:
        for i in range(columns.shape[0]):
            source = &by_row[i, 0]
            for k in range(columns.shape[1]):
                target = &out[columns[i, k], 0]
                for c in range(bounds[k], bounds[k + 1]):
                    value = z[i, c]
                    if m == 1:
                        target[0] += value * source[0]
                    else:
                        for s in range(m):
                            target[s] += value * source[s]
                    target += m


cdef inline void scale_row(
    const double* row, const double[:, ::1] scale, const Index[:, ::1] reach, double* out
) noexcept nogil:
    cdef Index c, t
    cdef double total
    for c in range(reach.shape[0]):
        total = 0
        for t in range(reach[c, 0], reach[c, 1]):
            total += row[t] * scale[t, c]
        out[c] = total


def assemble(
    const Index[:, ::1] columns, const Index[::1] bounds, const double[:, ::1] z, const double[:, ::1] scale,
    const Index[:, ::1] reach, const double[::1] weights, const int[:, ::1] places, const Index[::1] at,
    double[::1] values,
):
    """Add the lower triangle of Λᵀ Zᵀ W Z Λ to `values`. Without `weights`, W is the identity."""
    cdef double[::1] scratch = np.empty(z.shape[1])
    cdef double* row = &scratch[0]
    cdef double* target
    cdef Index n_groupings = columns.shape[1], i, a, b, c, e, pair, place
    cdef double value, w = 1
    cdef bint weighted = weights is not None
    with nogil:
        for i in range(columns.shape[0]):
            scale_row(&z[i, 0], scale, reach, row)
            if weighted:
                w = weights[i]
            pair = 0
            for a in range(n_groupings):
                for c in range(bounds[a], bounds[a + 1]):
                    value, target = w * row[c], &values[at[columns[i, a] + c - bounds[a]]]
                    for e in range(c, bounds[a + 1]):
                        target[e - c] += value * row[e]
                    for b in range(a + 1, n_groupings):
                        place = places[i, pair + b - a - 1]
                        if place >= 0:
                            place += bounds[a] - c - bounds[b]
                            for e in range(bounds[b], bounds[b + 1]):
                                target[place + e] += value * row[e]
                pair += n_groupings - a - 1


def leverages(
    const Index[:, ::1] columns, const Index[::1] bounds, const double[:, ::1] z, const double[:, ::1] scale,
    const Index[:, ::1] reach, const int[:, ::1] places, const Index[::1] at, const double[::1] values,
    double[::1] out,
):
    """Write the diagonal of Z Λ C Λᵀ Zᵀ, where `values` holds the lower triangle of C."""
    cdef double[::1] scratch = np.empty(z.shape[1])
    cdef double* row = &scratch[0]
    cdef const double* source
    cdef Index n_groupings = columns.shape[1], i, a, b, c, e, pair, place
    cdef double total, half
    with nogil:
        for i in range(columns.shape[0]):
            scale_row(&z[i, 0], scale, reach, row)
            pair, total = 0, 0
            for a in range(n_groupings):
                for c in range(bounds[a], bounds[a + 1]):
                    source = &values[at[columns[i, a] + c - bounds[a]]]
                    half = source[0] * row[c] / 2
                    for e in range(c + 1, bounds[a + 1]):
                        half += source[e - c] * row[e]
                    for b in range(a + 1, n_groupings):
                        place = places[i, pair + b - a - 1]
                        if place >= 0:
                            place += bounds[a] - c - bounds[b]
                            for e in range(bounds[b], bounds[b + 1]):
                                half += source[place + e] * row[e]
                    total += 2 * half * row[c]
                pair += n_groupings - a - 1
            out[i] = total
