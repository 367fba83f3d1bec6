"""Grey, Lab and HSV from 8-bit sRGB: the integer planes and the statistics, a block of pixels at a time."""

from libc.math cimport M_PI, pow
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

cdef enum:
    BLOCK = 256
    PARTS = 8  # partial sums, so that a sum of doubles vectorises

cdef enum:
    RED, GREEN, BLUE, LAB_L, LAB_A, LAB_B, HUE, SATURATION, VALUE, CHANNELS

cdef struct Block:
    int32_t levels[3][BLOCK]
    double linear[3][BLOCK]
    double channel[CHANNELS][BLOCK]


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


cdef inline double lab_curve(double t) noexcept nogil:
    """Return the cube root, good to a few bits in the last place, or Lab's straight line near black."""
    # A guess at t^(-1/3) from the exponent, then a fourth-order step in floats and one in doubles.
    cdef double above = max(t, 0.008856), root, miss
    cdef float rough = <float>above, guess, error
    cdef int32_t bits
    memcpy(&bits, &rough, 4)
    bits = 0x54A2FA8C - <int32_t>(<float>bits * <float>(1.0 / 3))
    memcpy(&guess, &bits, 4)
    error = <float>1 - rough * guess * guess * guess
    guess += guess * error * (<float>(1.0 / 3) + error * (<float>(2.0 / 9) + error * <float>(14.0 / 81)))
    root = guess
    miss = 1 - above * root * root * root
    root += root * miss * (1.0 / 3 + miss * (2.0 / 9 + miss * (14.0 / 81)))
    return above * root * root if t > 0.008856 else 7.787 * t + 16.0 / 116


cdef inline double luminance(const Block* block, int i) noexcept nogil:
    return 0.212671 * block.linear[0][i] + 0.715160 * block.linear[1][i] + 0.072169 * block.linear[2][i]


cdef int read_block(
    Block* block, const uint8_t* rgb, Py_ssize_t left, const double* linear_table
) noexcept nogil:
    """Take up to BLOCK pixels, and return how many."""
    cdef int count = <int>min(left, <Py_ssize_t>BLOCK), i
    for i in range(count):
        block.levels[0][i] = rgb[3 * i]
        block.levels[1][i] = rgb[3 * i + 1]
        block.levels[2][i] = rgb[3 * i + 2]
    for i in range(count):
        block.linear[0][i] = linear_table[rgb[3 * i]]
        block.linear[1][i] = linear_table[rgb[3 * i + 1]]
        block.linear[2][i] = linear_table[rgb[3 * i + 2]]
    return count


