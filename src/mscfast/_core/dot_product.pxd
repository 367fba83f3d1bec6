"""A dot product that vectorises, and rounds alike on every instruction set."""


cdef inline double dot(const double* a, const double* b, Py_ssize_t count) noexcept nogil:
    cdef double[4] sums = [0, 0, 0, 0]
    cdef Py_ssize_t group, i
    for group in range(count >> 2):
        for i in range(4):
            sums[i] += a[4 * group + i] * b[4 * group + i]
    for i in range(count & ~3, count):
        sums[0] += a[i] * b[i]
    return sums[0] + sums[1] + sums[2] + sums[3]
