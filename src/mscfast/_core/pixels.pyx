"""Moving pixels between our layout and others: Pillow's four bytes each, planes, and the rows of a PNG."""

from libc.stdint cimport int16_t, uint8_t


def drop_fourth(const uint8_t[:, ::1] padded, uint8_t[:, ::1] out):
    """Copy the first three columns of n x 4 bytes to n x 3."""
    cdef Py_ssize_t i, c, count = out.shape[0]
    cdef const uint8_t* source = &padded[0, 0]
    cdef uint8_t* target = &out[0, 0]
    with nogil:
        for i in range(count):
            for c in range(3):
                target[3 * i + c] = source[4 * i + c]


def is_grey(const uint8_t[:, :, ::1] rgb):
    """Say whether every pixel's three channels are equal. It stops at the first row with colour."""
    cdef Py_ssize_t y, x, width = rgb.shape[1]
    cdef const uint8_t* row
    cdef uint8_t colour = 0
    with nogil:
        for y in range(rgb.shape[0]):
            row = &rgb[y, 0, 0]
            for x in range(width):
                colour |= (row[3 * x] ^ row[3 * x + 1]) | (row[3 * x] ^ row[3 * x + 2])
            if colour:
                break
    return not colour


def take_channel(const uint8_t[:, :, ::1] rgb, Py_ssize_t channel, uint8_t[:, ::1] plane):
    """Copy one channel of a picture to a plane of its size."""
    cdef Py_ssize_t i, count = plane.shape[0] * plane.shape[1]
    cdef const uint8_t* source = &rgb[0, 0, channel]
    cdef uint8_t* target = &plane[0, 0]
    with nogil:
        for i in range(count):
            target[i] = source[3 * i]


def weave_channels(const uint8_t[:, :, ::1] planes, uint8_t[:, :, ::1] rgb):
    """Make a picture of three planes of its size."""
    cdef Py_ssize_t i, c, count = rgb.shape[0] * rgb.shape[1]
    cdef const uint8_t* source = &planes[0, 0, 0]
    cdef uint8_t* target = &rgb[0, 0, 0]
    with nogil:
        for i in range(count):
            for c in range(3):
                target[3 * i + c] = source[c * count + i]


cdef inline int16_t distance(int16_t a, int16_t b) noexcept nogil:
    return <int16_t>(a - b) if a > b else <int16_t>(b - a)


cdef inline uint8_t paeth(uint8_t left, uint8_t above, uint8_t corner) noexcept nogil:
    """Return the neighbour nearest to left + above - corner, the first of them in a tie."""
    cdef int16_t to_left = distance(above, corner), to_above = distance(left, corner)
    cdef int16_t to_corner = distance(left + above, corner + corner)
    cdef uint8_t other = above if to_above <= to_corner else corner
    return left if to_left <= min(to_above, to_corner) else other


def png_rows(const uint8_t[:, :, ::1] rgb, Py_ssize_t top, uint8_t[:, ::1] out):
    """Fill ``out`` with the rows from ``top`` on as PNG compresses them: a 4, then the errors of `paeth`."""
    cdef Py_ssize_t x, y, length = 3 * rgb.shape[1]
    cdef const uint8_t* row
    cdef const uint8_t* above
    cdef uint8_t* target
    with nogil:
        for y in range(out.shape[0]):
            out[y, 0] = 4
            row, target = &rgb[top + y, 0, 0], &out[y, 1]
            if top + y == 0:
                for x in range(length):
                    target[x] = row[x] - (row[x - 3] if x >= 3 else 0)
                continue
            above = row - length
            for x in range(3):
                target[x] = row[x] - above[x]
            for x in range(3, length):
                target[x] = row[x] - paeth(row[x - 3], above[x], above[x - 3])
