"""The statistics of pooled maps, which have a row of FILTERS responses for each patch.

A share is a response over the sum of its patch. Each statistic is NaN if it would divide by zero.
"""

from libc.math cimport NAN
from libc.string cimport memset

from mscfast._core.summaries cimport median, variance


cdef enum:
    FILTERS = 96
    SIMILARITY_GRID = 8
    COMPARED = SIMILARITY_GRID * SIMILARITY_GRID  # patches


cdef inline double over_filters(const double* values) noexcept nogil:
    cdef double total = 0
    cdef int k
    for k in range(FILTERS // 4):
        total += (values[4 * k] + values[4 * k + 1]) + (values[4 * k + 2] + values[4 * k + 3])
    return total


cdef inline bint fill_shares(const float* patch, double* shares) noexcept nogil:
    """Return whether any filter responds."""
    cdef int k
    for k in range(FILTERS):
        shares[k] = patch[k]
    cdef double total = over_filters(shares)
    for k in range(FILTERS):
        shares[k] /= total
    return total > 0


cdef inline bint share_moments(
    const float* patches, Py_ssize_t count, double* means, double* variances
) noexcept nogil:
    """Write each filter's mean share and its variance. Return whether some filter responds in every patch."""
    cdef double origin[FILTERS]
    cdef double shares[FILTERS]
    cdef Py_ssize_t patch, k
    memset(means, 0, sizeof(shares))
    memset(variances, 0, sizeof(shares))
    fill_shares(patches, origin)
    for patch in range(count):
        if not fill_shares(patches + patch * FILTERS, shares):
            return False
        for k in range(FILTERS):
            means[k] += shares[k] - origin[k]
            variances[k] += (shares[k] - origin[k]) * (shares[k] - origin[k])
    for k in range(FILTERS):
        variances[k] = max(variances[k] - means[k] * means[k] / count, 0.0) / count
        means[k] = origin[k] + means[k] / count
    return True


cdef inline double sparseness(const float* patches, Py_ssize_t count) noexcept nogil:
    """Return the variance of all shares: that within filters plus that between them."""
    cdef double means[FILTERS]
    cdef double variances[FILTERS]
    if not share_moments(patches, count, means, variances):
        return NAN
    return over_filters(variances) / <double>FILTERS + variance(means, FILTERS)


cdef inline double variability(const float* patches, Py_ssize_t count) noexcept nogil:
    """Return the median over filters of the variance of their shares."""
    cdef double means[FILTERS]
    cdef double variances[FILTERS]
    return median(variances, FILTERS) if share_moments(patches, count, means, variances) else NAN


cdef inline double symmetry(const float* first, const float* second, Py_ssize_t count) noexcept nogil:
    """Return 1 − Σ|A − B| / Σ max(A, B), which is Σ min(A, B) / Σ max(A, B)."""
    cdef double smaller[FILTERS]
    cdef double larger[FILTERS]
    cdef Py_ssize_t patch, k
    memset(smaller, 0, sizeof(smaller))
    memset(larger, 0, sizeof(larger))
    for patch in range(count):
        for k in range(FILTERS):
            smaller[k] += min(first[patch * FILTERS + k], second[patch * FILTERS + k])
            larger[k] += max(first[patch * FILTERS + k], second[patch * FILTERS + k])
    return over_filters(smaller) / over_filters(larger)


cdef inline double similarity(const float* patches, const float* whole) noexcept nogil:
    """Return the median over patches of the overlap of their shares with the whole picture's."""
    cdef double of_whole[FILTERS]
    cdef double shares[FILTERS]
    cdef double overlaps[COMPARED]
    cdef Py_ssize_t patch, k
    fill_shares(whole, of_whole)
    for patch in range(COMPARED):
        if not fill_shares(patches + patch * FILTERS, shares):
            return NAN
        for k in range(FILTERS):
            shares[k] = min(shares[k], of_whole[k])
        overlaps[patch] = over_filters(shares)
    return median(overlaps, COMPARED)
