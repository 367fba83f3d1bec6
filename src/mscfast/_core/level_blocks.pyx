"""Passes over the levels of a mixed model, with matrices that have a row for each effect of each grouping.

Each row of `groupings` has a grouping's range of effects, and its range of columns of Z.
Arrays have a row for each column of Z. Effect c mixes only with those in the range `reach[c]`.
"""

from mscfast._core.dot_product cimport dot

ctypedef Py_ssize_t Index


def transform(
    const Index[:, ::1] groupings, const Index[:, ::1] reach, const double[:, :] matrix,
    const double[:, ::1] source, double[:, ::1] out,
):
    """Write each level's rows of `source`, multiplied by its block of `matrix`."""
    cdef Index m = out.shape[1], k, level, c, t, s, first, width
    cdef const double* row
    cdef double* target
    cdef double value
    with nogil:
        for k in range(groupings.shape[0]):
            first, width = groupings[k, 0], groupings[k, 1] - groupings[k, 0]
            if width == 1:
                row, target = &source[groupings[k, 2], 0], &out[groupings[k, 2], 0]
                value = matrix[first, first]
                for s in range((groupings[k, 3] - groupings[k, 2]) * m):
                    target[s] = value * row[s]
                continue
            level = groupings[k, 2]
            while level < groupings[k, 3]:
                for c in range(first, first + width):
                    target = &out[level + c - first, 0]
                    for s in range(m):
                        target[s] = 0
                    for t in range(reach[c, 0], reach[c, 1]):
                        row, value = &source[level + t - first, 0], matrix[c, t]
                        for s in range(m):
                            target[s] += value * row[s]
                level += width


def outer_sums(
    const Index[:, ::1] groupings, const Index[:, ::1] reach, const double[:, ::1] left,
    const double[:, ::1] right, double[:, ::1] out,
):
    """Add up each level's rows of `left` times its rows of `right`, transposed."""
    cdef Index m = left.shape[1], k, level, c, t, first, width
    with nogil:
        for k in range(groupings.shape[0]):
            first, width, level = groupings[k, 0], groupings[k, 1] - groupings[k, 0], groupings[k, 2]
            if width == 1:
                out[first, first] += dot(&left[level, 0], &right[level, 0], (groupings[k, 3] - level) * m)
                continue
            while level < groupings[k, 3]:
                for c in range(first, first + width):
                    for t in range(reach[c, 0], reach[c, 1]):
                        out[c, t] += dot(&left[level + c - first, 0], &right[level + t - first, 0], m)
                level += width


def directions(
    const Index[:, ::1] groupings, const Index[::1] rows, const Index[::1] columns, const double[::1] scores,
    double[:, ::1] out,
):
    """For each pair of effects, write each level's score of the one into its row of the other."""
    cdef Index k, pair, level, i, j
    with nogil:
        for k in range(groupings.shape[0]):
            for pair in range(rows.shape[0]):
                if groupings[k, 0] <= rows[pair] < groupings[k, 1]:
                    i, j = rows[pair] - groupings[k, 0], columns[pair] - groupings[k, 0]
                    level = groupings[k, 2]
                    while level < groupings[k, 3]:
                        out[level + i, pair], out[level + j, pair] = scores[level + j], scores[level + i]
                        level += groupings[k, 1] - groupings[k, 0]


def traces(
    const Index[:, ::1] groupings, const Index[:, ::1] reach, const Index[::1] at, const double[::1] values,
    double[:, ::1] out,
):
    """Add up each level's own square of I − C, where column j of C has its diagonal at `values[at[j]]`."""
    cdef Index k, level, c, t
    cdef double total
    with nogil:
        for k in range(groupings.shape[0]):
            for c in range(groupings[k, 0], groupings[k, 1]):
                for t in range(c, reach[c, 1]):
                    level, total = groupings[k, 2] + c - groupings[k, 0], 0
                    while level < groupings[k, 3]:
                        total += (t == c) - values[at[level] + t - c]
                        level += groupings[k, 1] - groupings[k, 0]
                    out[c, t] = out[t, c] = total
