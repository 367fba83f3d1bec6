"""A Gaussian blur whose cost does not depend on its width (Deriche 1993).

Each half of the Gaussian is the real part of two decaying complex exponentials, and each of those is a
recursion of one step. `poles` has a row for each: the ratio between steps, the weight, and the state that a
constant input of one settles to, as real and imaginary parts. Many lines are filtered side by side.
"""

from libc.stdint cimport int32_t, uint8_t, uint16_t

cdef enum:
    ROWS = 16
    LINES = 3 * ROWS  # filtered side by side

SIDE_BY_SIDE = LINES


cdef void smooth(const float* lines, float* out, Py_ssize_t length, const float* poles) noexcept nogil:
    """Filter `length` steps of LINES values. A line goes on beyond its ends with the value it has there."""
    cdef float real[2 * LINES]
    cdef float imaginary[2 * LINES]
    cdef float sums[LINES]
    cdef float p[12]
    cdef float x, y, centre
    cdef Py_ssize_t side, step, at, lane, k
    for k in range(12):
        p[k] = poles[k]
    centre = p[2] + p[8]
    for side in range(2):
        at = side * (length - 1) * LINES
        for k in range(2):
            for lane in range(LINES):
                real[k * LINES + lane] = p[6 * k + 4] * lines[at + lane]
                imaginary[k * LINES + lane] = p[6 * k + 5] * lines[at + lane]
        for step in range(length):
            at = (length - 1 - step if side else step) * LINES
            if side:
                for lane in range(LINES):
                    sums[lane] = out[at + lane] - centre * lines[at + lane]  # both halves hold the centre
            else:
                for lane in range(LINES):
                    sums[lane] = 0
            for k in range(2):
                for lane in range(LINES):
                    x, y = real[k * LINES + lane], imaginary[k * LINES + lane]
                    x, y = (
                        (p[6 * k] * x + lines[at + lane]) - p[6 * k + 1] * y,
                        p[6 * k] * y + p[6 * k + 1] * x,
                    )
                    real[k * LINES + lane], imaginary[k * LINES + lane] = x, y
                    sums[lane] += p[6 * k + 2] * x - p[6 * k + 3] * y
            for lane in range(LINES):
                out[at + lane] = sums[lane]


cdef inline int32_t nearest(float value, float top) noexcept nogil:
    value = value if value > 0 else <float>0
    return <int32_t>((value if value < top else top) + <float>0.5)


def along_rows(
    const uint8_t[:, ::1] picture, uint16_t[:, ::1] out, const float[:, ::1] poles, float[:, :, ::1] scratch
):
    """Blur the rows of an H x 3W picture, into 256ths of a level. `scratch` is 2 x W x SIDE_BY_SIDE zeros."""
    cdef Py_ssize_t width = picture.shape[1] // 3, band, row, rows, x, c
    cdef float* lines = &scratch[0, 0, 0]
    cdef float* smoothed = &scratch[1, 0, 0]
    cdef const uint8_t* source
    cdef uint16_t* target
    cdef uint8_t levels[LINES]
    cdef uint16_t fine[LINES]
    cdef Py_ssize_t stride = picture.shape[1]
    with nogil:
        for band in range((picture.shape[0] + ROWS - 1) // ROWS):
            rows = min(<Py_ssize_t>ROWS, picture.shape[0] - band * ROWS)
            source, target = &picture[band * ROWS, 0], &out[band * ROWS, 0]
            for c in range(LINES):
                levels[c] = 0
            for x in range(width):
                for row in range(rows):
                    for c in range(3):
                        levels[3 * row + c] = source[row * stride + 3 * x + c]
                for c in range(LINES):
                    # No value is zero, so that no state decays into the slow subnormal numbers.
                    lines[x * LINES + c] = <float>levels[c] - <float>127.5
            smooth(lines, smoothed, width, &poles[0, 0])
            for x in range(width):
                for c in range(LINES):
                    fine[c] = <uint16_t>nearest((smoothed[x * LINES + c] + <float>127.5) * <float>256, 65535)
                for row in range(rows):
                    for c in range(3):
                        target[row * stride + 3 * x + c] = fine[3 * row + c]


def along_columns(
    const uint16_t[:, ::1] blurred, const uint8_t[:, ::1] picture, uint8_t[:, ::1] out,
    const float[:, ::1] poles, float detail, Py_ssize_t start, Py_ssize_t stop, float[:, :, ::1] scratch,
):
    """Finish the blur in columns start..stop, and write `blur + detail * (picture - blur)`.

    `scratch` is 2 x H x SIDE_BY_SIDE zeros.
    """
    cdef Py_ssize_t height = picture.shape[0], band, first, count, y, lane
    cdef float* lines = &scratch[0, 0, 0]
    cdef float* smoothed = &scratch[1, 0, 0]
    cdef const uint16_t* fine
    cdef const uint8_t* source
    cdef uint8_t* target
    cdef float level
    with nogil:
        for band in range((stop - start + LINES - 1) // LINES):
            first = start + band * LINES
            count = min(<Py_ssize_t>LINES, stop - first)
            for y in range(height):
                fine = &blurred[y, first]
                for lane in range(count):
                    lines[y * LINES + lane] = <float>fine[lane] - <float>32767.5
            smooth(lines, smoothed, height, &poles[0, 0])
            for y in range(height):
                source, target = &picture[y, first], &out[y, first]
                for lane in range(count):
                    level = (smoothed[y * LINES + lane] + <float>32767.5) * <float>(1.0 / 256.0)
                    target[lane] = <uint8_t>nearest(level + detail * (<float>source[lane] - level), 255)
