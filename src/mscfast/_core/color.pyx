"""Grey, Lab and HSV from 8-bit sRGB: the integer planes and the statistics, a block of pixels at a time."""

from libc.math cimport M_PI, pow
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

cdef enum:
    BLOCK = 128

cdef enum:
    RED, GREEN, BLUE, LAB_L, LAB_A, LAB_B, HUE, SATURATION, VALUE, CHANNELS
    CURVED_Y = CHANNELS

cdef struct Block:
    int32_t levels[3][BLOCK]
    double linear[3][BLOCK]
    double channel[CHANNELS + 1][BLOCK]

cdef struct Totals:  # kept apart for each place in a block, so that adding to them vectorises
    double origin[CHANNELS]
    double first[CHANNELS][BLOCK]
    double second[CHANNELS][BLOCK]
    double top_lightness[BLOCK]
    double top_hue[BLOCK]


def gray(const uint8_t[:, ::1] pixels, uint8_t[::1] out):
    """Fill ``out`` with Pillow's grey level of each of n × 3 pixels."""
    cdef Py_ssize_t i, count = pixel_count(pixels)
    if out.shape[0] != count:
        raise ValueError("out needs one level for each pixel")
    cdef const uint8_t* rgb = &pixels[0, 0]
    cdef uint8_t* levels = &out[0]
    with nogil:
        for i in range(count):
            levels[i] = (19595 * rgb[3 * i] + 38470 * rgb[3 * i + 1] + 7471 * rgb[3 * i + 2] + 0x8000) >> 16


cdef Py_ssize_t pixel_count(const uint8_t[:, ::1] pixels) except -1:
    if pixels.shape[0] < 1 or pixels.shape[1] != 3:
        raise ValueError("pixels must be n × 3, and not empty")
    return pixels.shape[0]


cdef void make_linear_table(double* table) noexcept nogil:
    cdef double c
    cdef int level
    for level in range(256):
        c = level * (1.0 / 255)
        table[level] = pow((c + 0.055) / 1.055, 2.4) if c > 0.04045 else c / 12.92


cdef inline double nearest(double x) noexcept nogil:
    """Round half to even, in a way that vectorises under every instruction set."""
    return (x + 6755399441055744.0) - 6755399441055744.0


cdef void add_curved(Block* block, int count, int channel, double r, double g, double b) noexcept nogil:
    """Write Lab's curve of a mix of the linear channels: the cube root, or a straight line near black.

    A guess at t^(-1/3) from the exponent takes a fourth-order step in floats and one in doubles, which
    leaves an error in the last few bits. Short loops let the processor overlap their long chains.
    """
    cdef double* t = block.channel[channel]
    cdef float roots[BLOCK]
    cdef float rough, guess, error
    cdef double root, miss
    cdef int32_t bits
    cdef int i
    for i in range(count):
        t[i] = r * block.linear[0][i] + g * block.linear[1][i] + b * block.linear[2][i]
        roots[i] = max(<float>t[i], <float>0.008)
    for i in range(count):
        rough = roots[i]
        memcpy(&bits, &rough, 4)
        bits = 0x54A2FA8C - <int32_t>(<float>bits * <float>(1.0 / 3))
        memcpy(&guess, &bits, 4)
        error = <float>1 - (rough * guess) * (guess * guess)
        roots[i] = guess + guess * error * (
            <float>(1.0 / 3) + error * (<float>(2.0 / 9) + error * <float>(14.0 / 81))
        )
    for i in range(count):
        root = roots[i]
        miss = 1 - (t[i] * root) * (root * root)
        root += root * miss * (1.0 / 3 + miss * (2.0 / 9 + miss * (14.0 / 81)))
        t[i] = t[i] * root * root if t[i] > 0.008856 else 7.787 * t[i] + 16.0 / 116


cdef int read_block(
    Block* block, const uint8_t* rgb, Py_ssize_t left, const double* linear_table
) noexcept nogil:
    """Take up to BLOCK pixels, and return how many."""
    cdef int count = <int>min(left, <Py_ssize_t>BLOCK), channel, i
    for i in range(count):
        block.levels[0][i] = rgb[3 * i]
        block.levels[1][i] = rgb[3 * i + 1]
        block.levels[2][i] = rgb[3 * i + 2]
    for channel in range(3):
        for i in range(count):
            block.linear[channel][i] = linear_table[block.levels[channel][i]]
    return count


cdef void add_lightness(Block* block, int count) noexcept nogil:
    cdef int i
    add_curved(block, count, CURVED_Y, 0.212671, 0.715160, 0.072169)
    for i in range(count):
        block.channel[LAB_L][i] = 116 * block.channel[CURVED_Y][i] - 16