cdef void add_lightness(Block* block, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        block.channel[LAB_L][i] = 116 * lab_curve(luminance(block, i)) - 16


cdef void add_lab(Block* block, int count) noexcept nogil:
    cdef double r, g, b, x, y, z
    cdef int i
    for i in range(count):
        r, g, b = block.linear[0][i], block.linear[1][i], block.linear[2][i]
        x = lab_curve((0.412453 * r + 0.357580 * g + 0.180423 * b) * (1 / 0.95047))
        y = lab_curve(luminance(block, i))
        z = lab_curve((0.019334 * r + 0.119193 * g + 0.950227 * b) * (1 / 1.08883))
        block.channel[LAB_L][i] = 116 * y - 16
        block.channel[LAB_A][i] = 500 * (x - y)
        block.channel[LAB_B][i] = 200 * (y - z)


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


cdef inline double fold(const double* parts) noexcept nogil:
    return ((parts[0] + parts[1]) + (parts[2] + parts[3])) + ((parts[4] + parts[5]) + (parts[6] + parts[7]))


cdef inline double block_sum(double* values) noexcept nogil:
    """Add up a whole block by halves, which spoils it."""
    cdef int half = BLOCK // 2, i
    while half >= PARTS:
        for i in range(half):
            values[i] += values[half + i]
        half //= 2
    return fold(values)


cdef void add_moments(const double* values, double origin, double* sums) noexcept nogil:
    cdef double first[BLOCK]
    cdef double second[BLOCK]
    cdef int i
    for i in range(BLOCK):
        first[i] = values[i] - origin
        second[i] = first[i] * first[i]
    sums[0] += block_sum(first)
    sums[1] += block_sum(second)


cdef void add_directions(const double* hues, double origin, double* sums) noexcept nogil:
    """Add up the sine and 1 − cosine of each hue's angle from ``origin``, by series at a quarter of it."""
    cdef double sines[BLOCK]
    cdef double versines[BLOCK]
    cdef double x, q, sine, cosine, half_sine
    cdef int i
    for i in range(BLOCK):
        x = hues[i] - origin
        x = (x - nearest(x)) * (M_PI / 2)
        q = x * x
        sine = x * (1 - q * (1.0 / 6 - q * (1.0 / 120 - q * (1.0 / 5040 - q * (
            1.0 / 362880 - q * (1.0 / 39916800 - q * (1.0 / 6227020800.0)))))))
        cosine = 1 - q * (1.0 / 2 - q * (1.0 / 24 - q * (1.0 / 720 - q * (
            1.0 / 40320 - q * (1.0 / 3628800 - q * (1.0 / 479001600 - q * (1.0 / 87178291200.0)))))))
        half_sine = 2 * sine * cosine
        sines[i] = 2 * half_sine * (1 - 2 * sine * sine)
        versines[i] = 2 * half_sine * half_sine
    sums[0] += block_sum(sines)
    sums[1] += block_sum(versines)


cdef double block_top(const double* values, double top) noexcept nogil:
    """Return the largest of ``top`` and a block of non-negative doubles, which order as their bits do."""
    cdef int64_t best, bits
    cdef int i
    memcpy(&best, &top, 8)
    for i in range(BLOCK):
        memcpy(&bits, values + i, 8)
        best = max(best, bits)
    memcpy(&top, &best, 8)
    return top


cdef void add_statistics(Block* block, int count, bint first, double* moments, double* tops) noexcept nogil:
    cdef double* row
    cdef int channel, i
    for channel in range(CHANNELS):
        row = moments + 3 * channel
        if first:
            row[0] = block.channel[channel][0]
        for i in range(count, BLOCK):
            block.channel[channel][i] = row[0]
        if channel == HUE:
            add_directions(block.channel[channel], row[0], row + 1)
        else:
            add_moments(block.channel[channel], row[0], row + 1)
    tops[0] = block_top(block.channel[LAB_L], tops[0])
    tops[1] = block_top(block.channel[HUE], tops[1])


def scan(const uint8_t[:, ::1] pixels, uint8_t[:, ::1] planes, double[:, ::1] moments):
    """Convert n × 3 pixels once, for either output or both. Return the largest L and hue, with ``moments``.

    ``planes`` (3 × n, or None) gets PHOG's integer L, a and b. ``moments`` (9 × 3, or None) gets a row for
    each channel of RGB, Lab and HSV: the first pixel's value, and the sums of the differences from it and of
    their squares. For hue, the sums are of the sine and of 1 − cosine of the difference.
    """
    cdef Py_ssize_t total = pixel_count(pixels), start = 0
    cdef uint8_t* levels = NULL
    cdef double* sums = NULL
    cdef double linear_table[256]
    cdef double[2] tops = [0, 0]
    cdef Block block
    cdef int count
    if planes is not None:
        if planes.shape[0] != 3 or planes.shape[1] != total:
            raise ValueError("planes must be 3 × n")
        levels = &planes[0, 0]
    if moments is not None:
        if moments.shape[0] != CHANNELS or moments.shape[1] != 3:
            raise ValueError("moments must be 9 × 3")
        sums = &moments[0, 0]
        memset(sums, 0, CHANNELS * 3 * sizeof(double))
    with nogil:
        make_linear_table(linear_table)
        while start < total:
            count = read_block(&block, &pixels[start, 0], total - start, linear_table)
            add_lab(&block, count)
            if levels:
                write_planes(&block, count, levels + start, total)
            if sums:
                add_hsv(&block, count)
                add_statistics(&block, count, start == 0, sums, tops)
            start += count
    return tops[0], tops[1]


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
