"""PHOG's histograms of gradient directions."""

from libc.math cimport sqrtf
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t
from libc.stdlib cimport calloc, free

cdef enum:
    BLOCK = 512
    REACH = 510  # the largest doubled difference
    SIDE = 2 * REACH + 1
    COPIES = 4  # of each histogram, so that a run of one direction does not wait on one sum


cdef inline int16_t strongest(int16_t l, int16_t a, int16_t b) noexcept nogil:
    """Return the difference of largest magnitude, the positive one on a tie."""
    cdef int16_t high = max(l, a, b), low = min(l, a, b)
    return high if <int16_t>(high + low) >= 0 else low


cdef inline void differences(
    const uint8_t* after, const uint8_t* before, Py_ssize_t plane_size, Py_ssize_t count, int16_t factor,
    int16_t* out,
) noexcept nogil:
    cdef Py_ssize_t i, a = plane_size, b = 2 * plane_size
    for i in range(count):
        out[i] = factor * strongest(
            after[i] - before[i], after[a + i] - before[a + i], after[b + i] - before[b + i]
        )


cdef void row_gradients(
    const uint8_t* planes, Py_ssize_t height, Py_ssize_t width, Py_ssize_t y, int16_t* gx, int16_t* gy
) noexcept nogil:
    """Write twice the gradient of a row, which is a whole number."""
    cdef Py_ssize_t size = height * width, above = max(y - 1, 0), below = min(y + 1, height - 1)
    cdef const uint8_t* row = planes + y * width
    differences(planes + below * width, planes + above * width, size, width, 3 - <int>(below - above), gy)
    differences(row + 1, row, size, 1, 2, gx)
    differences(row + 2, row, size, width - 2, 1, gx + 1)
    differences(row + width - 1, row + width - 2, size, 1, 2, gx + width - 1)


cdef void add_row(
    const int16_t* gx, const int16_t* gy, const int64_t* borders, Py_ssize_t width, const uint8_t* bin_of,
    double* sums,
) noexcept nogil:
    cdef int32_t entry[BLOCK]
    cdef double strength[BLOCK]
    cdef Py_ssize_t start = 0, cell = 0, count, i, stop
    cdef int32_t x, y
    cdef double* histogram
    while start < width:
        count = min(width - start, <Py_ssize_t>BLOCK)
        for i in range(count):
            x, y = gx[start + i], gy[start + i]
            entry[i] = (y + REACH) * SIDE + x + REACH
            strength[i] = sqrtf(<float>(x * x + y * y))
        i = 0
        while i < count:
            while borders[cell + 1] <= start + i:
                cell += 1
            histogram = sums + cell * (256 + 1) * COPIES
            stop = min(borders[cell + 1] - start, count)
            while i < stop:
                histogram[bin_of[entry[i]] * COPIES + (i & (COPIES - 1))] += strength[i]
                i += 1
        start += count


cdef check_borders(const int64_t[::1] borders, Py_ssize_t cells, Py_ssize_t size):
    cdef Py_ssize_t i
    if borders.shape[0] != cells + 1 or borders[0] != 0 or borders[cells] != size:
        raise ValueError("the borders must span the picture")
    for i in range(cells):
        if borders[i] > borders[i + 1]:
            raise ValueError("the borders must not decrease")


def cell_histograms(
    const uint8_t[:, :, ::1] planes, const int64_t[::1] rows, const int64_t[::1] columns,
    const uint8_t[:, ::1] bin_of, double[:, :, ::1] out,
):
    """Fill ``out[row, column, bin]`` with the summed gradient strength between the given cell borders.

    ``bin_of[510 + 2 gy, 510 + 2 gx]`` is the bin of a gradient.
    """
    cdef Py_ssize_t height = planes.shape[1], width = planes.shape[2], row, column, k, y, copy
    if planes.shape[0] != 3 or min(height, width) < 2:
        raise ValueError("planes must be 3 × H × W, with sides of at least 2")
    if bin_of.shape[0] != SIDE or bin_of.shape[1] != SIDE or out.shape[2] > 256:
        raise ValueError("bin_of must be 1021 × 1021, for at most 256 bins")
    check_borders(rows, out.shape[0], height)
    check_borders(columns, out.shape[1], width)
    cdef int16_t* gradient = <int16_t*>calloc(2 * width, sizeof(int16_t))
    cdef double* sums = <double*>calloc(out.shape[1] * (256 + 1) * COPIES, sizeof(double))
    cdef double* copies
    try:
        if not gradient or not sums:
            raise MemoryError
        with nogil:
            for row in range(out.shape[0]):
                for y in range(rows[row], rows[row + 1]):
                    row_gradients(&planes[0, 0, 0], height, width, y, gradient, gradient + width)
                    add_row(gradient, gradient + width, &columns[0], width, &bin_of[0, 0], sums)
                for column in range(out.shape[1]):
                    for k in range(out.shape[2]):
                        copies = sums + (column * (256 + 1) + k) * COPIES
                        out[row, column, k] = 0
                        for copy in range(COPIES):
                            out[row, column, k] += copies[copy] / 2
                            copies[copy] = 0
    finally:
        free(gradient)
        free(sums)
