"""Moving pixels from Pillow's layout, four bytes each, to ours."""

from libc.stdint cimport uint8_t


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
