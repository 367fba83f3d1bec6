"""The Uglifier's randomness: pixel noise and Fourier phase noise, each drawn from a table of 4,096 values."""

from libc.stdint cimport int16_t, int32_t, uint8_t, uint64_t

from mscfast._core.streams cimport next_bits, open_stream

cdef enum:
    BLOCK = 512  # pixels


def draw(uint64_t key, uint64_t index, uint64_t[::1] out):
    """Fill `out` with the first draws of one stream."""
    cdef uint64_t state = open_stream(key, index)
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = next_bits(&state)


def add_noise(
    const uint8_t[:, ::1] picture, uint8_t[:, ::1] out, const int16_t[::1] table, uint64_t key,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Add noise to rows start..stop of an H x 3W picture. A row is a stream, and a pixel is one draw."""
    cdef int16_t noise[3 * BLOCK]
    cdef Py_ssize_t width = picture.shape[1] // 3, y, block, count, i, c
    cdef uint64_t state, bits
    cdef int16_t level
    cdef const uint8_t* source
    cdef uint8_t* target
    with nogil:
        for y in range(start, stop):
            state = open_stream(key, y)
            for block in range((width + BLOCK - 1) // BLOCK):
                count = min(<Py_ssize_t>BLOCK, width - block * BLOCK)
                source, target = &picture[y, 3 * BLOCK * block], &out[y, 3 * BLOCK * block]
                for i in range(count):
                    bits = next_bits(&state)
                    for c in range(3):
                        noise[3 * i + c] = table[(bits >> (12 * c)) & 4095]
                for i in range(3 * count):
                    level = source[i] + noise[i]
                    level = level if level > 0 else 0
                    target[i] = <uint8_t>(level if level < 255 else 255)


cdef inline uint64_t open_frequency(uint64_t key, Py_ssize_t row, Py_ssize_t height) noexcept nogil:
    """Open the stream of a vertical frequency: 0, -1, 1, -2, 2... cycles are streams 0, 1, 2, 3, 4..."""
    return open_stream(key, 2 * row if 2 * row < height else 2 * (height - row) - 1)


def turn_phases(double[:, ::1] spectrum, Py_ssize_t width, const double[:, ::1] table, uint64_t key):
    """Multiply each coefficient of a real picture's half spectrum by a drawn row (cos, sin) of `table`.

    A row of `spectrum` holds real and imaginary parts in turn. Where both a coefficient and its mirror image
    are stored they turn opposite ways, and one that is its own mirror image stays: the picture remains real.
    """
    cdef Py_ssize_t height = spectrum.shape[0], y, x, mirror
    cdef uint64_t state, mirror_state, choice, mirror_choice
    cdef double cosine, sine, real, imaginary
    with nogil:
        for y in range(height):
            mirror = (height - y) % height
            state, mirror_state = open_frequency(key, y, height), open_frequency(key, mirror, height)
            for x in range(spectrum.shape[1] // 2):
                choice, mirror_choice = next_bits(&state) >> 52, next_bits(&mirror_state) >> 52
                if (x != 0 and 2 * x != width) or y < mirror:
                    cosine, sine = table[choice, 0], table[choice, 1]
                elif y > mirror:
                    cosine, sine = table[mirror_choice, 0], -table[mirror_choice, 1]
                else:
                    continue
                real, imaginary = spectrum[y, 2 * x], spectrum[y, 2 * x + 1]
                spectrum[y, 2 * x] = real * cosine - imaginary * sine
                spectrum[y, 2 * x + 1] = real * sine + imaginary * cosine


def store_channel(const double[:, ::1] plane, uint8_t[:, :, ::1] out, Py_ssize_t channel):
    """Round and clip a plane into one channel of a picture."""
    cdef Py_ssize_t y, x, width = plane.shape[1]
    cdef int32_t level
    cdef const double* source
    cdef uint8_t* target
    with nogil:
        for y in range(plane.shape[0]):
            source, target = &plane[y, 0], &out[y, 0, channel]
            for x in range(width):
                level = <int32_t>(source[x] + 0.5)
                level = level if level > 0 else 0
                target[3 * x] = <uint8_t>(level if level < 255 else 255)