cdef void add_lab(Block* block, int count) noexcept nogil:
    cdef int i
    add_lightness(block, count)
    add_curved(block, count, LAB_A, 0.412453 / 0.95047, 0.357580 / 0.95047, 0.180423 / 0.95047)
    add_curved(block, count, LAB_B, 0.019334 / 1.08883, 0.119193 / 1.08883, 0.950227 / 1.08883)
    for i in range(count):
        block.channel[LAB_A][i] = 500 * (block.channel[LAB_A][i] - block.channel[CURVED_Y][i])
        block.channel[LAB_B][i] = 200 * (block.channel[CURVED_Y][i] - block.channel[LAB_B][i])


cdef void add_hsv(Block* block, int count) noexcept nogil:
    """Hue keeps scikit-image's order of operations: many hues lie exactly between two of its levels."""
    cdef double r, g, b, top, spread, side, corner, hue
    cdef int i
    for i in range(count):
        block.channel[RED][i] = block.levels[0][i]
        block.channel[GREEN][i] = block.levels[1][i]
        block.channel[BLUE][i] = block.levels[2][i]
        r = block.channel[RED][i] * (1.0 / 255)
        g = block.channel[GREEN][i] * (1.0 / 255)
        b = block.channel[BLUE][i] * (1.0 / 255)
        top = max(r, g, b)
        spread = top - min(r, g, b)
        side = r - g if b == top else b - r if g == top else g - b
        corner = 4.0 if b == top else 2.0 if g == top else 0.0
        hue = (corner + side / spread) / 6
        hue = hue + 1 if hue < 0 else hue
        block.channel[HUE][i] = hue if spread > 0 else 0.0
        block.channel[SATURATION][i] = spread / top if spread > 0 else 0.0
        block.channel[VALUE][i] = top


cdef void write_planes(const Block* block, int count, uint8_t* out, Py_ssize_t plane_size) noexcept nogil:
    cdef int i
    for i in range(count):
        out[i] = <uint8_t><int32_t>nearest(block.channel[LAB_L][i] * 2.55)
    for i in range(count):
        out[plane_size + i] = <uint8_t><int32_t>(block.channel[LAB_A][i] + 128)
    for i in range(count):
        out[2 * plane_size + i] = <uint8_t><int32_t>(block.channel[LAB_B][i] + 128)


cdef void add_directions(const Block* block, Totals* totals) noexcept nogil:
    """Add the sine and 1 − cosine of each hue's angle from the origin, by series at a quarter of it."""
    cdef double x, q, sine, cosine, half_sine
    cdef int i
    for i in range(BLOCK):
        x = block.channel[HUE][i] - totals.origin[HUE]
        x = (x - nearest(x)) * (M_PI / 2)
        q = x * x
        sine = x * (1 - q * (1.0 / 6 - q * (1.0 / 120 - q * (1.0 / 5040 - q * (
            1.0 / 362880 - q * (1.0 / 39916800 - q * (1.0 / 6227020800.0)))))))
        cosine = 1 - q * (1.0 / 2 - q * (1.0 / 24 - q * (1.0 / 720 - q * (
            1.0 / 40320 - q * (1.0 / 3628800 - q * (1.0 / 479001600 - q * (1.0 / 87178291200.0)))))))
        half_sine = 2 * sine * cosine
        totals.first[HUE][i] += 2 * half_sine * (1 - 2 * sine * sine)
        totals.second[HUE][i] += 2 * half_sine * half_sine


cdef void add_statistics(Block* block, int count, bint first, Totals* totals) noexcept nogil:
    cdef double origin, step
    cdef int channel, i
    for channel in range(CHANNELS):
        if first:
            totals.origin[channel] = block.channel[channel][0]
        origin = totals.origin[channel]
        for i in range(count, BLOCK):
            block.channel[channel][i] = origin
        if channel != HUE:
            for i in range(BLOCK):
                step = block.channel[channel][i] - origin
                totals.first[channel][i] += step
                totals.second[channel][i] += step * step
    add_directions(block, totals)
    for i in range(BLOCK):
        totals.top_lightness[i] = max(totals.top_lightness[i], block.channel[LAB_L][i])
        totals.top_hue[i] = max(totals.top_hue[i], block.channel[HUE][i])


