"""PHOG's histograms of gradient directions, and the three properties that summarise them."""

from libc.math cimport NAN, rint, sqrt, sqrtf
from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.stdlib cimport calloc, free

from mscfast._core.summaries cimport median, variance

cdef enum:
    BLOCK = 512
    REACH = 510  # the largest doubled difference
    SIDE = 2 * REACH + 1
    COPIES = 8  # of each histogram, so that a run of one direction does not wait on one sum
    MOST_BINS = 256
    MOST_LEVELS = 6
    SUMS = (MOST_BINS + 1) * COPIES  # of a cell, spaced so that the cells spread over the cache's sets

cdef struct Pyramid:
    int levels, bins
    double* histograms[MOST_LEVELS + 1]  # [level][row][column][bin], from the whole picture down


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


cdef inline Py_ssize_t border(Py_ssize_t index, Py_ssize_t size, int level) noexcept nogil:
    return <Py_ssize_t>rint(<double>(index * size) / (1 << level))


cdef void add_gradients(
    const int16_t* gx, const int16_t* gy, Py_ssize_t count, const uint8_t* bin_of, double* sums
) noexcept nogil:
    """Add the strengths of up to BLOCK gradients to ``sums[bin][copy]``."""
    cdef int32_t entry[BLOCK + COPIES]
    cdef double strength[BLOCK + COPIES]
    cdef Py_ssize_t i, copy
    cdef int32_t x, y
    for i in range(count):
        x, y = gx[i], gy[i]
        entry[i] = (y + REACH) * SIDE + x + REACH
        strength[i] = sqrtf(<float>(x * x + y * y))
    for copy in range(COPIES):
        entry[count + copy], strength[count + copy] = 0, 0
    for i in range((count + COPIES - 1) // COPIES):
        for copy in range(COPIES):
            sums[<Py_ssize_t>bin_of[entry[i * COPIES + copy]] * COPIES + copy] += strength[i * COPIES + copy]


cdef void fill_pyramid(
    const uint8_t* planes, Py_ssize_t height, Py_ssize_t width, const uint8_t* bin_of, Pyramid* pyramid,
    double* sums, int16_t* gradient,
) noexcept nogil:
    """Sum a row of the smallest cells at a time, and add each to the cell that holds it on every level."""
    cdef int deepest = pyramid.levels, level, up
    cdef Py_ssize_t row, column, cell, k, x, y, stop, copy
    cdef double* copies
    cdef double total
    for row in range(1 << deepest):
        for y in range(border(row, height, deepest), border(row + 1, height, deepest)):
            row_gradients(planes, height, width, y, gradient, gradient + width)
            x = 0
            for column in range(1 << deepest):
                stop = border(column + 1, width, deepest)
                while x < stop:
                    k = min(stop - x, <Py_ssize_t>BLOCK)
                    add_gradients(gradient + x, gradient + width + x, k, bin_of, sums + column * SUMS)
                    x += k
        for column in range(1 << deepest):
            for k in range(pyramid.bins):
                copies, total = sums + column * SUMS + k * COPIES, 0
                for copy in range(COPIES):
                    total += copies[copy] / 2
                    copies[copy] = 0
                for level in range(deepest + 1):
                    up = deepest - level
                    cell = (row >> up << level) + (column >> up)
                    pyramid.histograms[level][cell * pyramid.bins + k] += total


cdef double scale_to_one(double* histogram, int bins) noexcept nogil:
    """Divide a histogram that is not empty by its total, and return that."""
    cdef double total = 0
    cdef int k
    for k in range(bins):
        total += histogram[k]
    for k in range(bins if total else 0):
        histogram[k] /= total
    return total


cdef (double, double, double) summarise(
    Pyramid* pyramid, const double* weights, double* scores
) noexcept nogil:
    """Return the total strength, self-similarity and anisotropy. ``scores`` has room for a level's cells."""
    cdef int bins = pyramid.bins, filled = 1, cells = 1, level, cell, k
    cdef double* whole = pyramid.histograms[0]
    cdef double* histogram
    cdef double total = scale_to_one(whole, bins), similarity = 0, all_weights = 0, ratio, overlap
    if not total:
        return 0, NAN, NAN
    for level in range(1, pyramid.levels + 1):
        cells *= 4
        for cell in range(cells):
            histogram, overlap = pyramid.histograms[level] + cell * bins, 0
            ratio = cells * scale_to_one(histogram, bins) / total
            filled += ratio > 0
            for k in range(bins):
                overlap += min(histogram[k], whole[k])
            scores[cell] = overlap * (ratio if ratio < 1 else 1 / ratio)
        similarity += weights[level - 1] * median(scores, cells)
        all_weights += weights[level - 1]
    cdef double spread = sqrt(variance(pyramid.histograms[pyramid.levels], cells * bins))
    return total, similarity / all_weights, spread / filled


def measure(
    const uint8_t[:, :, ::1] planes, const uint8_t[:, ::1] bin_of, int bins, const double[::1] weights
):
    """Return the total strength of the gradients, self-similarity and anisotropy: 0, NaN, NaN without any.

    ``bin_of[510 + 2 gy, 510 + 2 gx]`` is the bin of a gradient. ``weights`` has one for each level.
    """
    cdef Py_ssize_t height = planes.shape[1], width = planes.shape[2], level
    cdef (double, double, double) values
    cdef Pyramid pyramid
    if planes.shape[0] != 3 or min(height, width) < 2:
        raise ValueError("planes must be 3 × H × W, with sides of at least 2")
    if bin_of.shape[0] != SIDE or bin_of.shape[1] != SIDE or not 1 <= bins <= MOST_BINS:
        raise ValueError("bin_of must be 1021 × 1021, for at most 256 bins")
    if not 1 <= weights.shape[0] <= MOST_LEVELS:
        raise ValueError("there must be 1 to 6 levels")
    pyramid.levels, pyramid.bins = <int>weights.shape[0], bins
    cdef Py_ssize_t side = 1 << pyramid.levels, before_gradient = side * SUMS + 2 * side * side * bins
    cdef double* sums = <double*>calloc(before_gradient + width, sizeof(double))
    if not sums:
        raise MemoryError
    with nogil:
        pyramid.histograms[0] = sums + side * SUMS
        for level in range(pyramid.levels):
            pyramid.histograms[level + 1] = pyramid.histograms[level] + (bins << 2 * level)
        fill_pyramid(
            &planes[0, 0, 0], height, width, &bin_of[0, 0], &pyramid, sums, <int16_t*>(sums + before_gradient)
        )
        values = summarise(&pyramid, &weights[0], sums)
        free(sums)
    return values
