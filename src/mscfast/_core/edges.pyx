"""Edge density, and the first- and second-order entropy of edge orientations."""

from libc.math cimport NAN, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from mscfast._core.gabor cimport ORIENTATIONS, strongest_responses
from mscfast._core.plane_resize cimport LANCZOS, resize_plane
from mscfast._core.summaries cimport entropy

include "edge_pairs.pxi"

cdef enum:
    PIXELS = 120000
    EDGE_PIXELS = 10000
    DIGIT = 12  # bits; a strength has two such digits


cdef int32_t weakest_edge(const int32_t* strength, Py_ssize_t size) noexcept nogil:
    """Return the 10,000th largest strength, but at least 1, found one digit at a time."""
    cdef int32_t counts[1 << DIGIT]
    cdef int32_t wanted = EDGE_PIXELS, found = 0, digit
    cdef Py_ssize_t i
    cdef int step, shift
    for step in range(2):
        shift = DIGIT * (1 - step)
        memset(counts, 0, sizeof(counts))
        for i in range(size):
            if strength[i] >> (shift + DIGIT) == found:
                counts[(strength[i] >> shift) & ((1 << DIGIT) - 1)] += 1
        digit = (1 << DIGIT) - 1
        while digit > 0 and counts[digit] < wanted:
            wanted -= counts[digit]
            digit -= 1
        found = found << DIGIT | digit
    return max(found, 1)


cdef int summarise(
    const int32_t* strength, const uint8_t* orientation, Py_ssize_t height, Py_ssize_t width,
    bint second_order, double* values,
) noexcept nogil:
    cdef int32_t weakest = weakest_edge(strength, height * width)
    cdef int64_t by_orientation[ORIENTATIONS]
    cdef int64_t of_all = 0
    cdef Py_ssize_t i
    memset(by_orientation, 0, sizeof(by_orientation))
    for i in range(height * width):
        of_all += strength[i]
        if strength[i] >= weakest:
            by_orientation[orientation[i]] += strength[i]
    values[0] = of_all * 1e-4 / (height * width)
    if not of_all:
        return 0
    values[1] = entropy(by_orientation, ORIENTATIONS)
    if not second_order:
        return 0
    return second_order_entropy(strength, orientation, <int>height, <int>width, weakest, values + 2)


cdef api int edge_entropy(
    const uint8_t* gray, Py_ssize_t height, Py_ssize_t width, bint second_order, double* values
) noexcept nogil:
    """Measure the edges of a height x width grey picture in C order, resized to 120,000 pixels.

    The three `values` are the edge density, the first-order entropy and, if `second_order`, the second-order
    entropy. One that is undefined or not asked for is NaN. Returns 0, or -1 if memory ran out, or 1 if the
    picture is empty or so thin that the resize leaves nothing.
    """
    values[0] = values[1] = values[2] = NAN
    if height < 1 or width < 1:
        return 1
    cdef double scale = sqrt(<double>PIXELS / (<double>width * height))
    cdef Py_ssize_t rows = <Py_ssize_t>(scale * height), columns = <Py_ssize_t>(scale * width)
    if rows < 1 or columns < 1:
        return 1
    cdef int32_t* strength = <int32_t*>malloc(rows * columns * (sizeof(int32_t) + 2))
    if not strength:
        return -1
    cdef uint8_t* orientation = <uint8_t*>(strength + rows * columns)
    cdef uint8_t* resized = orientation + rows * columns
    cdef int status = resize_plane(LANCZOS, gray, height, width, resized, rows, columns)
    if status == 0:
        status = strongest_responses(resized, rows, columns, strength, orientation)
    if status == 0:
        status = summarise(strength, orientation, rows, columns, second_order, values)
    free(strength)
    return status


def measure(const uint8_t[:, ::1] gray, bint second_order):
    """Return the three values of `edge_entropy`."""
    cdef double values[3]
    cdef int status
    if gray.shape[0] < 1 or gray.shape[1] < 1:
        raise ValueError("the plane is empty")
    with nogil:
        status = edge_entropy(&gray[0, 0], gray.shape[0], gray.shape[1], second_order, values)
    if status < 0:
        raise MemoryError
    return values[0], values[1], values[2]
