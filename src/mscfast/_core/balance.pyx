"""Balance, the centre of mass, homogeneity and mirror symmetry, from sums along a grey plane's lines.

Ink is darkness on a mostly light picture, and lightness on a mostly dark one: the grey level ^ ``flip``.
"""

from libc.math cimport NAN, fabs, log2, rint, sqrt
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from mscfast._core.summaries cimport entropy

cdef enum:
    TILE = 64
    BAND = 256  # pixels whose sum fits 16 bits
    COPIES = 8  # of a histogram, so that a run of one level does not wait on one counter
    STRIPS = 10

cdef enum:  # the kinds of sums
    INK_BY_COLUMN, FALLING, RISING, INKED_BY_COLUMN, MIRRORED_BY_COLUMN  # these grow row by row
    INK_BY_ROW, INKED_BY_ROW, MIRRORED_BY_ROW, KINDS

cdef struct Sums:
    Py_ssize_t height, width
    int64_t* of[KINDS]  # FALLING is by x − y + H − 1, and RISING by x + y
    uint16_t* recent[INK_BY_ROW]  # of the current band of rows


def histogram(const uint8_t[:, ::1] gray, int64_t[::1] out):
    """Count the pixels of each of the 256 levels."""
    if gray.shape[0] < 1 or gray.shape[1] < 1 or out.shape[0] != 256:
        raise ValueError("the plane must not be empty, and out needs 256 counts")
    cdef int64_t counts[256][COPIES]
    cdef const uint8_t* levels = &gray[0, 0]
    cdef Py_ssize_t size = gray.shape[0] * gray.shape[1], i, copy
    with nogil:
        memset(counts, 0, sizeof(counts))
        for i in range(size // COPIES):
            for copy in range(COPIES):
                counts[levels[COPIES * i + copy]][copy] += 1
        for i in range(size - size % COPIES, size):
            counts[levels[i]][0] += 1
        for i in range(256):
            out[i] = total_of(counts[i], 0, COPIES)


cdef inline int64_t total_of(const int64_t* sums, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef int64_t total = 0
    cdef Py_ssize_t i
    for i in range(start, stop):
        total += sums[i]
    return total


cdef uint8_t otsu(const int64_t* counts, uint8_t flip) noexcept nogil:
    """Return Otsu's threshold of the levels ^ ``flip``. Class sizes are floats, as in scikit-image."""
    cdef float above[256]
    cdef double mean_above[256]
    cdef float size = 0
    cdef double mass = 0, gap, between, best = -1
    cdef int threshold = 0, level
    for level in range(255, -1, -1):
        above[level], mean_above[level] = size, mass / size if size else 0
        size += <float>counts[level ^ flip]
        mass += <double><float>counts[level ^ flip] * level
    size = mass = 0
    for level in range(256):
        if counts[level ^ flip]:
            size += <float>counts[level ^ flip]
            mass += <double><float>counts[level ^ flip] * level
            gap = mass / size - mean_above[level]
            between = (size * above[level]) * (gap * gap)
            if between > best:
                threshold, best = level, between
    return <uint8_t>threshold


cdef inline void add_bytes(const uint8_t* values, Py_ssize_t count, uint16_t* sums) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(count):
        sums[x] += values[x]


cdef inline int64_t sum_of_bytes(const uint8_t* values, Py_ssize_t count) noexcept nogil:
    cdef int64_t total = 0
    cdef uint16_t part
    cdef Py_ssize_t band, x
    for band in range((count + BAND - 1) // BAND):
        part = 0
        for x in range(band * BAND, min(band * BAND + BAND, count)):
            part += values[x]
        total += part
    return total


cdef void add_row(
    const uint8_t* gray, Py_ssize_t y, uint8_t flip, uint8_t dark, uint8_t faint, uint8_t* line, Sums* sums
) noexcept nogil:
    """Add a row's ink, its pixels with more than ``faint`` ink, and those ``dark`` in a mirror too."""
    cdef Py_ssize_t height = sums.height, width = sums.width, x
    cdef const uint8_t* row = gray + y * width
    cdef const uint8_t* mirror = gray + (height - 1 - y) * width
    for x in range(width):
        line[x] = row[x] ^ flip
    add_bytes(line, width, sums.recent[INK_BY_COLUMN])
    add_bytes(line, width, sums.recent[FALLING] + height - 1 - y)
    add_bytes(line, width, sums.recent[RISING] + y)
    sums.of[INK_BY_ROW][y] = sum_of_bytes(line, width)
    for x in range(width):
        line[x] = line[x] > faint
    add_bytes(line, width, sums.recent[INKED_BY_COLUMN])
    sums.of[INKED_BY_ROW][y] = sum_of_bytes(line, width)
    for x in range(width // 2):
        line[x] = max(row[x], row[width - 1 - x]) <= dark
    add_bytes(line, width // 2, sums.recent[MIRRORED_BY_COLUMN])
    if y < height // 2:
        for x in range(width):
            line[x] = max(row[x], mirror[x]) <= dark
        sums.of[MIRRORED_BY_ROW][y] = sum_of_bytes(line, width)


cdef void end_band(Sums* sums, Py_ssize_t top) noexcept nogil:
    """Move the sums of the band of rows from ``top`` to their totals."""
    cdef Py_ssize_t first, i
    cdef int kind
    for kind in range(INK_BY_ROW):
        first = top if kind == RISING else max(sums.height - top - BAND, 0) if kind == FALLING else 0
        for i in range(first, min(first + BAND, sums.height) + sums.width):
            sums.of[kind][i] += sums.recent[kind][i]
            sums.recent[kind][i] = 0


cdef double imbalance(
    const int64_t* sums, Py_ssize_t count, Py_ssize_t first, Py_ssize_t last, Py_ssize_t outer_first,
    Py_ssize_t outer_last,
) noexcept nogil:
    """Weigh the ``first`` lines against the ``last``, and the outer ones against the rest."""
    cdef int64_t sides = total_of(sums, 0, first) - total_of(sums, count - last, count)
    cdef int64_t outer = total_of(sums, 0, outer_first) + total_of(sums, count - outer_last, count)
    return fabs(<double>sides) + fabs(<double>(total_of(sums, 0, count) - 2 * outer))


cdef double balance(const Sums* sums) noexcept nogil:
    cdef Py_ssize_t height = sums.height, width = sums.width, diagonals = height + width - 1
    cdef Py_ssize_t down = <Py_ssize_t>(height / sqrt(2.0)), across = <Py_ssize_t>(width / sqrt(2.0))
    # Turned anticlockwise, the picture's falling diagonals are its rising ones, and its sides swap.
    cdef double terms = (
        imbalance(sums.of[INK_BY_ROW], height, height // 2, height // 2, height // 4, height // 4)
        + imbalance(sums.of[INK_BY_COLUMN], width, width // 2, width // 2, width // 4, width // 4)
        + imbalance(sums.of[FALLING], diagonals, height - 1, width - 1, down, across)
        + imbalance(sums.of[RISING], diagonals, width - 1, height - 1, across, down)
    )
    return 100 * terms / 8 / max(total_of(sums.of[INK_BY_ROW], 0, height), 1)


cdef double centre_offset(
    const int64_t* ink, Py_ssize_t count, Py_ssize_t length, bint opposite
) noexcept nogil:
    """Return how far before the middle of the lines their ink, or its ``opposite``, has its centre."""
    cdef double moment = 0, total = 0, mass
    cdef Py_ssize_t i
    for i in range(count):
        mass = 255 * <int64_t>length - ink[i] if opposite else ink[i]
        moment += mass * i
        total += mass
    return 0.5 - (rint(moment / total) + 1) / count


cdef double strip_entropy(const int64_t* inked, Py_ssize_t count) noexcept nogil:
    cdef int64_t strips[STRIPS]
    cdef Py_ssize_t step = count // STRIPS, k
    for k in range(STRIPS):
        strips[k] = total_of(inked, k * step, count if k == STRIPS - 1 else k * step + step)
    return entropy(strips, STRIPS) if step and total_of(strips, 0, STRIPS) else NAN


cdef double axis_score(const int64_t* mirrored, Py_ssize_t half, Py_ssize_t length) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t j
    for j in range(half):
        total += mirrored[j] * (1 + j / (half - 1.0))
    return 2 * total / (3.0 * length * half)


cdef double diagonal_score(
    const uint8_t* corner, Py_ssize_t down, Py_ssize_t right, Py_ssize_t side, uint8_t dark
) noexcept nogil:
    """Sum 1 + (j + 1) / i over the pixels (i, j), j < i, that are dark as (j, i) is, a tile at a time."""
    cdef int64_t counts[TILE]
    cdef int64_t moments[TILE]
    cdef Py_ssize_t band, tile, top, i, j
    cdef uint32_t both, count
    cdef int64_t moment
    cdef double score = 0
    for band in range((side + TILE - 1) // TILE):
        top = band * TILE
        memset(counts, 0, sizeof(counts))
        memset(moments, 0, sizeof(moments))
        for tile in range(band + 1):
            for i in range(top, min(top + TILE, side)):
                count = moment = 0
                for j in range(tile * TILE, min(tile * TILE + TILE, i)):
                    both = max(corner[i * down + j * right], corner[j * down + i * right]) <= dark
                    count += both
                    moment += both * (j + 1)
                counts[i - top] += count
                moments[i - top] += moment
        for i in range(max(top, 1), min(top + TILE, side)):
            score += counts[i - top] + <double>moments[i - top] / i
    return score


cdef double mirror_symmetry(const uint8_t* gray, uint8_t dark, const Sums* sums) noexcept nogil:
    cdef Py_ssize_t height = sums.height, width = sums.width
    if min(height, width) < 4:
        return NAN
    cdef double scores = axis_score(sums.of[MIRRORED_BY_ROW], height // 2, width)
    scores += axis_score(sums.of[MIRRORED_BY_COLUMN], width // 2, height)
    if height != width:
        return 100 * scores / 2
    scores += 4 / (3.0 * width * (width - 1)) * (
        diagonal_score(gray, width, 1, width, dark) + diagonal_score(gray + width - 1, -1, width, width, dark)
    )
    return 100 * scores / 4


def measure(const uint8_t[:, ::1] gray, const int64_t[::1] counts, bint symmetry):
    """Return balance, the centre's x and y, homogeneity and, with ``symmetry``, mirror symmetry; or NaN.

    ``counts`` is the plane's `histogram`.
    """
    cdef Py_ssize_t height = gray.shape[0], width = gray.shape[1], lines = height + width, y
    cdef double values[5]
    cdef Sums sums
    cdef int kind
    if height < 1 or width < 1 or counts.shape[0] != 256:
        raise ValueError("the plane must not be empty, and needs 256 counts")
    cdef int64_t excess = total_of(&counts[0], 0, 128) - total_of(&counts[0], 128, 256)  # of dark pixels
    cdef uint8_t flip = 255 if excess <= counts[127] else 0, dark, faint
    cdef bint opposite = 0 < excess <= counts[127]  # for the centre alone, level 127 does not count as light
    cdef int64_t* totals = <int64_t*>calloc(lines, KINDS * (sizeof(int64_t) + sizeof(uint16_t)))
    if not totals:
        raise MemoryError
    cdef uint16_t* recent = <uint16_t*>(totals + KINDS * lines)
    cdef uint8_t* line = <uint8_t*>(recent + INK_BY_ROW * lines)
    with nogil:
        dark, faint = otsu(&counts[0], 0), otsu(&counts[0], flip)
        sums.height, sums.width = height, width
        for kind in range(KINDS):
            sums.of[kind] = totals + kind * lines
        for kind in range(INK_BY_ROW):
            sums.recent[kind] = recent + kind * lines
        for y in range(height):
            add_row(&gray[0, 0], y, flip, dark, faint, line, &sums)
            if y % BAND == BAND - 1 or y == height - 1:
                end_band(&sums, y - y % BAND)
        values[0] = balance(&sums)
        values[1] = centre_offset(sums.of[INK_BY_COLUMN], width, height, opposite)
        values[2] = centre_offset(sums.of[INK_BY_ROW], height, width, opposite)
        values[3] = 50 / log2(STRIPS) * (
            strip_entropy(sums.of[INKED_BY_ROW], height) + strip_entropy(sums.of[INKED_BY_COLUMN], width)
        )
        values[4] = mirror_symmetry(&gray[0, 0], dark, &sums) if symmetry else NAN
        free(totals)
    return values
