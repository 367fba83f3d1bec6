"""Each pixel's strongest response among 24 odd Gabor filters.

In units of 1e-4 the filters are whole numbers, and no partial sum reaches 2^24, so floats are exact. Filter k
+ 12 is minus filter k, and each is odd: a tap weighs the difference of two opposite pixels. Filter 12 − k
mirrors filter k, so two mirrored taps share their products: the sum of their differences feeds the part that
is even in x, and the rest the odd part. Those weights are halves, which are exact below 2^23; the heavy taps
near the axes would pass that, and are added one by one.
"""

from libc.math cimport M_PI, cos, exp, fabsf, log, rint, sin, sqrt
from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport calloc, free

from mscfast._core.lanes cimport (
    LANES, lanes, lanes_add, lanes_fill, lanes_load, lanes_madd, lanes_store, lanes_sub,
)


cdef enum:
    ORIENTATIONS = 24
    FILTERS = 12
    RADIUS = 7
    MOST_TAPS = 112
    SPAN = 64  # pixels of a row that are filtered together

cdef struct Tap:
    Py_ssize_t offset, mirrored
    float weight[FILTERS]  # of a pair: the even parts of filters 0 to 5, then the odd parts of the rest

cdef struct Bank:
    int singles, pairs
    Tap single[MOST_TAPS]
    Tap pair[MOST_TAPS]


cdef inline double envelope(int x, int y) noexcept nogil:
    cdef double spread = 8 / M_PI * sqrt(log(2.0) / 2) * 17 / 15
    return rint(1e4 * exp(-(x * x + y * y) / (2 * spread * spread)))


cdef inline float gabor(int x, int y, int k) noexcept nogil:
    cdef double angle = 2 * M_PI * k / <double>ORIENTATIONS
    cdef double phase = 2 * M_PI / 8 * (x * sin(angle) + y * cos(angle))
    return <float>rint(envelope(x, y) * cos(phase + M_PI / 2))


cdef inline void make_bank(Bank* bank, Py_ssize_t stride) noexcept nogil:
    cdef Tap* tap
    cdef int x, y, k
    bank.singles = bank.pairs = 0
    for y in range(RADIUS + 1):
        for x in range(-RADIUS if y else 1, RADIUS + 1):
            if not envelope(x, y) or x * y < -2:
                continue
            if x * y > 2:
                tap = &bank.pair[bank.pairs]
                bank.pairs += 1
                for k in range(FILTERS):
                    tap.weight[k] = (gabor(x, y, k) + (1 if k < FILTERS // 2 else -1) * gabor(-x, y, k)) / 2
            else:
                tap = &bank.single[bank.singles]
                bank.singles += 1
                for k in range(FILTERS):
                    tap.weight[k] = gabor(x, y, k)
            tap.offset, tap.mirrored = y * stride + x, y * stride - x


cdef inline lanes difference(const float* centre, Py_ssize_t offset) noexcept nogil:
    return lanes_sub(lanes_load(centre - offset), lanes_load(centre + offset))


cdef inline Py_ssize_t reflect(Py_ssize_t index, Py_ssize_t size) noexcept nogil:
    """Mirror an index into 0..size, repeating the edge."""
    index = (index if index >= 0 else -1 - index) % (2 * size)
    return index if index < size else 2 * size - 1 - index


cdef inline void filter_span(
    const Bank* bank, const float* pixels, Py_ssize_t count, int32_t* strength, uint8_t* orientation
) noexcept nogil:
    """Filter up to SPAN pixels of a padded row."""
    cdef float responses[FILTERS][SPAN]
    cdef lanes sums[FILTERS]
    cdef lanes first, second, even, odd
    cdef const float* centre
    cdef float top
    cdef int32_t best
    cdef int part, tap, k, x
    for part in range((count + LANES - 1) // LANES):
        centre = pixels + part * LANES
        for k in range(FILTERS):
            sums[k] = lanes_fill(0)
        for tap in range(bank.pairs):
            first = difference(centre, bank.pair[tap].offset)
            second = difference(centre, bank.pair[tap].mirrored)
            even, odd = lanes_add(first, second), lanes_sub(first, second)
            for k in range(FILTERS):
                first = even if k < FILTERS // 2 else odd
                sums[k] = lanes_madd(lanes_fill(bank.pair[tap].weight[k]), first, sums[k])
        for k in range(1, FILTERS // 2):
            even, odd = sums[k], sums[FILTERS - k]
            sums[k], sums[FILTERS - k] = lanes_add(odd, even), lanes_sub(odd, even)
        for tap in range(bank.singles):
            first = difference(centre, bank.single[tap].offset)
            for k in range(FILTERS):
                sums[k] = lanes_madd(lanes_fill(bank.single[tap].weight[k]), first, sums[k])
        for k in range(FILTERS):
            lanes_store(responses[k] + part * LANES, sums[k])
    for x in range(count):
        best = 0
        for k in range(FILTERS):  # strength, then the lowest orientation, in one number
            top = responses[k][x]
            best = max(best, 32 * <int32_t>fabsf(top) + (31 - FILTERS - k if top < 0 else 31 - k))
        strength[x] = best >> 5
        orientation[x] = 31 - (best & 31)


cdef inline int strongest_responses(
    const uint8_t* gray, Py_ssize_t height, Py_ssize_t width, int32_t* strength, uint8_t* orientation
) noexcept nogil:
    """Write each pixel's strength, in units of 1e-4, and orientation. Return 0, or -1 without memory."""
    cdef Py_ssize_t stride = width + 2 * RADIUS, x, y
    cdef float* padded = <float*>calloc((height + 2 * RADIUS) * stride + LANES, sizeof(float))
    cdef const uint8_t* source
    cdef float* row
    cdef Bank bank
    if not padded:
        return -1
    for y in range(-RADIUS, height + RADIUS):
        source = gray + reflect(y, height) * width
        row = padded + (y + RADIUS) * stride + RADIUS
        for x in range(width):
            row[x] = source[x]
        for x in range(RADIUS):
            row[-1 - x] = source[reflect(x, width)]
            row[width + x] = source[reflect(width + x, width)]
    make_bank(&bank, stride)
    for y in range(height):
        row = padded + (y + RADIUS) * stride + RADIUS
        x = 0
        while x < width:
            filter_span(
                &bank, row + x, min(width - x, <Py_ssize_t>SPAN),
                strength + y * width + x, orientation + y * width + x,
            )
            x += SPAN
    free(padded)
    return 0
