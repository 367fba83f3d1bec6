"""The two box-counting dimensions."""

from libc.math cimport NAN, log, rint
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from mscfast._core.plane_resize cimport BICUBIC, resize_plane
from mscfast._core.summaries cimport Line, add_point, slope

cdef enum:
    DONE = 0
    NO_MEMORY = -1
    TOO_SMALL = 1
    NO_OUTLINE = 2


cdef void mark_below_mean(uint8_t* plane, Py_ssize_t side) noexcept nogil:
    cdef int64_t total = 0
    cdef uint32_t of_row
    cdef Py_ssize_t size = side * side, i, y
    for y in range(side):
        of_row = 0
        for i in range(side):
            of_row += plane[y * side + i]
        total += of_row
    cdef uint8_t limit = <uint8_t>((total + size - 1) // size)
    for i in range(size):
        plane[i] = plane[i] < limit


cdef int64_t mark_mixed_blocks(const uint8_t* marks, Py_ssize_t side, uint8_t* out) noexcept nogil:
    """Mark each 2 × 2 block that has one to three marks, and return how many do."""
    cdef Py_ssize_t half = side // 2, x, y
    cdef const uint8_t* upper
    cdef const uint8_t* lower
    cdef uint8_t mixed
    cdef uint32_t of_row
    cdef int64_t count = 0
    for y in range(half):
        upper = marks + 2 * y * side
        lower = upper + side
        of_row = 0
        for x in range(half):
            mixed = <uint8_t>((upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) & 3) != 0
            out[y * half + x] = mixed
            of_row += mixed
        count += of_row
    return count


cdef api int fractal_dimension_2d(
    const uint8_t* gray, Py_ssize_t height, Py_ssize_t width, double* dimension
) noexcept nogil:
    """Compute the 2D fractal dimension of a height x width grey picture in C order.

    Returns 0. Otherwise `dimension` is NaN: -1 if memory ran out, 1 if a side is under 28 pixels, 2 if at
    some scale no box holds an outline.
    """
    cdef Py_ssize_t side = min(height, width)
    cdef Line line = Line(0, 0, 0, 0, 0)
    cdef int64_t count
    dimension[0] = NAN
    if side < 28:
        return TOO_SMALL
    cdef uint8_t* memory = <uint8_t*>malloc(side * side + (side // 2) * (side // 2))
    if not memory:
        return NO_MEMORY
    cdef uint8_t* marks = memory
    cdef uint8_t* blocks = memory + side * side
    cdef int status = resize_plane(BICUBIC, gray, height, width, marks, side, side)
    if status == DONE:
        mark_below_mean(marks, side)
    while status == DONE and side // 2 > 6:
        count = mark_mixed_blocks(marks, side, blocks)
        marks, blocks = blocks, marks
        side //= 2
        if count:
            add_point(&line, log(<double>side), log(<double>count))
        else:
            status = NO_OUTLINE
    free(memory)
    if status == DONE:
        dimension[0] = slope(&line)
    return status


cdef int64_t count_boxes(
    const uint8_t* square, Py_ssize_t stride, Py_ssize_t side, Py_ssize_t box, uint8_t* lows, uint8_t* highs
) noexcept nogil:
    """Count the boxes that cover the grey-level surface. Windows share a column with their neighbours."""
    cdef Py_ssize_t top = 0, left, x, y
    cdef const uint8_t* row
    cdef uint8_t low, high
    cdef int64_t count = 0
    while top < side - box - 1:
        memcpy(lows, square + top * stride, side)
        memcpy(highs, lows, side)
        for y in range(top + 1, top + box):
            row = square + y * stride
            for x in range(side):
                lows[x] = min(lows[x], row[x])
                highs[x] = max(highs[x], row[x])
        left = 0
        while left < side - box:
            low, high = 255, 0
            for x in range(left, left + box):
                low = min(low, lows[x])
                high = max(high, highs[x])
            count += max(((high - low) * side + box - 1) // box, 1)
            left += box - 1
        top += box
    return count


cdef api int fractal_dimension_3d(
    const uint8_t* gray, Py_ssize_t height, Py_ssize_t width, double* dimension
) noexcept nogil:
    """Compute the 3D fractal dimension of a height x width grey picture in C order.

    Returns 0. Otherwise `dimension` is NaN: -1 if memory ran out, 1 if there is only one size of box: the
    shorter side is under 8 pixels, or from 16 to 31.
    """
    cdef Py_ssize_t side = 8, box, largest
    cdef int exponent = 3
    cdef int64_t count
    cdef Line line = Line(0, 0, 0, 0, 0)
    dimension[0] = NAN
    if min(height, width) < side:
        return TOO_SMALL
    while side <= min(height, width) // 2:
        side *= 2
        exponent += 1
    box = largest = <Py_ssize_t>1 << ((exponent + 2) // 3)
    while (side + largest - 1) // largest != (side + largest - 2) // (largest - 1):
        largest += 1
    if largest < box + 2:
        return TOO_SMALL
    cdef uint8_t* extremes = <uint8_t*>malloc(2 * side)
    if not extremes:
        return NO_MEMORY
    gray += <Py_ssize_t>rint((height - side) / 2.0) * width + <Py_ssize_t>rint((width - side) / 2.0)
    while box <= largest:
        count = count_boxes(gray, width, side, box, extremes, extremes + side)
        add_point(&line, -log(<double>box), log(<double>count))
        box += 2
    free(extremes)
    dimension[0] = slope(&line)
    return DONE


def dimension(const uint8_t[:, ::1] gray, bint surface):
    """Return the status and value of `fractal_dimension_3d` if ``surface``, else `fractal_dimension_2d`."""
    cdef double value
    cdef int status
    if gray.shape[0] < 1 or gray.shape[1] < 1:
        raise ValueError("the plane is empty")
    with nogil:
        if surface:
            status = fractal_dimension_3d(&gray[0, 0], gray.shape[0], gray.shape[1], &value)
        else:
            status = fractal_dimension_2d(&gray[0, 0], gray.shape[0], gray.shape[1], &value)
    if status == NO_MEMORY:
        raise MemoryError
    return status, value
