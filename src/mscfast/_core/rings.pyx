"""Radial means of the spectrum of a real square plane."""

from cython cimport floating
from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.stdlib cimport calloc, free

cdef enum:
    BLOCK = 256


cdef void add_row(
    const floating* cells, Py_ssize_t start, Py_ssize_t stop, int shift, double v, bint amplitude,
    double weight, Py_ssize_t rings, double* sums,
) noexcept nogil:
    """Add the cells of a row to the sum and the count of their ring. Column x lies at u = x + shift."""
    cdef int32_t ring[BLOCK]
    cdef double value[BLOCK]
    cdef double real, imaginary, u
    cdef int count, i
    if abs(v) >= rings:
        return
    stop = min(stop, <Py_ssize_t>sqrt(<double>rings * rings - v * v) + 2)
    while start < stop:
        count = <int>min(stop - start, <Py_ssize_t>BLOCK)
        for i in range(count):
            u = <double>start + (i + shift)
            ring[i] = min(<int32_t>(sqrt(u * u + v * v) + 0.5), <int32_t>rings)
            real, imaginary = cells[2 * (start + i)], cells[2 * (start + i) + 1]
            value[i] = real * real + imaginary * imaginary
            value[i] = weight * (sqrt(value[i]) if amplitude else value[i])
        for i in range(count):
            sums[2 * ring[i]] += value[i]
            sums[2 * ring[i] + 1] += weight
        start += count


def radial_means(const floating[:, ::1] spectrum, bint amplitude, double[::1] out):
    """Fill ``out[r]`` with the mean power, or amplitude, at radius r of the centred whole spectrum.

    ``spectrum`` is the first columns of `numpy.fft.rfft2` of an N × N plane, as real and imaginary parts.
    For odd N, the rings' centre is one cell past zero frequency on each axis. An empty ring gets NaN.
    """
    cdef Py_ssize_t side = spectrum.shape[0], columns = spectrum.shape[1] // 2, rings = out.shape[0], y, r
    cdef Py_ssize_t mirrored = min(columns, (side + 1) // 2)  # columns from 1 to here stand for two
    cdef const floating* row
    cdef double v
    if side < 1 or not 1 <= columns <= side // 2 + 1 or rings > side:
        raise ValueError("the spectrum must be part of a real plane's, with no more rings than rows")
    cdef double* sums = <double*>calloc(2 * (rings + 1), sizeof(double))
    if not sums:
        raise MemoryError
    with nogil:
        for y in range(side):
            row = &spectrum[y, 0]
            v = y if y < (side + 1) // 2 else y - side
            if side % 2:
                add_row(row, 0, columns, -1, v - 1, amplitude, 1, rings, sums)
                add_row(row, 1, columns, 1, v + 1, amplitude, 1, rings, sums)
            else:
                add_row(row, 0, 1, 0, v, amplitude, 1, rings, sums)
                add_row(row, 1, mirrored, 0, v, amplitude, 2, rings, sums)
                add_row(row, mirrored, columns, 0, v, amplitude, 1, rings, sums)
        for r in range(rings):
            out[r] = sums[2 * r] / sums[2 * r + 1]
    free(sums)
