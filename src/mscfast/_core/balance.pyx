"""The sums behind balance, the centre of mass, homogeneity and mirror symmetry.

Ink is the grey level, or 255 minus it where ``inverted``.
"""

from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memset

cdef enum:
    TILE = 64


cdef check_plane(const uint8_t[:, ::1] gray):
    if gray.shape[0] < 1 or gray.shape[1] < 1:
        raise ValueError("the plane is empty")


cdef int64_t* cleared(int64_t[::1] out, Py_ssize_t length) except NULL:
    if out.shape[0] != length:
        raise ValueError(f"an output has length {out.shape[0]}, not {length}")
    memset(&out[0], 0, length * sizeof(int64_t))
    return &out[0]


def histogram(const uint8_t[:, ::1] gray, int64_t[::1] out):
    """Count the pixels of each of the 256 levels."""
    check_plane(gray)
    cdef int64_t* total = cleared(out, 256)
    cdef int64_t counts[4][256]
    cdef const uint8_t* levels = &gray[0, 0]
    cdef Py_ssize_t size = gray.shape[0] * gray.shape[1], i, part
    with nogil:
        memset(counts, 0, sizeof(counts))
        for i in range(size // 4):
            for part in range(4):
                counts[part][levels[4 * i + part]] += 1
        for i in range(size - size % 4, size):
            total[levels[i]] += 1
        for part in range(4):
            for i in range(256):
                total[i] += counts[part][i]


def line_sums(const uint8_t[:, ::1] gray, bint inverted, int above, int64_t[::1] rows, int64_t[::1] columns):
    """Sum each row and column: the ink, or with ``above`` from 0 up, the pixels with more ink than that."""
    check_plane(gray)
    cdef Py_ssize_t height = gray.shape[0], width = gray.shape[1], x, y
    cdef int64_t* by_row = cleared(rows, height)
    cdef int64_t* by_column = cleared(columns, width)
    cdef uint8_t flip = 255 if inverted else 0, limit = <uint8_t>above, ink
    cdef const uint8_t* row
    cdef int64_t total
    with nogil:
        for y in range(height):
            row = &gray[y, 0]
            total = 0
            for x in range(width):
                ink = row[x] ^ flip
                ink = ink if above < 0 else ink > limit
                by_column[x] += ink
                total += ink
            by_row[y] = total


def diagonal_sums(const uint8_t[:, ::1] gray, bint inverted, int64_t[::1] falling, int64_t[::1] rising):
    """Sum the ink by x − y + H − 1 in ``falling``, and by x + y in ``rising``."""
    check_plane(gray)
    cdef Py_ssize_t height = gray.shape[0], width = gray.shape[1], x, y
    cdef int64_t* by_difference = cleared(falling, height + width - 1)
    cdef int64_t* by_sum = cleared(rising, height + width - 1)
    cdef uint8_t flip = 255 if inverted else 0
    cdef const uint8_t* row
    with nogil:
        for y in range(height):
            row = &gray[y, 0]
            for x in range(width):
                by_difference[height - 1 - y + x] += <uint8_t>(row[x] ^ flip)
            for x in range(width):
                by_sum[y + x] += <uint8_t>(row[x] ^ flip)


def mirror_counts(const uint8_t[:, ::1] gray, uint8_t dark, int64_t[::1] rows, int64_t[::1] columns):
    """Count, by row and column of the first half, the pixels up to ``dark`` whose mirror image is too."""
    if min(gray.shape[0], gray.shape[1]) < 2:
        raise ValueError("the plane needs sides of at least 2")
    cdef Py_ssize_t height = gray.shape[0], width = gray.shape[1], x, y
    cdef int64_t* by_row = cleared(rows, height // 2)
    cdef int64_t* by_column = cleared(columns, width // 2)
    cdef const uint8_t* row
    cdef const uint8_t* mirror
    cdef int64_t total
    with nogil:
        for y in range(height // 2):
            row, mirror = &gray[y, 0], &gray[height - 1 - y, 0]
            total = 0
            for x in range(width):
                total += max(row[x], mirror[x]) <= dark
            by_row[y] = total
        for y in range(height):
            row = &gray[y, 0]
            for x in range(width // 2):
                by_column[x] += max(row[x], row[width - 1 - x]) <= dark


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


def diagonal_scores(const uint8_t[:, ::1] gray, uint8_t dark):
    """Return the weighted counts of dark pairs across the two diagonals of a square plane."""
    check_plane(gray)
    cdef Py_ssize_t side = gray.shape[0]
    cdef double falling, rising
    if gray.shape[1] != side:
        raise ValueError("the plane must be square")
    with nogil:
        falling = diagonal_score(&gray[0, 0], side, 1, side, dark)
        rising = diagonal_score(&gray[0, side - 1], -1, side, side, dark)
    return falling, rising