def scan(const uint8_t[:, ::1] pixels, uint8_t[:, ::1] planes, double[:, ::1] moments):
    """Convert n × 3 pixels once, for either output or both. Return the largest L and hue, with ``moments``.

    ``planes`` (3 × n, or None) gets PHOG's integer L, a and b. ``moments`` (9 × 3, or None) gets a row for
    each channel of RGB, Lab and HSV: the first pixel's value, and the sums of the differences from it and of
    their squares. For hue, the sums are of the sine and of 1 − cosine of the difference.
    """
    cdef Py_ssize_t total = pixel_count(pixels), start = 0
    cdef uint8_t* levels = NULL
    cdef bint statistics = moments is not None
    cdef double linear_table[256]
    cdef double top_lightness = 0, top_hue = 0
    cdef Block block
    cdef Totals totals
    cdef int count, channel, i
    if planes is not None:
        if planes.shape[0] != 3 or planes.shape[1] != total:
            raise ValueError("planes must be 3 × n")
        levels = &planes[0, 0]
    if statistics and (moments.shape[0] != CHANNELS or moments.shape[1] != 3):
        raise ValueError("moments must be 9 × 3")
    with nogil:
        make_linear_table(linear_table)
        memset(&totals, 0, sizeof(totals))
        while start < total:
            count = read_block(&block, &pixels[start, 0], total - start, linear_table)
            add_lab(&block, count)
            if levels:
                write_planes(&block, count, levels + start, total)
            if statistics:
                add_hsv(&block, count)
                add_statistics(&block, count, start == 0, &totals)
            start += count
    if statistics:
        for channel in range(CHANNELS):
            moments[channel, 0] = totals.origin[channel]
            moments[channel, 1] = moments[channel, 2] = 0
            for i in range(BLOCK):
                moments[channel, 1] += totals.first[channel][i]
                moments[channel, 2] += totals.second[channel][i]
        for i in range(BLOCK):
            top_lightness = max(top_lightness, totals.top_lightness[i])
            top_hue = max(top_hue, totals.top_hue[i])
    return top_lightness, top_hue


cdef void count_levels(const double* values, int count, double top, int64_t* counts) noexcept nogil:
    """Count into four histograms in turn, so that a run of one level does not wait on one counter."""
    cdef int32_t slots[BLOCK]
    cdef int i
    for i in range(count):
        slots[i] = (<int32_t>nearest(min(values[i] / top, 1.0) * 255) & 255) + 256 * (i & 3)
    for i in range(count):
        counts[slots[i]] += 1


def histograms(const uint8_t[:, ::1] pixels, double top_lightness, double top_hue, int64_t[:, ::1] out):
    """Count L and hue in the two rows of ``out``, on 256 levels from zero to the given tops."""
    cdef Py_ssize_t total = pixel_count(pixels), start = 0
    cdef double linear_table[256]
    cdef int64_t counts[2][4 * 256]
    cdef Block block
    cdef int count, row, level
    if out.shape[0] != 2 or out.shape[1] != 256 or not (top_lightness > 0 and top_hue > 0):
        raise ValueError("out must be 2 × 256, and the tops positive")
    with nogil:
        make_linear_table(linear_table)
        memset(counts, 0, sizeof(counts))
        while start < total:
            count = read_block(&block, &pixels[start, 0], total - start, linear_table)
            add_lightness(&block, count)
            add_hsv(&block, count)
            count_levels(block.channel[LAB_L], count, top_lightness, counts[0])
            count_levels(block.channel[HUE], count, top_hue, counts[1])
            start += count
        for row in range(2):
            for level in range(256):
                out[row, level] = (
                    counts[row][level] + counts[row][256 + level]
                    + counts[row][512 + level] + counts[row][768 + level]
                )


def lightness(const uint8_t[:, :, :] rgb, uint8_t[:, ::1] out):
    """Fill ``out`` with L scaled to 0..255 and truncated. The rows of ``rgb`` need not be adjacent."""
    cdef Py_ssize_t height = rgb.shape[0], width = rgb.shape[1], x, y
    cdef double linear_table[256]
    cdef Block block
    cdef uint8_t* levels
    cdef int count, i
    if rgb.shape[2] != 3 or rgb.strides[2] != 1 or (width > 1 and rgb.strides[1] != 3):
        raise ValueError("each row of rgb must be contiguous pixels")
    if out.shape[0] != height or out.shape[1] != width:
        raise ValueError("out needs one level for each pixel")
    with nogil:
        make_linear_table(linear_table)
        for y in range(height):
            x = 0
            while x < width:
                count = read_block(&block, &rgb[y, x, 0], width - x, linear_table)
                add_lightness(&block, count)
                levels = &out[y, x]
                for i in range(count):  # the margin keeps white at 255; no other colour comes as near a level
                    levels[i] = <uint8_t><int32_t>(block.channel[LAB_L][i] * 2.55 + 1e-12)
                x += count
