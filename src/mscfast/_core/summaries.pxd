"""Small statistics that finish a property inside its kernel, where they do not hold the GIL."""

from libc.math cimport log2
from libc.stdint cimport int64_t
from libc.stdlib cimport qsort

cdef struct Line:  # a least-squares fit, updated point by point from all zeros
    double points, mean_x, mean_y, xx, xy


cdef inline void add_point(Line* line, double x, double y) noexcept nogil:
    cdef double step = x - line.mean_x
    line.points += 1
    line.mean_x += step / line.points
    line.mean_y += (y - line.mean_y) / line.points
    line.xx += step * (x - line.mean_x)
    line.xy += step * (y - line.mean_y)


cdef inline double slope(const Line* line) noexcept nogil:
    return line.xy / line.xx


cdef inline double residual(const Line* line, double x, double y) noexcept nogil:
    return y - line.mean_y - slope(line) * (x - line.mean_x)


cdef inline double variance(const double* values, Py_ssize_t count) noexcept nogil:
    """Return the population variance."""
    cdef double mean = 0, squares = 0
    cdef Py_ssize_t i
    for i in range(count):
        mean += values[i]
    mean /= count
    for i in range(count):
        squares += (values[i] - mean) * (values[i] - mean)
    return squares / count


cdef inline int compare_doubles(const void* a, const void* b) noexcept nogil:
    cdef double first = (<const double*>a)[0], second = (<const double*>b)[0]
    return (first > second) - (first < second)


cdef inline double median(double* values, Py_ssize_t count) noexcept nogil:
    """Sort the values, and return their median."""
    qsort(values, count, sizeof(double), compare_doubles)
    return (values[(count - 1) // 2] + values[count // 2]) / 2


cdef inline double entropy(const int64_t* counts, Py_ssize_t size) noexcept nogil:
    """Return the entropy, in bits, of counts that are not all zero."""
    cdef double total = 0, bits = 0
    cdef Py_ssize_t i
    for i in range(size):
        total += counts[i]
    for i in range(size):
        if counts[i]:
            bits -= counts[i] / total * log2(counts[i] / total)
    return bits
